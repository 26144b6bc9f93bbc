"""The rest of the launch model: graphs, events, special launches, and streams that overlap."""

import ctypes
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import cu
from bench import floor
from bench.groups.launch import ONES, SmallSaxpy
from bench.peers import cupy
from bench.row import CLOSE_RACE, MIB, Inputs, Row, Trial, Work, kernel_source, repeat
from bench.targets import Faster, Within


@dataclass
class Graph(SmallSaxpy):
    launches: int = 100

    def expected(self) -> np.ndarray:
        return (1 + 2 * self.launches) * ONES

    def floor(self) -> Trial:
        (launch, y), graph = self.floor_launch(), ctypes.c_void_p()
        floor.call("record_graph", ctypes.byref(graph), ctypes.byref(launch), self.launches)
        return Trial(floor.repeated("replay_graph", graph), y.numpy)

    def cupy(self) -> Trial:
        kernel, arguments = self.cupy_launch()
        kernel.compile()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            for _ in range(self.launches):
                kernel((1,), (256,), arguments)
            graph = stream.end_capture()
        # CuPy's graph does not hold its arrays, so the result keeps them alive.
        return Trial(repeat(graph.launch), lambda: arguments[2].get())

    def python(self) -> Trial:
        kernel, x, y = self.cu_launch()
        graph = cu.graph(lambda: repeat(lambda: kernel(1, 256, 2.0, x, y, 256))(self.launches))
        return Trial(repeat(graph), y.numpy)


class Event(SmallSaxpy):
    def floor(self) -> Trial:
        launch, y = self.floor_launch()
        return Trial(launch.run("launch_and_record"), y.numpy)

    def cupy(self) -> Trial:
        (kernel, arguments), event = self.cupy_launch(), cupy.cuda.Event()
        run = repeat(lambda: (kernel((1,), (256,), arguments), event.record()))
        return Trial(run, arguments[2].get)

    def python(self) -> Trial:
        (kernel, x, y), stream = self.cu_launch(), cu.current_stream()

        def step() -> None:
            kernel(1, 256, 2.0, x, y, 256)
            stream.record()

        return Trial(repeat(step), y.numpy)


@dataclass
class SpecialLaunch(SmallSaxpy):
    """Either the grid synchronises, or the kernel launches another."""

    cooperative: bool

    @property
    def source(self) -> str:
        return kernel_source("cooperative" if self.cooperative else "nested")

    def floor(self) -> Trial:
        launch, y = self.floor_launch()
        return Trial(launch.run("launch_cooperative" if self.cooperative else "launch"), y.numpy)

    def cupy(self) -> Trial:
        options = {"enable_cooperative_groups": True} if self.cooperative else {"options": ("-dc",)}
        kernel, arguments = self.cupy_launch(**options)
        return Trial(repeat(lambda: kernel((1,), (256,), arguments)), arguments[2].get)

    def python(self) -> Trial:
        kernel, x, y = self.cu_launch()
        kernel = kernel.options(cooperative=self.cooperative)
        return Trial(repeat(lambda: kernel(1, 256, 2.0, x, y, 256)), y.numpy)


@dataclass
class Overlap(Work):
    """Pinned data goes up, is worked on and comes back in slices: on four streams, or on one."""

    lua_columns = ("lua", "lua_reference")
    rehearsal: ClassVar = {"length": 512, "steps": 10}
    slices: int = 8
    length: int = MIB
    steps: int = 2000

    def inputs(self) -> Inputs:
        return {"source": kernel_source("count_up")}

    def expected(self) -> np.ndarray:
        return np.full(self.length, self.steps, np.float32)

    def trial(self, stream_count: int) -> Trial:
        kernel, shape = cu.kernel(kernel_source("count_up")), (self.slices, self.length)
        host, device = cu.zeros(shape, "float32", memory="pinned"), cu.empty(shape, "float32")
        streams = [cu.stream() for _ in range(stream_count)]

        def pipeline() -> None:
            for index in range(self.slices):
                with streams[index % stream_count]:
                    device[index].set(host[index])
                    kernel(self.length // 256, 256, device[index], self.steps)
                    host[index].set(device[index])

        return Trial(repeat(pipeline), host[self.slices - 1].numpy)

    def python_reference(self) -> Trial:
        return self.trial(1)

    def python(self) -> Trial:
        return self.trial(4)


NEAR_FLOOR = [Within("floor", 1.1)]
ROWS = [
    Row("replay a graph of 100 launches", Graph(), NEAR_FLOOR),
    Row("launch, then record an event", Event(), [Faster("peers")]),
    Row("cooperative launch", SpecialLaunch(cooperative=True), NEAR_FLOOR, seconds=CLOSE_RACE),
    Row("launch that launches", SpecialLaunch(cooperative=False), NEAR_FLOOR, seconds=CLOSE_RACE),
    Row("copies overlapped with kernels, 32 MiB", Overlap(), [Faster("reference", 1.5)]),
]
