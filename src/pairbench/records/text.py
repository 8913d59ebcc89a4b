"""Text in records."""

from typing import Any

from msgspec import Meta


def doc(description: str) -> Meta:
    """What the published schema says of a field."""
    return Meta(description=description)


def encodable(value: Any) -> Any:
    """Plain data with its lone surrogates spelled out. Undecodable bytes of a path become those."""
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encodable(item) for item in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
