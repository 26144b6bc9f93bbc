"""Faults, output, interrupts, forks and exits. Each needs a process of its own."""

import pytest
from support import ROOT, need_cpu_device, run_script

import cu

LOAD_DELAY = f"delay = cu.load({str(ROOT / 'spec/kernels/queue.cu')!r}).kernel('delay')"
LOAD_SPEAK = r"""speak = cu.kernel(r'__global__ void speak(int n) { printf("kernel %d\n", n); }')"""


@pytest.mark.parametrize(
    ("statement", "parts"),
    [
        ("assert(*x == 42);", ["*x == 42", "bad.cu:2"]),
        ("__trap();", ["trap"]),
        ("x[far] = 1;", []),
    ],
)
def test_a_fault_names_its_kernel(statement, parts):
    result = run_script(f"""
        source = "#include <assert.h>\\n__global__ void culprit(int *x, long far) {{ {statement} }}"
        cu.kernel(source, filename="bad.cu")(1, 1, cu.zeros(1, "int32"), 1 << 40)
        for call in cu.sync, lambda: cu.full(1, 7, "int32")[0]:
            try:
                print(call())
            except cu.DeviceFault as fault:
                print(str(fault).replace("\\n", " "))
    """)
    assert result.returncode == 0, result.stderr
    first, later = result.stdout.splitlines()
    for part in ["cu: device fault: ", "culprit", *parts]:
        assert part in first
    if cu.device().kind == "gpu":
        assert "earlier fault" in later and "culprit" in later and "restart" in later
    else:
        assert later == "7"


STRAY = """
culprit = cu.kernel("__global__ void culprit(int *x) { x[1L << 40] = 1; }")
def stray(): culprit(1, 1, cu.zeros(1, "int32"))
"""


@pytest.mark.parametrize("ending", ["stray()", "cu.stream().run(stray)", "cu.batch(stray)"])
def test_a_fault_that_nothing_waits_for_is_printed_at_exit(ending):
    result = run_script(STRAY + ending, CU_DEVICE=cu.device().kind)
    assert result.returncode == 0
    assert result.stderr.startswith("cu: device fault in work that nothing waited for: ")
    assert "culprit" in result.stderr


def test_a_fault_that_was_raised_is_not_printed_again():
    ending = "stray()\ntry: cu.sync()\nexcept cu.DeviceFault: print('raised')"
    result = run_script(STRAY + ending, CU_DEVICE=cu.device().kind)
    assert (result.returncode, result.stdout, result.stderr) == (0, "raised\n", "")


def test_exit_gives_up_on_a_kernel_that_never_ends():
    need_cpu_device("how long a GPU's driver then takes to stop is its own affair")
    code = """
        spin = cu.kernel("__global__ void spin(volatile int *stop) { while (!*stop) {} }")
        spin(1, 1, cu.zeros(1, "int32"))"""
    assert run_script(code, CU_DEVICE="cpu").returncode == 0


def test_kernel_output_is_in_order_with_the_scripts():
    result = run_script(
        f"""
        {LOAD_SPEAK}
        print("before")
        speak(1, 1, 1)
        cu.sync()
        print("between")
        with cu.stream() as stream:
            cu.graph(lambda: speak(1, 1, 2))()
        stream.record().sync()
        print("after")
        speak(1, 1, 3)
        """,
        PYTHONUNBUFFERED=None,
    )
    assert result.stdout == "before\nkernel 1\nbetween\nkernel 2\nafter\nkernel 3\n"


def test_exit_with_live_objects_and_a_kernel_in_flight():
    script = f"""
        {LOAD_DELAY}
        stream, pinned = cu.stream(), cu.zeros(4, "int32", memory="pinned")
        graph = cu.graph(lambda: delay(1, 1, 100))
        stream.run(graph)
        cycle = [stream.record(), cu.zeros(4, "int32")]
        cycle.append(cycle)
        raise SystemExit(3)
    """
    result = run_script(script, "-W", "error", "-X", "dev", CU_DEVICE=cu.device().kind)
    assert (result.returncode, result.stderr) == (3, "")


def test_ten_times_the_devices_memory_in_cycles():
    script = """
        import gc
        gc.disable()
        total = cu.device().memory().total
        for _ in range(640):
            cycle = [cu.empty(total // 64, "uint8")]
            cycle.append(cycle)
        try:
            cu.empty(2 * total, "uint8")
        except cu.OutOfMemory as error:
            print(error)
        print(cu.full(1, 7, "int32")[0])
    """
    result = run_script(script, CU_CPU_MEMORY=8 << 20)
    assert result.stdout.endswith("MiB\n7\n"), result.stderr
    assert "MiB are free" in result.stdout


def test_ctrl_c_ends_a_wait_during_which_other_threads_run():
    result = run_script(f"""
        import os, signal, threading
        {LOAD_DELAY}
        stream = cu.stream()
        delay.options(stream=stream)(1, 1, 3000)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            stream.sync()
        except KeyboardInterrupt:
            print(cu.full(1, 7, "int32")[0], cu.device().kind == "cpu" or not stream.done())
    """)
    assert result.stdout == "7 True\n", result.stderr


def test_a_fork_works_before_the_first_use_and_is_refused_after():
    script = """
        import os, sys

        def in_child(objects):
            if os.fork():
                assert os.wait()[1] == 0
                return
            objects.clear()
            try:
                print(cu.full(1, 7, "int32")[0])
            except cu.Error as error:
                print(error)
            sys.exit()

        in_child([])
        objects = [cu.full(1, 8, "int32"), cu.stream(), cu.current_stream().record()]
        in_child(objects)
        print(objects[0][0])
    """
    result = run_script(script, "-W", "ignore")
    before, after, parent = result.stdout.splitlines()
    assert (before, parent) == ("7", "8")
    assert "spawn" in after
