import subject.heavy  # noqa: F401
