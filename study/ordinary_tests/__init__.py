"""`pairbench gate --tests` on the commits of public projects."""
