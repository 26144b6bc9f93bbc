"""Several devices in one process. The CPU device can show several, and checks who reaches what."""

import textwrap

from support import ROOT, need_gpu, raises, run_script

import cu

SETUP = """
from support import raises
first, second = cu.devices()
add = cu.kernel("__global__ void add(int *y, const int *x) { y[threadIdx.x] += x[threadIdx.x]; }")
x, y = cu.array([1, 2], "int32"), second.run(lambda: cu.array([10, 20], "int32"))
"""


def check_on_two_devices(code):
    path = f"import sys; sys.path.append({str(ROOT / 'spec' / 'python')!r})"
    done = run_script(path + SETUP + textwrap.dedent(code), CU_DEVICE="cpu", CU_CPU_DEVICES=2)
    assert done.returncode == 0, done.stderr


def test_a_kernel_runs_where_its_arrays_are():
    check_on_two_devices("""
        add(1, 2, x, x)
        moved = x.to(second)  # ordered after that launch, and before the next
        add(1, 2, x, x)
        add(1, 2, y, moved)
        assert (moved.device, y.device, cu.device()) == (second, second, first)
        assert (y.to(first).tolist(), x.tolist()) == ([12, 24], [4, 8])""")


def test_a_device_may_be_given_by_number_or_kind():
    check_on_two_devices("""
        assert (x.to(1).device, y.to("cpu").device) == (second, first)
        first.enable_peer(1)
        add(1, 2, x, y)
        assert x.tolist() == [11, 22]
        with raises(cu.Error, "7"):
            x.to(7)
        with raises(cu.ArgumentError, "argument 1 (device)", "number", "got 0.5"):
            x.to(0.5)
        with raises(cu.ArgumentError, "argument 1 (device)"):
            x.to(None)""")


def test_an_array_on_the_wrong_device_is_refused_with_both_named():
    check_on_two_devices("""
        with raises(cu.ArgumentError, "is on cpu 1", "is on cpu 0", "a.to(device)"):
            add(1, 2, y, x)
        with raises(cu.ArgumentError, "the stream is on cpu 0", "is on cpu 1"):
            add.options(stream=cu.stream())(1, 2, y, y)
        with raises(cu.ArgumentError, "works on cpu 0", "is on cpu 1"):
            cu.world().all_reduce(y)""")


def test_peer_access_goes_one_way_and_covers_old_and_new_arrays():
    check_on_two_devices("""
        second.enable_peer(first)
        second.enable_peer(first)
        add(1, 2, x, x)
        add(1, 2, y, x)
        add(1, 2, y, cu.array([100, 100], "int32"))  # dropped while the launch is pending
        add(1, 2, x, y)
        assert (y.tolist(), x.tolist()) == ([112, 124], [114, 128])
        with raises(cu.ArgumentError, "the stream is on cpu 0", "is on cpu 1"):
            add.options(stream=cu.stream())(1, 2, x, y)""")


def test_a_gpu_and_the_cpu_device_copy_but_are_no_peers():
    need_gpu("a second kind of device")
    gpu, cpu = cu.device(), cu.device("cpu")
    assert cu.array([1, 2]).to(cpu).to(gpu).tolist() == [1, 2]
    with raises(cu.Error, "gpu 0 cannot reach the memory of cpu 0"):
        gpu.enable_peer(cpu)


def test_a_stored_pointer_must_be_within_its_containers_reach():
    check_on_two_devices("""
        module = cu.compile('''struct Link { int *to; };
            __global__ void follow(const Link *link, int *out) { *out = *link->to; }''')
        link, follow = module.type("Link"), module.kernel("follow")
        table, pinned = cu.array([[x]], link), cu.array([[x]], link, memory="pinned")
        for store in lambda: cu.array([[y]], link), lambda: table.fill([y]):
            with raises(cu.ArgumentError, "on cpu 0 cannot hold a pointer to an array on cpu 1"):
                store()
        with raises(cu.ArgumentError, "on cpu 1 cannot hold a pointer to an array on cpu 0"):
            table.to(second)
        with raises(cu.ArgumentError, "is on cpu 1", "is on cpu 0"):
            follow.options(stream=second.run(cu.stream))(1, 1, pinned, y)
        second.enable_peer(first)
        follow(1, 1, table.to(second), y)
        assert y.tolist() == [1, 20]""")
