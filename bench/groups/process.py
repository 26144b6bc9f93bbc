"""What only a fresh process shows. Each script prints its result, then the figure it measured."""

import os
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench import native
from bench.row import FOLDER, MIB, Row, Trial, Work, floats
from bench.targets import Plus, Under

SCRIPTS = FOLDER / "scripts"


def process_trial(command: list[Any], wall_time: bool = False, **variables: str) -> Trial:
    printed: list[float] = []

    def run(repeats: int) -> float | None:
        for _ in range(repeats):
            done = subprocess.run(
                list(map(str, command)),
                capture_output=True,
                text=True,
                cwd=SCRIPTS,
                env=os.environ | variables,
            )
            if done.returncode:
                raise RuntimeError(f"status {done.returncode}: {done.stderr[-300:]}")
            printed[:] = map(float, done.stdout.split())
        return None if wall_time else printed[1]

    return Trial(run, lambda: printed[0])


@dataclass
class Script(Work):
    lua_columns = ()
    name: str

    def expected(self) -> np.ndarray:
        return floats(3)

    def lua(self) -> Trial:
        return process_trial(["lua5.4", "process.lua", self.name, native.LIBRARY])

    def python(self) -> Trial:
        return process_trial([sys.executable, "process.py", self.name])


@dataclass
class IdleMemory(Script):
    """cu's arrays come from a pool of the driver's, and the driver's first pool takes memory."""

    floor_uses_pool: bool

    def floor(self) -> Trial:
        return process_trial([native.BARE_PROGRAM, *(["pool"] if self.floor_uses_pool else [])])


class Import(Script):
    def cupy(self) -> Trial:
        return process_trial([sys.executable, "process.py", "import_cupy"])


class FirstResult(Script):
    @staticmethod
    def python_trial(name: str) -> Trial:
        """Without the start-up hooks of other installed packages, which can take 60 ms and more."""
        command = [sys.executable, "-S", "process.py", name]
        return process_trial(command, wall_time=True, PYTHONPATH=os.pathsep.join(sys.path))

    def floor(self) -> Trial:
        return process_trial([native.BARE_PROGRAM], wall_time=True)

    def cupy(self) -> Trial:
        return self.python_trial("first_result_cupy")

    def lua(self) -> Trial:
        return process_trial(["lua5.4", "process.lua", self.name], wall_time=True)

    def python(self) -> Trial:
        return self.python_trial(self.name)


ROWS = [
    Row("import", Import("import_cu"), [Under(10e-3)]),
    Row("whole script, cache warm", FirstResult("first_result"), [Plus("floor", 0.08)], seconds=8),
    Row(
        "host memory before any compile (floor uses a pool)",
        IdleMemory("idle_memory", floor_uses_pool=True),
        [Plus("floor", 10e6)],
        unit="B",
        once=True,
    ),
    Row(
        "host memory before any compile (floor uses none)",
        IdleMemory("idle_memory", floor_uses_pool=False),
        [],
        unit="B",
        once=True,
    ),
    Row(
        "host memory that large copies add",
        Script("staging_memory"),
        [Under(64 * MIB)],
        unit="B",
        once=True,
    ),
]
