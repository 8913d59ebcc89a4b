from subject import interpreted


def time_arithmetic() -> None:
    interpreted.arithmetic()


def time_methods() -> None:
    interpreted.methods()


def time_dicts() -> None:
    interpreted.dicts()


def time_allocation() -> None:
    interpreted.allocation()
