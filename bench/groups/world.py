"""What a collective's call costs. With one rank, NCCL launches its kernel and waits for nobody."""

import os
from dataclasses import dataclass

import numpy as np

import cu
from bench import floor, native
from bench.groups.launch import ONES, SmallSaxpy
from bench.row import CLOSE_RACE, Inputs, Row, Trial, Work
from bench.targets import Plus

STAND_IN = native.BUILD / "spec" / "world" / "libstand_in_nccl.so"


def use_nccl() -> None:
    """A world of one does without NCCL, unless CU_NCCL names it."""
    os.environ.setdefault("CU_NCCL", "libnccl.so.2" if cu.device().kind == "gpu" else str(STAND_IN))
    os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")


@dataclass
class AllReduce(Work):
    """An average, because one rank's sum needs no kernel."""

    in_place: bool

    def inputs(self) -> Inputs:
        use_nccl()
        return {}

    def expected(self) -> np.ndarray:
        return ONES

    def floor(self) -> Trial:
        use_nccl()
        floor.call("start_nccl")
        x = floor.array(ONES)
        y = x if self.in_place else floor.array(0 * ONES)
        return Trial(floor.repeated("average", x.address, y.address, len(ONES)), y.numpy)

    def python(self) -> Trial:
        use_nccl()
        world, x, y = cu.world(), cu.array(ONES), cu.array(0 * ONES)

        def run_in_place(repeats: int) -> None:
            for _ in range(repeats):
                world.all_reduce(x, "avg")

        def run(repeats: int) -> None:
            for _ in range(repeats):
                world.all_reduce(x, "avg", out=y)

        return Trial(run_in_place, x.numpy) if self.in_place else Trial(run, y.numpy)


class LaunchAndAllReduce(SmallSaxpy):
    """Before other work, cu records an event behind a collective, to know if it is stuck."""

    def inputs(self) -> Inputs:
        use_nccl()
        return super().inputs()

    def floor(self) -> Trial:
        use_nccl()
        floor.call("start_nccl")
        launch, y = self.floor_launch()
        return Trial(launch.run("launch_and_average", y.address, len(ONES)), y.numpy)

    def python(self) -> Trial:
        use_nccl()
        world, (kernel, x, y) = cu.world(), self.cu_launch()

        def run(repeats: int) -> None:
            for _ in range(repeats):
                kernel(1, 256, 2.0, x, y, 256)
                world.all_reduce(y, "avg")

        return Trial(run, y.numpy)


NEAR_FLOOR = [Plus("floor", 1e-6)]
ROWS = [
    Row(
        "all_reduce through NCCL, one rank",
        AllReduce(in_place=True),
        NEAR_FLOOR,
        seconds=CLOSE_RACE,
    ),
    Row("all_reduce into out, one rank", AllReduce(in_place=False), NEAR_FLOOR, seconds=CLOSE_RACE),
    Row(
        "launch, then all_reduce, one rank",
        LaunchAndAllReduce(),
        [Plus("floor", 1.25e-6)],
        seconds=CLOSE_RACE,
    ),
]
