"""Worker processes, and the folders that they see."""
