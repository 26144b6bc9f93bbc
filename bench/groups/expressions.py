"""cu.map, cu.reduce and cu.scan."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import cu
from bench import floor
from bench.peers import cublas, cupy
from bench.row import CLOSE_RACE, MIB, Inputs, Row, Trial, Work, floats, kernel_source, repeat
from bench.targets import Faster, Within

CHECKED = 1 << 16  # elements at the end of a map's result


@functools.lru_cache(maxsize=1)
def random_floats(length: int) -> np.ndarray:
    return np.resize(np.random.default_rng(2).random(65521, np.float32), length)


@dataclass
class Expression(Work):
    """x and y are two arrays of the same numbers."""

    rehearsal: ClassVar = {"length": 4096}
    tolerance = 1e-4
    length: int

    @property
    def numbers(self) -> np.ndarray:
        return random_floats(self.length)

    def inputs(self) -> Inputs:
        return {"numbers": self.numbers, "checked": CHECKED}

    def cupy_array(self) -> Any:
        array = cupy.empty(self.length, np.float32)
        array.set(self.numbers)
        return array


class Map(Expression):
    def expected(self) -> np.ndarray:
        return np.asarray(3 * self.numbers[-CHECKED:])

    def floor(self) -> Trial:
        x, y, z = (
            floor.array(self.numbers),
            floor.array(self.numbers),
            floor.Array(self.length, "f"),
        )
        arguments = (np.float32(2), x, y, z, np.int32(self.length // 4))
        launch = floor.Launch(kernel_source("map"), "map", -(-self.length // 1024), 256, *arguments)
        return Trial(launch.run(), lambda: z.numpy(max(self.length - CHECKED, 0)))

    def cupy(self) -> Trial:
        kernel = cupy.ElementwiseKernel("float32 a, float32 x, float32 y", "float32 z", "z = a*x+y")
        a, x, y, z = (
            np.float32(2),
            self.cupy_array(),
            self.cupy_array(),
            cupy.empty(self.length, "f"),
        )
        return Trial(repeat(lambda: kernel(a, x, y, z)), z[-CHECKED:].get)

    def python(self) -> Trial:
        x, y, z = cu.array(self.numbers), cu.array(self.numbers), cu.empty(self.length, "float32")
        return Trial(repeat(lambda: cu.map("a * x + y", a=2, x=x, y=y, out=z)), z[-CHECKED:].numpy)


class Sum(Expression):
    """Results stay on the device, as CuPy's do."""

    def expected(self) -> np.ndarray:
        return floats(self.numbers.sum())

    def cupy(self) -> Trial:
        x = self.cupy_array()
        return Trial(repeat(x.sum), lambda: x.sum().get())

    def python(self) -> Trial:
        x, total = cu.array(self.numbers), cu.empty(1, "float32")
        return Trial(repeat(lambda: cu.reduce("sum", "x", x=x, out=total)), total.numpy)


class Dot(Expression):
    """CuPy calls cuBLAS."""

    def expected(self) -> np.ndarray:
        return floats(np.square(self.numbers).sum())

    def cupy(self) -> Trial:
        x, y, total = self.cupy_array(), self.cupy_array(), cupy.empty((), np.float32)
        return Trial(repeat(lambda: cublas.dot(x, y, out=total)), total.get)

    def python(self) -> Trial:
        x, y, total = cu.array(self.numbers), cu.array(self.numbers), cu.empty(1, "float32")
        return Trial(repeat(lambda: cu.reduce("sum", "x * y", x=x, y=y, out=total)), total.numpy)


class Scan(Expression):
    """The floor is a copy of as many bytes, which here end with the answer."""

    def expected(self) -> np.ndarray:
        before, last = self.numbers[:-CHECKED], self.numbers[-CHECKED:]
        return np.asarray(before.sum(dtype=float) + last.cumsum(dtype=float), np.float32)

    def floor(self) -> Trial:
        sums = floor.array(np.concatenate([self.numbers[:-CHECKED], self.expected()]))
        z = floor.Array(self.length, "f")
        run = floor.repeated("copy", z.address, sums.address, z.nbytes)
        return Trial(run, lambda: z.numpy(max(self.length - CHECKED, 0)))

    def cupy(self) -> Trial:
        x, z = self.cupy_array(), cupy.empty(self.length, "f")
        return Trial(repeat(lambda: cupy.cumsum(x, out=z)), z[-CHECKED:].get)

    def python(self) -> Trial:
        x, z = cu.array(self.numbers), cu.empty(self.length, "float32")
        return Trial(repeat(lambda: cu.scan("sum", "x", x=x, out=z)), z[-CHECKED:].numpy)


ROWS = [
    Row("map a*x+y, 256 floats", Map(256), [Faster("cupy", 2)], seconds=CLOSE_RACE),
    Row("map a*x+y, 64 Mi floats", Map(64 * MIB), [Within("floor", 1.05)]),
    Row("reduce: sum of 64 Mi floats", Sum(64 * MIB), [Within("cupy", 1.05)]),
    Row("reduce: dot of 64 Mi floats (CuPy's is cuBLAS)", Dot(64 * MIB), [Within("cupy", 1.05)]),
    Row(
        "scan: sums of 64 Mi floats (the floor copies)",
        Scan(64 * MIB),
        [Faster("cupy"), Within("floor", 1.3)],
    ),
]
