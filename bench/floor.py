"""Python's view of native/floor.c. Memory made here lasts until the row ends."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import byref, c_uint, c_void_p
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import cu
from bench import native

_allocations: list[tuple[str, int]] = []


@functools.cache
def _started() -> ctypes.CDLL:
    library = native.library()
    library.floor_start.restype = ctypes.c_char_p
    if reason := library.floor_start():
        raise RuntimeError(reason.decode())
    return library


def _check(name: str, result: int) -> None:
    if result:
        raise RuntimeError(f"floor_{name} gave error {result}")


def call(name: str, *arguments: object) -> None:
    """Calls floor_<name>. Integers are passed as 64 bits."""
    passed = [ctypes.c_uint64(value) if isinstance(value, int) else value for value in arguments]
    _check(name, getattr(_started(), f"floor_{name}")(*passed))


def repeated(name: str, *arguments: object) -> Callable[[int], None]:
    return lambda repeats: call(name, *arguments, repeats)


def sync() -> None:
    call("sync")


def device_works() -> bool:
    return not _started().floor_sync()


def clear() -> None:
    while _allocations:
        release, address = _allocations.pop()
        getattr(_started(), f"floor_{release}")(c_void_p(address))


def _allocate(take: str, release: str, size: int) -> int:
    address = ctypes.c_uint64()
    call(take, byref(address), size)
    _allocations.append((release, address.value))
    return address.value


def pinned(size: int) -> np.ndarray:
    memory = (ctypes.c_char * size).from_address(_allocate("pin", "unpin", size))
    return np.frombuffer(memoryview(memory), np.uint8)


class Array:
    """Device memory of one axis."""

    def __init__(self, length: int, dtype: DTypeLike) -> None:
        self.length, self.dtype = length, np.dtype(dtype)
        self.nbytes = length * self.dtype.itemsize
        self.address = _allocate("allocate", "free", self.nbytes)

    def numpy(self, start: int = 0) -> np.ndarray:
        host = np.empty(self.length - start, self.dtype)
        sync()
        call("download", host.ctypes.data, self.address + start * host.itemsize, host.nbytes, 1)
        return host


def array(host: np.ndarray) -> Array:
    made = Array(host.size, host.dtype)
    call("upload", made.address, host.ctypes.data, host.nbytes, 1)
    sync()
    return made


def compiled(source: str) -> bytes:
    """The code that the device loads."""
    module = cu.compile(source)
    return module.cubin if cu.device().kind == "gpu" else module.ptx.encode()


class Launch(ctypes.Structure):
    """An extern "C" kernel with its arguments: Arrays, or NumPy scalars of the declared types."""

    _fields_ = (
        ("function", c_void_p),
        ("parameters", c_void_p),
        ("grid", c_uint),
        ("block", c_uint),
    )

    def __init__(self, source: str, name: str, grid: int, block: int, *arguments: object) -> None:
        function = c_void_p()
        call("load", byref(function), compiled(source), name.encode())
        self.values = [
            np.array(np.uint64(value.address) if isinstance(value, Array) else value)
            for value in arguments
        ]
        self.pointers = np.array([value.ctypes.data for value in self.values], np.uint64)
        super().__init__(function, self.pointers.ctypes.data, grid, block)

    def recompile(self, source: str, name: str) -> "Launch":
        """Replaces the kernel, with no help from cu's compiler."""
        function = c_void_p()
        call("compile", byref(function), source.encode(), name.encode())
        self.function = function
        return self

    def run_asking_about(self, x: Any, y: Any) -> Callable[[int], None]:
        """Reads two of PyTorch's tensors before each launch, which needs the interpreter's lock."""
        open_capsule = ctypes.pythonapi.PyCapsule_GetPointer
        open_capsule.restype = c_void_p
        capsule = ctypes.py_object(x.__dlpack_c_exchange_api__)
        table = c_void_p(open_capsule(capsule, b"dlpack_exchange_api"))
        launch = ctypes.PyDLL(str(native.LIBRARY)).floor_ask_and_launch
        arguments = (byref(self), table, ctypes.py_object(x), ctypes.py_object(y))
        return lambda repeats: _check("ask_and_launch", launch(*arguments, ctypes.c_long(repeats)))

    def run(self, way: str = "launch", *arguments: object) -> Callable[[int], None]:
        return repeated(way, byref(self), *arguments)
