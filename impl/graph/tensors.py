"""Convert between TensorProto and NumPy. Strings are bytes in arrays of objects."""

import math
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from impl.errors import InvalidArgumentError, UnimplementedError
from impl.graph import graph_pb2 as pb


class _Storage(NamedTuple):
    dtype: np.dtype[Any]
    field: str  # the TensorProto list that holds the values if tensor_content does not
    field_dtype: np.dtype[Any]  # half floats are listed as bits, complex numbers as pairs


def _storage(dtype: type, field: str, field_dtype: type | None = None) -> _Storage:
    return _Storage(np.dtype(dtype), field, np.dtype(field_dtype or dtype))


_STORAGE: dict[int, _Storage] = {
    pb.DT_BOOL: _storage(np.bool_, "bool_val"),
    pb.DT_INT8: _storage(np.int8, "int_val"),
    pb.DT_INT16: _storage(np.int16, "int_val"),
    pb.DT_INT32: _storage(np.int32, "int_val"),
    pb.DT_INT64: _storage(np.int64, "int64_val"),
    pb.DT_UINT8: _storage(np.uint8, "int_val"),
    pb.DT_UINT16: _storage(np.uint16, "int_val"),
    pb.DT_UINT32: _storage(np.uint32, "uint32_val"),
    pb.DT_UINT64: _storage(np.uint64, "uint64_val"),
    pb.DT_HALF: _storage(np.float16, "half_val", np.uint16),
    pb.DT_BFLOAT16: _storage(ml_dtypes.bfloat16, "half_val", np.uint16),
    pb.DT_FLOAT: _storage(np.float32, "float_val"),
    pb.DT_DOUBLE: _storage(np.float64, "double_val"),
    pb.DT_COMPLEX64: _storage(np.complex64, "scomplex_val", np.float32),
    pb.DT_COMPLEX128: _storage(np.complex128, "dcomplex_val", np.float64),
    pb.DT_STRING: _storage(np.object_, "string_val"),
}
_DATA_TYPES = {storage.dtype: data_type for data_type, storage in _STORAGE.items()}
_TYPE_NAMES = {number: name for name, number in pb.DataType.items()}


def type_name(data_type: int) -> str:
    return _TYPE_NAMES.get(data_type) or f"DataType {data_type}"


def numpy_dtype(data_type: int) -> np.dtype[Any]:
    if data_type not in _STORAGE:
        raise UnimplementedError(f"{type_name(data_type)} is not supported")
    return _STORAGE[data_type].dtype


def data_type_of(dtype: np.dtype[Any]) -> Any:
    """The DataType of a NumPy dtype; Any, because protobuf's enum values are plain ints."""
    if dtype not in _DATA_TYPES:
        raise UnimplementedError(f"dtype {dtype} is not supported")
    return _DATA_TYPES[dtype]


def to_array(tensor: pb.TensorProto) -> NDArray[Any]:
    dtype = numpy_dtype(tensor.dtype)
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    if tensor.tensor_shape.unknown_rank or any(size < 0 for size in shape):
        raise InvalidArgumentError("a tensor's shape must be fully known")
    try:
        if content := tensor.tensor_content:
            return np.frombuffer(content, dtype).reshape(shape)
        return _from_list(tensor, shape)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"bad {dtype} tensor of shape {shape}: {error}") from None


def _from_list(tensor: pb.TensorProto, shape: list[int]) -> NDArray[Any]:
    """A short list repeats its last entry, and an empty one means zeros."""
    dtype, field, field_dtype = _STORAGE[tensor.dtype]
    values = np.array(list(getattr(tensor, field)), field_dtype).view(dtype)
    size = math.prod(shape)
    if len(values) >= size:
        return values[:size].reshape(shape)
    if len(values) > 1:
        return np.pad(values, (0, size - len(values)), "edge").reshape(shape)
    fill = values[0] if len(values) else b"" if dtype.hasobject else 0
    return np.broadcast_to(np.array(fill, dtype), shape)  # takes no memory, however large


def write_array(array: NDArray[Any], tensor: pb.TensorProto) -> None:
    """Store an array in an empty TensorProto."""
    tensor.dtype = data_type_of(array.dtype)
    tensor.tensor_shape.SetInParent()
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    if array.dtype.hasobject:
        tensor.string_val.extend(array.flat)
    else:
        tensor.tensor_content = array.tobytes()
