"""What every output says, as text that is not yet escaped."""
