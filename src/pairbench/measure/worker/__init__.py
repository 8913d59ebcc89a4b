"""The worker, which runs in the measured project's Python (3.9 or later).

It needs only the standard library and what a suite's adapter uses, and is loaded by path under
another name, so its modules import each other relatively. It starts often: every import counts.
"""
