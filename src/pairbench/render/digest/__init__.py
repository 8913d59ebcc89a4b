"""What the page, the charts and the README all say, as text that is not yet escaped."""
