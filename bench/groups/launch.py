"""What one launch costs."""

import importlib.util
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import cu
from bench import floor, native, peers
from bench.peers import core, cupy, torch
from bench.row import CLOSE_RACE, Inputs, Row, Trial, Work, floats, kernel_source, repeat
from bench.targets import Faster, Plus

ONES = np.ones(256, np.float32)
# Peers cannot take plain numbers, so they get typed ones that are made once.
TWO, LENGTH = np.float32(2), np.int32(256)


@dataclass
class SmallSaxpy(Work):
    """The base of every Work whose kernel makes y += 2 * x of 256 ones."""

    file: ClassVar[str] = "saxpy"

    @property
    def source(self) -> str:
        return kernel_source(self.file)

    def inputs(self) -> Inputs:
        return {"source": self.source}

    def expected(self) -> np.ndarray:
        return 3 * ONES

    def floor_launch(self) -> tuple[floor.Launch, floor.Array]:
        x, y = floor.array(ONES), floor.array(ONES)
        return floor.Launch(self.source, "saxpy", 1, 256, TWO, x, y, LENGTH), y

    def cupy_launch(self, **options: Any) -> tuple[Any, tuple[Any, ...]]:
        arguments = (TWO, cupy.asarray(ONES), cupy.asarray(ONES), LENGTH)
        return cupy.RawKernel(self.source, "saxpy", **options), arguments

    def cu_launch(self) -> tuple[cu.Kernel, cu.Array, cu.Array]:
        return cu.kernel(self.source, name="saxpy"), cu.array(ONES), cu.array(ONES)


class Saxpy(SmallSaxpy):
    """Lua's reference is a bare binding of this one kernel."""

    lua_columns = ("lua_reference", "lua")

    def inputs(self) -> Inputs:
        x, y = floor.array(ONES).address, floor.array(ONES).address
        bare: dict[str, Any] = {"handle": self.floor_launch()[0].function, "x": x, "y": y}
        return {"source": self.source, "library": str(native.LIBRARY), **bare}

    def floor(self) -> Trial:
        launch, y = self.floor_launch()
        return Trial(launch.run(), y.numpy)

    def cupy(self) -> Trial:
        kernel, arguments = self.cupy_launch()
        return Trial(repeat(lambda: kernel((1,), (256,), arguments)), arguments[2].get)

    def cuda_core(self) -> Trial:
        kernel, stream = peers.core_kernel(self.source, "saxpy"), peers.core_stream()
        result, config = floor.array(ONES), core.LaunchConfig(grid=1, block=256)
        x, y = peers.core_buffer(floor.array(ONES)), peers.core_buffer(result)
        run = repeat(lambda: core.launch(stream, config, kernel, TWO, x, y, LENGTH))
        return Trial(run, result.numpy)

    def python(self) -> Trial:
        kernel, x, y = self.cu_launch()

        def run(repeats: int) -> None:
            for _ in range(repeats):
                kernel(1, 256, 2.0, x, y, 256)

        return Trial(run, y.numpy)


@dataclass
class Arguments(Work):
    """A result, then integers and pointers in turn."""

    count: int

    @property
    def source(self) -> str:
        extra = range(1, self.count)
        declared = "".join(f", int a{i}" if i % 2 else f", const float *a{i}" for i in extra)
        used = "".join(f" + a{i}" if i % 2 else f" + (a{i} != 0)" for i in extra)
        return f'extern "C" __global__ void many(float *y{declared}) {{ *y = 1{used}; }}'

    def inputs(self) -> Inputs:
        return {"source": self.source}

    def expected(self) -> np.ndarray:
        return floats(self.count)

    def extra(self, one: Any, make_array: Any) -> list[Any]:
        return [one if i % 2 else make_array(ONES) for i in range(1, self.count)]

    def floor(self) -> Trial:
        y = floor.array(floats(0))
        launch = floor.Launch(self.source, "many", 1, 1, y, *self.extra(np.int32(1), floor.array))
        return Trial(launch.run(), y.numpy)

    def cupy(self) -> Trial:
        kernel, y = cupy.RawKernel(self.source, "many"), cupy.asarray(floats(0))
        arguments = (y, *self.extra(np.int32(1), cupy.asarray))
        return Trial(repeat(lambda: kernel((1,), (1,), arguments)), y.get)

    def cuda_core(self) -> Trial:
        kernel, y = peers.core_kernel(self.source, "many"), floor.array(floats(0))
        extra = self.extra(np.int32(1), lambda host: peers.core_buffer(floor.array(host)))
        config = core.LaunchConfig(grid=1, block=1)
        arguments = (peers.core_stream(), config, kernel, peers.core_buffer(y), *extra)
        return Trial(repeat(lambda: core.launch(*arguments)), y.numpy)

    def python(self) -> Trial:
        kernel, y = cu.kernel(self.source), cu.array(floats(0))
        arguments: tuple[Any, ...] = (1, 1, y, *self.extra(1, cu.array))

        def run(repeats: int) -> None:
            for _ in range(repeats):
                kernel(*arguments)

        return Trial(run, y.numpy)


