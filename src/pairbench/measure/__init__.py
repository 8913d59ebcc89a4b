"""Taking samples: the scheduler, and the processes that it drives."""
