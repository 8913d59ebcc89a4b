"""The matrix, its environments, installing a commit, and the cache of builds."""
