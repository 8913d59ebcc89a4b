from subject import arrays


def time_numpy_in_cache() -> None:
    arrays.numpy_in_cache()


def time_memory_bound() -> None:
    arrays.memory_bound()
