from subject import inputs, interpreted


def time_arithmetic() -> None:
    interpreted.arithmetic()


def time_methods() -> None:
    interpreted.methods()


class Words:
    def setup(self) -> None:
        self.words = inputs.words()

    def time_dicts(self) -> None:
        interpreted.dicts(self.words)


def time_allocation() -> None:
    interpreted.allocation()
