"""Rounds that give profiles or instruction counts."""
