import os

from subject import compiled, interpreted

WORK = [interpreted.arithmetic, interpreted.methods, interpreted.allocation, compiled.extension]


class Quick:
    params = tuple(range(int(os.environ.get("STUDY_CASES", "1"))))

    def time_case(self, number: int) -> None:
        WORK[number % len(WORK)]()
