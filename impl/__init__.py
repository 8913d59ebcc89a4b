"""TensorFlow optimizations, each as a before and an after implementation."""
