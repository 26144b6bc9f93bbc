"""From source text to a kernel that has run once."""

import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import cu
from bench import floor, peers
from bench.groups.launch import LENGTH, ONES, TWO, SmallSaxpy
from bench.peers import core, cupy
from bench.row import Inputs, Row, Trial, kernel_source, repeat
from bench.targets import Faster, Under, Within

HEAVY_HEADERS = "#include <cuda_fp16.h>\n#include <cub/block/block_reduce.cuh>\n"
serial_numbers = itertools.count(1000)


def edit(text: str) -> str:
    """It changes the machine code but not the result, since NVRTC keeps a cache of its own."""
    number = os.getpid() % 1000 * 10**6 + next(serial_numbers)
    text = text.replace("i < n", f"i < n && n != {number}")
    return text.replace("a * b", f"a == {number} ? 0 : a * b")


@dataclass
class Compile(SmallSaxpy):
    """Each contestant's text is its own, so that none finds another's work in a cache."""

    rehearsal: ClassVar = {"heavy": 0}
    heavy: bool = False
    edited: bool = True  # before each compile, after the headers

    def text_for(self, column: str) -> str:
        owner = f"#define OWNER_{column}_{os.getppid()}\n"
        return owner + (HEAVY_HEADERS if self.heavy else "") + self.source

    def texts(self, column: str) -> Iterator[str]:
        text = self.text_for(column)
        while True:
            yield edit(text) if self.edited else text

    def inputs(self) -> Inputs:
        return {"source": self.text_for("lua")}

    def cupy_kernel(self, text: str) -> Any:
        cupy.clear_memo()  # or it would not even look at its disk cache
        return cupy.RawKernel(text, "saxpy")

    def cu_kernel(self, text: str) -> cu.Kernel:
        return cu.kernel(text, name="saxpy")

    def cupy(self) -> Trial:
        texts, arguments = self.texts("cupy"), self.cupy_launch()[1]
        run = repeat(lambda: self.cupy_kernel(next(texts))((1,), (256,), arguments))
        return Trial(run, arguments[2].get)

    def python(self) -> Trial:
        texts, x, y = self.texts("python"), cu.array(ONES), cu.array(ONES)
        return Trial(repeat(lambda: self.cu_kernel(next(texts))(1, 256, 2.0, x, y, 256)), y.numpy)


def core_trial(make_kernel: Callable[[], Any]) -> Trial:
    result, config = floor.array(ONES), core.LaunchConfig(grid=1, block=256)
    stream, x, y = (
        peers.core_stream(),
        peers.core_buffer(floor.array(ONES)),
        peers.core_buffer(result),
    )

    def step() -> None:
        kernel = make_kernel()
        core.launch(stream, config, kernel, TWO, x, y, LENGTH)
        stream.sync()  # the kernel is unloaded when this returns

    return Trial(repeat(step), result.numpy)


class SmallCompile(Compile):
    """The floor is NVRTC's one pass to machine code, which has no signatures."""

    def floor(self) -> Trial:
        (launch, y), texts = self.floor_launch(), self.texts("floor")
        return Trial(repeat(lambda: launch.recompile(next(texts), "saxpy").run()(1)), y.numpy)

    def cuda_core(self) -> Trial:
        texts = self.texts("cuda_core")
        return core_trial(lambda: peers.core_kernel(next(texts), "saxpy"))


class Cached(Compile):
    """The floor loads machine code that is already in memory, runs it, and unloads it."""

    def floor(self) -> Trial:
        (launch, y), code = self.floor_launch(), floor.compiled(self.text_for("python"))
        return Trial(launch.run("load_and_launch", code, b"saxpy"), y.numpy)


class Template(SmallSaxpy):
    """CuPy needs its instances listed up front, so it makes a new module for each."""

    file = "template"

    @staticmethod
    def new_instance() -> str:
        return f"saxpy<float, {os.getpid() * 10**6 + next(serial_numbers)}>"

    def inputs(self) -> Inputs:
        return {"source": self.source, "first": -os.getpid() * 10**6}

    def cupy(self) -> Trial:
        source, arguments = self.source, self.cupy_launch()[1]

        def step() -> None:
            name = self.new_instance()
            module = cupy.RawModule(code=source, name_expressions=[name])
            module.get_function(name)((1,), (256,), arguments)

        return Trial(repeat(step), arguments[2].get)

    def python(self) -> Trial:
        module, x, y = cu.compile(self.source), cu.array(ONES), cu.array(ONES)
        run = repeat(lambda: module.kernel(self.new_instance())(1, 256, 2.0, x, y, 256))
        return Trial(run, y.numpy)


class Link(SmallSaxpy):
    """Two sources, both edited."""

    @staticmethod
    def sources() -> list[str]:
        return [edit(kernel_source(name)) for name in ("caller", "callee")]

    def inputs(self) -> Inputs:
        return dict(zip(("caller", "callee"), self.sources(), strict=True))

    def cuda_core(self) -> Trial:
        def link() -> Any:
            programs = [peers.core_program(s, relocatable_device_code=True) for s in self.sources()]
            options = core.LinkerOptions(arch=f"sm_{peers.core_device().arch}")
            linker = core.Linker(
                *(program.compile("cubin") for program in programs), options=options
            )
            return linker.link("cubin").get_kernel("saxpy")

        return core_trial(link)

    def python(self) -> Trial:
        x, y = cu.array(ONES), cu.array(ONES)

        def step() -> None:
            caller, callee = self.sources()
            cu.kernel(caller, link=[callee])(1, 256, 2.0, x, y, 256)

        return Trial(repeat(step), y.numpy)


# The first row with CUB leaves the unedited text in the caches, for the row after it.
AHEAD = Faster("cupy")
ROWS = [
    Row("first compile, small", SmallCompile(), [Within("floor", 1.15)], seconds=1),
    Row("from the disk cache, small", Cached(edited=False), [Under(1e-3), AHEAD]),
    Row(
        "first compile, with CUB", Compile(heavy=True, edited=False), [Within("cupy", 2)], once=True
    ),
    Row(
        "from the disk cache, with CUB",
        Cached(heavy=True, edited=False),
        [Under(10e-3), AHEAD],
        seconds=1.5,
    ),
    Row("recompile after an edit, with CUB", Compile(heavy=True), [Faster("cupy", 3)]),
    Row("a new template instance", Template(), [Within("peers", 1.15)]),
    Row("compile and link two sources", Link(), [Within("peers", 1.15)]),
]
