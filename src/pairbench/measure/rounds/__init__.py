"""One round of many cases: their lanes, and the modules and groups that they have in common."""
