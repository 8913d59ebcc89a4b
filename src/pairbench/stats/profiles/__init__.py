"""From profiles to the functions that changed."""
