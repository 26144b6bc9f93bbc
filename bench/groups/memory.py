"""Making arrays and views, and what that does to the host's memory over time."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import cu
from bench import floor, native, peers
from bench.groups.launch import SmallSaxpy
from bench.peers import cupy, torch
from bench.row import MIB, Inputs, Row, Trial, Work, floats, repeat
from bench.targets import Faster, Under


@dataclass
class Allocate(Work):
    size: int = MIB

    def expected(self) -> np.ndarray:
        return floats(self.size)

    def floor(self) -> Trial:
        return Trial(floor.repeated("allocate_and_free", self.size), lambda: self.size)

    def cupy(self) -> Trial:
        size, empty = self.size, cupy.empty
        return Trial(repeat(lambda: empty(size, np.uint8)), lambda: empty(size, np.uint8).nbytes)

    def cuda_core(self) -> Trial:
        size, allocate, stream = self.size, peers.core_device().allocate, peers.core_stream()
        run = repeat(lambda: allocate(size, stream=stream))
        return Trial(run, lambda: allocate(size, stream=stream).size)

    def torch(self) -> Trial:
        size, device, empty, uint8 = self.size, torch.device("cuda"), torch.empty, torch.uint8
        run = repeat(lambda: empty(size, dtype=uint8, device=device))
        return Trial(run, lambda: empty(size, dtype=uint8, device=device).nbytes)

    def python(self) -> Trial:
        size, empty = self.size, cu.empty
        return Trial(repeat(lambda: empty(size, "uint8")), lambda: empty(size, "uint8").nbytes)


class Slice(Work):
    numbers = np.arange(256, dtype=np.float32)

    def inputs(self) -> Inputs:
        return {"numbers": self.numbers}

    def expected(self) -> np.ndarray:
        return self.numbers[4:100]

    @staticmethod
    def trial(array: Any) -> Trial:
        return Trial(repeat(lambda: array[4:100]), array[4:100].tolist)

    def floor(self) -> Trial:
        library, length = native.library(), ctypes.c_size_t()
        library.bare_view_slice.restype = None
        library.bare_view_result.restype = ctypes.POINTER(ctypes.c_float)
        library.bare_view_start(self.numbers.ctypes, ctypes.c_size_t(self.numbers.size))
        return Trial(
            lambda repeats: library.bare_view_slice(ctypes.c_long(repeats)),
            lambda: library.bare_view_result(ctypes.byref(length))[: length.value],
        )

    def cupy(self) -> Trial:
        return self.trial(cupy.asarray(self.numbers))

    def torch(self) -> Trial:
        return self.trial(torch.tensor(self.numbers, device="cuda"))

    def python(self) -> Trial:
        return self.trial(cu.array(self.numbers))


@dataclass
class Numbers(Work):
    """NumPy's round trip stays on the host."""

    rehearsal: ClassVar = {"count": 1000}
    count: int = 1_000_000

    def expected(self) -> np.ndarray:
        return np.arange(1, self.count + 1) / 2

    def trial(self, make_array: Any) -> Trial:
        numbers = self.expected().tolist()

        def round_trip() -> Any:
            return make_array(numbers, "float64").tolist()

        return Trial(repeat(round_trip), round_trip)

    def numpy(self) -> Trial:
        return self.trial(np.array)

    def python(self) -> Trial:
        return self.trial(cu.array)


def memory_in_use() -> tuple[int, int]:
    """On the host, and on the device."""
    cu.sync()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    device = cu.device().memory()
    return pages * os.sysconf("SC_PAGESIZE"), device.total - device.free


@dataclass
class Growth(SmallSaxpy):
    """The figure is the larger gain, the host's or the device's, after a warm-up."""

    rehearsal: ClassVar = {"launches": 20, "allocations": 20, "modules": 2, "warm_up": 2}
    launches: int = 0
    allocations: int = 0
    modules: int = 0
    sizes: int = 1  # of allocations: with more than cu keeps spare, each reaches the driver
    warm_up: int = 20_000  # of each kind of work, at most

    def python(self) -> Trial:
        kernel, x, y = self.cu_launch()
        kernel(1, 256, 2.0, x, y, 256)
        source = self.source

        def work(launches: int, allocations: int, modules: int) -> tuple[int, int]:
            for _ in range(launches):
                kernel(1, 256, 0.0, x, y, 256)
            for turn in range(allocations):
                cu.empty(256 * (1 + turn % self.sizes), "float32")
            for _ in range(modules):
                cu.kernel(source)(1, 256, 0.0, x, y, 256)
                cu.sync()
            return memory_in_use()

        counts = self.launches, self.allocations, self.modules
        host, device = work(*(min(count, self.warm_up) for count in counts))

        def run(_: int) -> float:
            later_host, later_device = work(*counts)
            return max(later_host - host, later_device - device)

        return Trial(run, y.numpy)


def growth(name: str, work: Growth, by_name_only: bool = False) -> Row:
    return Row(name, work, [Under(MIB)], unit="B", once=True, by_name_only=by_name_only)


ROWS = [
    Row("allocate and free 1 MiB", Allocate(), [Faster("peers", 3)]),
    Row("slice (the floor is a bare Lua userdata)", Slice(), [Faster("peers", 5)]),
    Row("a million numbers to an array and back", Numbers(), [Faster("numpy")]),
    growth("growth over 200,000 launches", Growth(launches=200_000)),
    growth("growth over a million allocations", Growth(allocations=10**6)),
    # Lua and Python share the process, and each does half.
    growth("soak: ten million launches", Growth(launches=5 * 10**6), by_name_only=True),
    growth(
        "soak: a million allocations", Growth(allocations=5 * 10**5, sizes=48), by_name_only=True
    ),
    growth("soak: a thousand module loads", Growth(modules=500, warm_up=50), by_name_only=True),
]
