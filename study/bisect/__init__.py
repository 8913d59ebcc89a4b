"""`pairbench bisect` beside `asv find`, on slowdowns whose commits are known."""
