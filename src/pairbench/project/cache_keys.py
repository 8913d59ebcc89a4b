"""Short names for whatever a cached thing depends on."""

import hashlib

import msgspec


def cache_key(*parts: object) -> str:
    """All keys are equally long, and so are the paths made from them."""
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:12]
