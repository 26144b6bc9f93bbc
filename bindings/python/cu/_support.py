"""What the extension leaves to Python code."""

import errno
import sys

from . import _errors

TYPE_CHECKING = False  # importing typing would take longer than the rest of cu
if TYPE_CHECKING:
    from typing import Any

    import numpy

# In the order of cu_error, in core/include/cu/object.h.
_ERRORS: tuple[type[_errors.Error], ...] = (
    _errors.Error,
    _errors.Error,
    _errors.CompileError,
    _errors.ArgumentError,
    _errors.BadIndex,
    _errors.FileError,
    _errors.OutOfMemory,
    _errors.DeviceFault,
    _errors.Error,
)
_FILE_ERRORS = {errno.ENOENT: _errors.MissingFile, errno.EACCES: _errors.ForbiddenFile}

path_method = "__fspath__"
fields_attribute = "__dataclass_fields__"
# dtype_name's answers so far, which the extension looks in first.
dtype_names: dict[object, str] = {
    bool: "bool",
    int: "int64",
    float: "float64",
    complex: "complex128",
}


def error_for(kind: int, message: str, number: int) -> _errors.Error:
    """The exception for the core's latest error; `number` is a file error's errno."""
    if _ERRORS[kind] is not _errors.FileError:
        return _ERRORS[kind](message)
    error = _FILE_ERRORS.get(number, _errors.FileError)(message)
    error.errno = number
    return error


class Record(dict[str, "Any"]):
    """Read-only fields, by key or as attributes: a struct element, or a device's limits."""

    __module__ = "cu"
    __slots__ = ()

    def __getattribute__(self, name: str) -> "Any":
        # Fields come first, since a struct may well call one `values`. Python itself needs `keys`.
        return self[name] if name in self and name != "keys" else super().__getattribute__(name)

    def __reduce__(self) -> tuple[type, tuple[dict[str, object]]]:
        return Record, (dict(self),)

    def _refuse(self, *arguments: object, **options: object) -> None:
        raise _errors.ArgumentError(
            "cu: argument error: a record is a read-only copy; assign a whole element"
        )

    __setattr__ = __setitem__ = __delitem__ = __ior__ = _refuse  # type: ignore[assignment]
    clear = pop = popitem = setdefault = update = _refuse  # type: ignore[assignment]


def read_dataclass(instance: "Any") -> tuple[dict[str, object], bool]:
    """Its fields by name, and whether it is frozen."""
    import dataclasses

    fields = {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}
    return fields, bool(instance.__dataclass_params__.frozen)


def _format_of(dtype: "numpy.dtype[numpy.generic]") -> str:
    import numpy

    if dtype.subdtype:
        item, shape = dtype.subdtype
        return f"({','.join(map(str, shape))}){_format_of(item)}"
    if dtype.names is None or dtype.fields is None:
        return "^" + memoryview(numpy.empty(1, dtype).data).format
    text, end = "", 0
    for name in dtype.names:
        field, offset = dtype.fields[name][:2]
        text += f"{offset - end}x{_format_of(field)}:{name}:"
        end = offset + field.itemsize
    return f"T{{{text}{dtype.itemsize - end}x}}"


def exact_format(exporter: object) -> str | None:
    """A NumPy array's buffer format, with the padding that NumPy moves out of inner structs."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(exporter, (numpy.ndarray, numpy.void)):
        return _format_of(exporter.dtype)
    return None


def dtype_name(dtype: object) -> str | None:
    """cu's name for a dtype of NumPy's or PyTorch's, without importing either unasked."""
    kind = dtype if isinstance(dtype, type) else type(dtype)
    library = kind.__module__.partition(".")[0]
    if library == "torch" and type(dtype).__name__ == "dtype":
        return dtype_names.setdefault(dtype, str(dtype).removeprefix("torch."))
    if library not in ("numpy", "ml_dtypes", "jax"):
        return None
    import numpy

    if not isinstance(dtype, (type, numpy.dtype)):
        return None
    try:
        described = numpy.dtype(dtype)
    except TypeError:
        return None
    if described.names:
        return _format_of(described)
    if not described.isnative or described.kind in "OSU":
        return described.str  # for the refusal to show
    return dtype_names.setdefault(dtype, described.name)


def new_numpy_array(shape: tuple[int, ...], dtype: str, is_descr: bool) -> object:
    """An empty NumPy array. A struct's dtype is given as a .npy file's header would give it."""
    numpy = sys.modules.get("numpy") or __import__("numpy")  # much quicker than a statement
    if not is_descr:
        return numpy.empty(shape, dtype)
    import ast

    return numpy.zeros(shape, numpy.lib.format.descr_to_dtype(ast.literal_eval(dtype)))


def reduce(subject: object) -> object:
    """What __reduce__ gives for a module or a kernel. Its imports would slow `import cu`."""
    from . import _pickling

    return _pickling.reduce(subject)
