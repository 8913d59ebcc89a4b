"""What all measuring commands share."""
