"""What a worker process is: its environment, folder, CPU and randomness."""
