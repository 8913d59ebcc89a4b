"""Text that UTF-8 can hold."""

from typing import Any


def encodable(value: Any) -> Any:
    """Plain data with its lone surrogates spelled out. Undecodable bytes of a path become those."""
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encodable(item) for item in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
