"""Check a run's feeds against what the executor was set up for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impl.attr_caching.plan import Feed, NodeItem
from impl.errors import InvalidArgumentError
from impl.graph.edges import Endpoint, parse_input
from impl.graph.kernels import Value, to_value
from impl.graph.tensors import numpy_dtype


def convert_feeds(
    expected: Mapping[Endpoint, Feed], given: Mapping[str, ArrayLike]
) -> dict[NodeItem, Value]:
    values = {parse_input(name): value for name, value in given.items()}
    if values.keys() != expected.keys():
        raise InvalidArgumentError(
            f"the executor was set up to be fed {sorted(map(str, expected))}, "
            f"not {sorted(map(str, values))}"
        )
    converted = {}
    for tensor, feed in expected.items():
        try:
            converted[feed.item] = to_value(_convert(values[tensor], feed))
        except (TypeError, ValueError, OverflowError) as error:
            raise InvalidArgumentError(f"cannot feed '{tensor}': {error}") from None
    return converted


def _convert(value: ArrayLike, feed: Feed) -> NDArray[Any]:
    """Cast to the tensor's dtype, as Session.run does, and hold it to a placeholder's shape."""
    array = np.asarray(value, numpy_dtype(feed.data_type))
    node = feed.item.node
    if node.op == "Placeholder" and "shape" in node.attr:
        shape = node.attr["shape"].shape
        sizes = [dim.size for dim in shape.dim]
        fits = len(sizes) == array.ndim and all(
            size in (-1, actual) for size, actual in zip(sizes, array.shape, strict=True)
        )
        if not (fits or shape.unknown_rank):
            raise ValueError(f"its shape is {sizes}, and the value's is {list(array.shape)}")
    return array
