"""Running each case once on one side, outside the rounds, to see what it reaches."""
