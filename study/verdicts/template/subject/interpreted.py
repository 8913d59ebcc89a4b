from subject.units import UNITS


class Point:
    def __init__(self, x: int, y: int) -> None:
        self.x, self.y = x, y

    def dot(self, other: "Point") -> int:
        return self.x * other.x + self.y * other.y


def arithmetic() -> None:
    for _ in range(UNITS["arithmetic"]):
        total = 0
        for n in range(150):
            total += n * n % 7


def methods() -> None:
    a, b = Point(3, 4), Point(5, 6)
    for _ in range(UNITS["methods"]):
        for _ in range(30):
            a.dot(b)


def dicts(words: list[str]) -> None:
    for _ in range(UNITS["dicts"]):
        counts: dict[str, int] = {}
        for word in words:
            counts[word] = counts.get(word, 0) + 1


def allocation() -> None:
    for _ in range(UNITS["allocation"]):
        [{"key": [n, (n, str(n))]} for n in range(100)]
