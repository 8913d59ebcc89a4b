"""Read a GraphDef in the text or the binary format."""

import os
import re
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from impl.errors import InvalidArgumentError
from impl.graph.edges import check_edges
from impl.graph.graph_pb2 import GraphDef

# The text format escapes these bytes, and the binary one tags every node's op with 0x12.
# A file's suffix is no guide: tf.io.write_graph writes text by default, whatever the name.
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def load_graph(path: str | os.PathLike[str]) -> GraphDef:
    """Read a GraphDef file. An error names the file, and the line or node at fault."""
    try:
        return parse_graph(Path(path).read_bytes())
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{path}: {error}") from None


def parse_graph(data: bytes) -> GraphDef:
    graph = _parse_binary(data) if _BINARY_BYTE.search(data) else _parse_text(data)
    if not graph.node:
        raise InvalidArgumentError("it holds no nodes; expected a GraphDef")
    check_edges(graph)
    return graph


def _parse_binary(data: bytes) -> GraphDef:
    try:
        return GraphDef.FromString(data)
    except DecodeError:
        raise InvalidArgumentError("it is neither UTF-8 text nor a whole binary GraphDef") from None


def _parse_text(data: bytes) -> GraphDef:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidArgumentError(f"line {line} is not UTF-8") from None
    try:
        return text_format.Parse(text, GraphDef())
    except text_format.ParseError as error:
        reason = str(error).partition(" : ")[2] or error
        raise InvalidArgumentError(f"line {error.GetLine()}: {reason}") from None
