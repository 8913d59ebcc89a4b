"""`--scheduler`: `gate` and `history` on a dask.distributed cluster.

`dispatch` runs on the client, `host` in a dask worker, and `task_process` in a child of that.
"""
