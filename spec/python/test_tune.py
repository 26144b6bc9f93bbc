"""cu.time and cu.tune. Times are compared only where the work differs a hundredfold."""

import os
import pty
import subprocess
import sys

import pytest
from support import ROOT, environment_with, raises, run_script

import cu

SOURCE = (ROOT / "spec/kernels/tuned.cu").read_text()
TUNE_TWO = f"""
x = cu.zeros(32, "uint32")
cu.tune({SOURCE!r}, {{"WORK": [1, 2]}}, lambda kernel, choice: kernel(1, 32, x))
"""


def test_time_follows_the_work_on_any_stream():
    x = cu.zeros(32, "uint32")
    light, heavy = (cu.kernel(SOURCE, defines={"WORK": work}) for work in (1, 400))
    quick = cu.time(lambda: light(1, 32, x))
    assert 0 < quick.min <= quick.median <= quick.max
    for kernel in (heavy, heavy.options(stream=cu.stream())):
        assert cu.time(lambda kernel=kernel: kernel(1, 32, x)).min > 4 * quick.min


def test_time_drops_what_the_function_returns():
    counts = []

    def allocate():
        counts.append(cu._live_objects())
        return cu.empty(1)

    cu.time(allocate)
    assert len(counts) > 4
    assert max(counts) - min(counts) < 4


def test_time_passes_errors_on_and_is_refused_in_a_graph():
    with raises(ZeroDivisionError):
        cu.time(lambda: 1 / 0)
    with raises(cu.Error, "timing is not possible while a graph is being recorded"):
        cu.graph(lambda: cu.time(print))


def test_tune_finds_the_fastest_and_reports_the_skipped():
    x = cu.zeros(32, "uint32")
    space = {"WORK": [200, 0, 1], "BLOCK": (2048, "32")}
    best, choice, rows = cu.tune(SOURCE, space, lambda k, choice: k(1, int(choice["BLOCK"]), x))
    assert choice == rows[0]["choice"] == {"WORK": 1, "BLOCK": "32"}
    assert best.name == "spin"
    assert 0 < rows[0]["seconds"] < rows[1]["seconds"]
    assert [row["choice"]["WORK"] for row in rows] == [1, 200, 200, 0, 1, 0]
    for row in rows[2:]:
        reason = "the block has 2048 threads" if row["choice"]["WORK"] else "there is no work"
        assert reason in row["error"]
        assert "seconds" not in row


def test_tune_skips_a_candidate_that_runs_out_of_memory():
    def run(kernel, choice):
        kernel(1, 32, cu.empty(1 << choice["BITS"], "uint32"))

    _, choice, rows = cu.tune(SOURCE, {"WORK": [1], "BITS": [38, 5]}, run)
    assert choice["BITS"] == 5 and "cannot allocate" in rows[1]["error"]
    with raises(cu.OutOfMemory, "no candidate works", "BITS = 38"):
        cu.tune(SOURCE, {"WORK": [0, 1], "BITS": [38]}, run)


def test_tune_takes_the_options_of_kernel():
    x = cu.zeros(1, "int32")
    source = "__global__ void f() {} __global__ void g(int *x) { *x = BASE + FAST; }"
    best, choice, _ = cu.tune(
        source, {"FAST": [True]}, lambda k, _: k(1, 1, x), name="g", defines={"BASE": 40}
    )
    assert (best.name, choice, x.item()) == ("g", {"FAST": True}, 41)


def test_tune_fails_if_no_candidate_works_or_the_function_is_wrong():
    with raises(cu.CompileError, "no candidate works. With WORK = 0,", "there is no work"):
        cu.tune(SOURCE, {"WORK": [0]}, print)
    with raises(cu.ArgumentError, "With WORK = 1,", "needs a grid, a block and then 1 argument"):
        cu.tune(SOURCE, {"WORK": [0, 1]}, lambda kernel, choice: kernel(1, 32))
    with raises(KeyError, "BLOCK"):
        cu.tune(SOURCE, {"WORK": [1]}, lambda kernel, choice: choice["BLOCK"])


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ([1, 2], "needs sequences of values by name"),
        ({"WORK": 1}, "entry WORK needs a sequence of values"),
        ({"WORK": []}, "no values for WORK"),
        ({"WORK": [1.5]}, "entry WORK item 0 needs an integer"),
        ({1: [1]}, "has a name that"),
        ({"A": range(101), "B": range(100)}, "10100 combinations, but the limit is 10000"),
    ],
)
def test_a_bad_space_is_refused(space, message):
    with raises(cu.ArgumentError, "cu.tune", message):
        cu.tune(SOURCE, space, print)


def test_a_second_run_compiles_nothing(tmp_path):
    script = TUNE_TWO + 'print("nvrtc" in open("/proc/self/maps").read())'
    runs = [run_script(script, CU_CACHE_DIR=tmp_path) for _ in range(2)]
    assert [done.stdout for done in runs] == ["True\n", "False\n"]
    assert "cu.tune" not in runs[0].stderr


def test_a_terminal_sees_progress():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", "import cu" + TUNE_TWO]
    subprocess.run(command, stderr=theirs, env=environment_with({}), check=True, timeout=120)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "cu.tune: compiled" in shown
    assert shown.endswith("\r\033[K")
