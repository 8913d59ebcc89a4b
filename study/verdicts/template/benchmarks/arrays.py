from subject import arrays


def time_numpy_in_cache() -> None:
    arrays.numpy_in_cache()


class Large:
    def setup(self) -> None:
        self.array = arrays.large()

    def time_memory_bound(self) -> None:
        arrays.memory_bound(self.array)
