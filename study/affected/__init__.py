"""What `--affected` saves and what it misses, on the commits and the code of any local clone."""
