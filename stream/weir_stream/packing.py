"""Arrays and a record in one run of bytes, in the safetensors format."""

import math
import mmap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from weir_stream.errors import WeirError

type Arrays = Mapping[str, NDArray[Any]]


class Versioned(msgspec.Struct):
    version: int


def pack(record: msgspec.Struct, arrays: Arrays) -> bytes:
    encoded = np.frombuffer(msgspec.msgpack.encode(record), np.uint8)
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return safetensors.numpy.save(tensors | {"record": encoded})


def unpack[R](data: bytes, kind: type[R], version: int, what: str) -> tuple[R, Arrays]:
    return _opened(lambda: safetensors.numpy.load(data), kind, (version,), what)


def read[R](path: Path, kind: type[R], *versions: int) -> tuple[R, Arrays]:
    """The arrays are read-only views of the file, so all processes that read it share one copy in memory.

    The file may be replaced by a rename, but not written over.
    """
    return _opened(lambda: _mapped(path), kind, versions, str(path))


def _mapped(path: Path) -> dict[str, NDArray[Any]]:
    """safetensors checks the file, and would copy each array. They lie end to end, to the last byte."""
    with safetensors.safe_open(path, "numpy") as opened, path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        arrays, end = {}, len(data)
        for name in reversed(opened.offset_keys()):
            stored = opened.get_slice(name)
            code, shape = stored.get_dtype(), stored.get_shape()
            kind = np.dtype(bool if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}")
            end -= kind.itemsize * math.prod(shape)
            arrays[name] = np.ndarray(shape, kind, data, end)
        return arrays


def _opened[R](
    load: Callable[[], dict[str, NDArray[Any]]], kind: type[R], versions: tuple[int, ...], what: str
) -> tuple[R, Arrays]:
    try:
        arrays = load()
        encoded = arrays.pop("record").tobytes()
        if (found := msgspec.msgpack.decode(encoded, type=Versioned).version) not in versions:
            raise WeirError(f"{what} is in format {found}, and this Weir reads format {max(versions)}")
        return msgspec.msgpack.decode(encoded, type=kind), arrays
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError) as error:
        raise WeirError(f"{what} is damaged: {error}") from None


def within(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> Arrays:
    """Undoes `within`."""
    return {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
