"""What the extension asks of other libraries' arrays, where DLPack has no C function for it."""

import sys

from ._errors import Error

TYPE_CHECKING = False  # importing typing would take longer than the rest of cu
if TYPE_CHECKING:
    from typing import Any

dlpack_method = "__dlpack__"
exchange_attribute = "__dlpack_c_exchange_api__"
cuda_interface_attribute = "__cuda_array_interface__"

_VERSION = (1, 1)
_GPU_DEVICE_TYPES = (2, 13)  # device and managed memory
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}  # DLPack's, by NumPy's letter
_NO_STREAM, _LEGACY_STREAM = -1, 1


class CannotShare(Error, BufferError):
    """DLPack cannot give an array as it was asked for."""


class NoInterface(Error, AttributeError):
    """An array has no __cuda_array_interface__."""


def _is_from(array: object, *libraries: str) -> bool:
    return any(base.__module__.partition(".")[0] in libraries for base in type(array).__mro__)


def _stream_of(array: object) -> int:
    """The stream that the array's library is working on, or 0 if it does not say."""
    return getattr(array, cuda_interface_attribute, {}).get("stream") or 0


def ask_for_capsule(array: "Any") -> tuple[object, int, bool]:
    """The array's capsule, its library's stream or 0, and whether it must never be written."""
    is_jax = _is_from(array, "jax", "jaxlib")
    stream = 0 if is_jax else _stream_of(array)
    options: dict[str, object] = {}
    if array.__dlpack_device__()[0] in _GPU_DEVICE_TYPES:
        options["stream"] = _NO_STREAM if stream else _LEGACY_STREAM
    try:
        capsule = array.__dlpack__(max_version=_VERSION, **options)
    except TypeError:  # as the specification says to find a library that is older than versions
        capsule = array.__dlpack__(**options)
    return capsule, stream, is_jax


def read_cuda_interface(array: object) -> tuple[int, bool, int, int, int, int, bytes, bool]:
    """Its address, whether it is read-only, its stream or 0, DLPack's type code and bits, its rank,
    its extents and then any strides in elements as int64s, and whether there are strides."""
    import struct

    interface = getattr(array, cuda_interface_attribute)
    if missing := {"shape", "typestr", "data"} - set(interface):
        raise BufferError(f"its {cuda_interface_attribute} has no {min(missing)}")
    if interface.get("mask") is not None:
        raise BufferError("it has a mask")
    typestr = interface["typestr"]
    if typestr[0] == ">" or typestr[1] not in _TYPE_CODES or not 0 < int(typestr[2:]) <= 16:
        raise BufferError(f"its elements ({typestr}) are not numbers in the GPU's byte order")
    size, shape, strides = int(typestr[2:]), interface["shape"], interface.get("strides") or ()
    if strides and len(strides) != len(shape):
        raise BufferError("its strides do not match its shape")
    axes = [*shape, *(0 if stride % size else stride // size for stride in strides)]
    address, readonly = interface["data"]
    return (
        int(address or 0),
        readonly,
        int(interface.get("stream") or 0),
        _TYPE_CODES[typestr[1]],
        8 * size,
        len(shape),
        struct.pack(f"{len(axes)}q", *axes),
        bool(strides),
    )


def refuse_lazy_view(array: "Any") -> None:
    """Raises if the memory of a PyTorch tensor does not hold the values that it shows."""
    if _is_from(array, "torch") and (array.is_conj() or array.is_neg()):
        raise BufferError("it is a lazy view; call resolve_conj() or resolve_neg() first")


def stream_lasts(array: "Any", handle: int) -> bool:
    """PyTorch never destroys its own streams. It numbers those of others by their handles."""
    if not _is_from(array, "torch"):
        return False
    stream = sys.modules["torch"].cuda.current_stream(array.device)
    return bool(stream.cuda_stream == handle != stream.stream_id)
