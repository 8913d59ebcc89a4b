import os

from subject import compiled, interpreted

WORK = [interpreted.arithmetic, interpreted.methods, interpreted.dicts, compiled.sorting]


class Quick:
    params = tuple(range(int(os.environ["STUDY_CASES"])))

    def time_case(self, number: int) -> None:
        WORK[number % len(WORK)]()
