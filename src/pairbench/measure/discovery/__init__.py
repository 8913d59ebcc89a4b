"""Finding the cases that a build can see."""
