"""A call of a few milliseconds after a setup of a second, on a machine of any speed."""

import time

from subject import compiled, inputs


class Loaded:
    def setup(self) -> None:
        end = time.process_time() + 1
        while time.process_time() < end:
            self.numbers = inputs.numbers()

    def time_sorting(self) -> None:
        compiled.sorting(self.numbers)