class Struct(SmallSaxpy):
    file = "struct"

    @staticmethod
    def packed(address: int) -> np.ndarray:
        return np.array([(2, 256, address)], [("a", "f4"), ("n", "i4"), ("x", "u8")])

    def floor(self) -> Trial:
        settings, y = self.packed(floor.array(ONES).address), floor.array(ONES)
        return Trial(floor.Launch(self.source, "saxpy", 1, 256, settings, y).run(), y.numpy)

    def cupy(self) -> Trial:
        kernel, y = cupy.RawKernel(self.source, "saxpy"), cupy.asarray(ONES)
        settings = self.packed(floor.array(ONES).address)
        return Trial(repeat(lambda: kernel((1,), (256,), (settings, y))), y.get)

    def python(self) -> Trial:
        kernel, x, y = self.cu_launch()
        settings = {"a": 2.0, "n": 256, "x": x}

        def run(repeats: int) -> None:
            for _ in range(repeats):
                kernel(1, 256, settings, y)

        return Trial(run, y.numpy)


class LaunchAndRead(SmallSaxpy):
    """The floor only launches and waits."""

    def floor(self) -> Trial:
        launch, y = self.floor_launch()
        return Trial(launch.run("launch_and_wait"), y.numpy)

    def cupy(self) -> Trial:
        kernel, arguments = self.cupy_launch()
        y = arguments[2]
        return Trial(repeat(lambda: (kernel((1,), (256,), arguments), y[0].item())), y.get)

    def python(self) -> Trial:
        kernel, x, y = self.cu_launch()

        def step() -> object:
            kernel(1, 256, 2.0, x, y, 256)
            return y[0]

        return Trial(repeat(step), y.numpy)


class Tensors(SmallSaxpy):
    """Python's reference is the floor with only PyTorch's own work added."""

    lua_columns = ()

    @property
    def source(self) -> str:
        # PyTorch passes every Python float as a double.
        return super().source.replace("float a", "double a")

    @staticmethod
    def tensor() -> Any:
        """On the CPU device a NumPy array stands in."""
        return torch.tensor(ONES, device="cuda") if cu.device().kind == "gpu" else ONES.copy()

    def floor_launch(self) -> tuple[floor.Launch, floor.Array]:
        x, y = floor.array(ONES), floor.array(ONES)
        return floor.Launch(self.source, "saxpy", 1, 256, np.float64(2), x, y, LENGTH), y

    def columns(self) -> list[str]:
        on_gpu = cu.device().kind == "gpu" and importlib.util.find_spec("torch")
        return [name for name in super().columns() if on_gpu or name != "python_reference"]

    def python_reference(self) -> Trial:
        launch, y = self.floor_launch()
        return Trial(launch.run_asking_about(self.tensor(), self.tensor()), y.numpy)

    def floor(self) -> Trial:
        launch, y = self.floor_launch()
        return Trial(launch.run(), y.numpy)

    def cupy(self) -> Trial:
        kernel, x, y = cupy.RawKernel(self.source, "saxpy"), self.tensor(), self.tensor()
        view, two = cupy.from_dlpack, np.float64(2)
        return Trial(
            repeat(lambda: kernel((1,), (256,), (two, view(x), view(y), LENGTH))), y.tolist
        )

    def torch(self) -> Trial:
        kernel, x, y = (
            torch.cuda._compile_kernel(self.source, "saxpy"),
            self.tensor(),
            self.tensor(),
        )
        run = repeat(lambda: kernel(grid=(1, 1, 1), block=(256, 1, 1), args=[2.0, x, y, 256]))
        return Trial(run, y.tolist)

    def python(self) -> Trial:
        kernel, x, y = cu.kernel(self.source), self.tensor(), self.tensor()

        def run(repeats: int) -> None:
            for _ in range(repeats):
                kernel(1, 256, 2.0, x, y, 256)

        return Trial(run, y.tolist)


ROWS = [
    Row("launch, 4 arguments", Saxpy(), [Plus("floor", 0.25e-6)], seconds=CLOSE_RACE),
    Row("launch, 1 argument", Arguments(1), [Plus("floor", 0.25e-6)], seconds=CLOSE_RACE),
    Row("launch, 8 arguments", Arguments(8), [Plus("floor", 0.6e-6)], seconds=CLOSE_RACE),
    Row("launch, 16 arguments", Arguments(16), [Plus("floor", 0.6e-6)], seconds=CLOSE_RACE),
    Row("launch, 32 arguments", Arguments(32), [Faster("peers")]),
    Row("launch, 64 arguments", Arguments(64), [Faster("peers")]),
    Row("launch with a struct", Struct(), [Plus("floor", 0.6e-6)], seconds=CLOSE_RACE),
    Row("launch, then read one value", LaunchAndRead(), [Faster("cupy", 2)]),
    Row("launch on PyTorch tensors", Tensors(), [Plus("floor", 0.7e-6)], seconds=CLOSE_RACE),
]
