from subject import compiled


def time_sorting() -> None:
    compiled.sorting()


def time_parsing() -> None:
    compiled.parsing()


def time_extension() -> None:
    compiled.extension()


def time_threads() -> None:
    compiled.threads()
