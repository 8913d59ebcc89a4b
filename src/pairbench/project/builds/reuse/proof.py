"""What a compiled build is known to have read. It lies in the build's folder."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from pairbench.project.builds.reuse.wheel_files import digest, members_by_digest
from pairbench.records.suite import Build
from pairbench.suite_files import is_within

_FILE = "proof.json"


class Proof(msgspec.Struct, frozen=True):
    """Files are named from the top of the checkout."""

    #: Those on which the compiled code may depend, apart from a version that git has told.
    read: set[str]
    #: The modules that were only put into the wheel.
    packed: set[str]
    #: The module behind each copy that the build has left in the checkout.
    copies: dict[str, str]
    #: All that it has written there.
    left: set[str]


def write_proof(folder: Path, proof: Proof) -> None:
    (folder / _FILE).write_bytes(msgspec.json.encode(proof))


def find_proof(build: Build, made: Iterable[Path]) -> Proof | None:
    """`made` are the installed files that are no copy of a source.

    Only the making of the project's own wheel is watched. So there is no proof if a sibling or an
    install command has made anything, in the environment or in the checkout.
    """
    root = Path(str(build.install_root))
    wheels = list(root.glob("wheels/*.whl"))
    if len(wheels) != 1 or not (root / _FILE).exists():
        return None
    proof = msgspec.json.decode((root / _FILE).read_bytes(), type=Proof)
    members = members_by_digest(wheels[0], root) or {}
    is_whole = all(digest(path.read_bytes()) in members for path in made) and all(
        any(is_within(name, {product}) for name in proof.left) for product in build.products
    )
    return proof if is_whole else None
