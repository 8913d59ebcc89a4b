"""Numbers in, records out: no files, processes or printing."""
