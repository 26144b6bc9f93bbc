"""What a row of the benchmark is made of.

To add one, write a Work in a file under groups/, a Lua function of the same name in the .lua file
beside it, and a Row in that file's ROWS.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bench.targets import Target

FOLDER = Path(__file__).parent
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

# The seconds for a row whose target is a fraction of a microsecond, as rounds differ by that much.
CLOSE_RACE = 1.5

LANGUAGES = {"lua": "Lua", "python": "Python"}
PEERS = {
    "cupy": "CuPy",
    "cuda_core": "cuda.core",
    "torch": "PyTorch",
    "numpy": "NumPy",
    "kernel_tuner": "Kernel Tuner",
    "numba": "Numba's simulator",
}
# A reference is cu itself without the feature that the row measures, or the work without cu.
COLUMNS = ["floor", *PEERS, "lua_reference", "python_reference", *LANGUAGES]

Inputs = dict[str, int | str | np.ndarray]


@dataclass
class Trial:
    """One contestant, set up and ready to be timed."""

    # Does the work that many times. If it returns a number, that replaces the time taken.
    run: Callable[[int], float | None]
    # What one run has computed, as numbers or bytes.
    result: Callable[[], Any]


@dataclass
class Work:
    """Something to time. A method named after a column sets that contestant up, and gives a Trial.

    Lua's function gets a table of the fields and the inputs.
    """

    # The most that each of these fields may be in a rehearsal.
    rehearsal: ClassVar[dict[str, int]] = {}
    lua_columns: ClassVar[tuple[str, ...]] = ("lua",)
    # The error allowed in a result, relative to its largest value.
    tolerance: ClassVar[float] = 0.0

    def inputs(self) -> Inputs:
        """What Lua needs besides the fields. An array arrives as a string of its bytes."""
        return {}

    def expected(self) -> np.ndarray:
        """Every contestant's result after one run."""
        raise NotImplementedError

    def operations(self) -> int:
        """How many of the operations that the row is named after one run does."""
        return 1

    def columns(self) -> list[str]:
        return [name for name in COLUMNS if name in self.lua_columns or hasattr(self, name)]

    def shrunk(self) -> "Work":
        sizes = {name: min(getattr(self, name), most) for name, most in self.rehearsal.items()}
        return dataclasses.replace(self, **sizes)


@dataclass
class Row:
    name: str
    work: Work
    targets: Sequence[Target]
    unit: str = "s"  # or "B"
    seconds: float = 0.25  # to spend on timed rounds
    once: bool = False  # too slow or not repeatable: the checked run is the measurement
    cpu_cores: int = 0  # if set, the row runs on the CPU device with that many cores
    by_name_only: bool = False


def repeat(step: Callable[[], object]) -> Callable[[int], None]:
    """A Trial's `run`. The extra call costs about 30 ns; write the loop out where that matters."""

    def run(repeats: int) -> None:
        for _ in range(repeats):
            step()

    return run


def kernel_source(name: str) -> str:
    return (FOLDER / "kernels" / f"{name}.cu").read_text()


def floats(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def size_name(size: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size:,} bytes"
