"""pyperf's files, and its description of the machine."""


def machine_metadata() -> dict[str, str | int | float]:
    """What pyperf records about the system and its CPUs. It holds no paths."""
    # pyperf's public way to this, making a Run, also describes the calling interpreter. That is
    # slower, holds paths, and is not the interpreter that was measured.
    from pyperf._collect_metadata import collect_metadata

    return dict(collect_metadata(process=False))
