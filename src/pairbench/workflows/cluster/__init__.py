"""`--scheduler`: `gate` and `history` on a dask.distributed cluster.

`dispatch` runs on the client, `host` in a dask worker, and `errand` in that worker's subprocess.
"""
