"""What each command does, as plain functions that are given the engine."""
