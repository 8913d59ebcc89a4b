"""set_diag beside NumPy, torch, TensorFlow and a threaded copy of the same bytes."""
