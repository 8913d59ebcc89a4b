from subject import compiled, inputs


class Numbers:
    def setup(self) -> None:
        self.numbers = inputs.numbers()

    def time_sorting(self) -> None:
        compiled.sorting(self.numbers)


class Document:
    def setup(self) -> None:
        self.document = inputs.document()

    def time_parsing(self) -> None:
        compiled.parsing(self.document)


def time_extension() -> None:
    compiled.extension()


def time_threads() -> None:
    compiled.threads()
