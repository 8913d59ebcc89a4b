"""Four studies on public projects, from one list of URLs and commits."""
