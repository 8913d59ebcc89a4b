"""Whether measuring the sides together changes the answer."""
