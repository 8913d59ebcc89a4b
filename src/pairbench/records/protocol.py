"""How a case is measured."""

from typing import Annotated, Literal

from msgspec import Struct

from pairbench.records.text import doc

#: The screen can say `same`, or ask for a closer look. Only a confirmation can show a change.
Stage = Literal["screen", "confirm"]
#: Each is slower than the one before it, and lets the sides disturb each other less.
Pairing = Literal["lockstep", "turns", "apart"]


class Protocol(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a case was measured, and why."""

    pairing: Annotated[
        Pairing,
        doc("In lockstep on one CPU, in turns of whole samples, or with one side alive at a time."),
    ]
    why: Annotated[str, doc("The reason for that pairing.")]
    setup_once: Annotated[bool, doc("The calls shared one setup in each process.")] = False
    exact: Annotated[
        bool, doc("Each process made only the calls that the suite asks for, as one sample.")
    ] = False
    setups_at_once: Annotated[
        bool, doc("Both sides ran their slow setups at the same time, before each call.")
    ] = False
    sliced: Annotated[bool, doc("Its turns were short slices of each call.")] = False
    long_calls: Annotated[bool, doc("One call, with its setup, was a whole warm-up.")] = False
    warm_up_calls: Annotated[int, doc("The calls that a warm-up made to fill a cache.")] = 0
    reaches_outside: Annotated[
        bool,
        doc("It may write where the other side reads, so its control had one side alive."),
    ] = False
    redrawn: Annotated[
        bool, doc("Its group's preparation makes something else each time, and ran in every round.")
    ] = False
