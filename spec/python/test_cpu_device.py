"""The bugs that the CPU device finds, as a script sees them."""

import pytest
from support import ROOT, need_cpu_device, raises

import cu


def kernel(name):
    need_cpu_device("a GPU lets these bugs pass")
    return cu.load(ROOT / "spec/kernels/buggy.cu").kernel(name)


def test_an_access_out_of_bounds_names_its_place_and_the_device_goes_on():
    scale, x, y = kernel("scale"), cu.full(40, 3, "float32"), cu.zeros(40, "float64")
    scale(1, 40, x, y[7:])
    with raises(cu.DeviceFault, "buggy.cu:2", "thread (33, 0, 0)", "y[33]; y has 33 elements"):
        cu.sync()
    scale(1, 40, x, y)
    assert y[0] == 6


def test_a_barrier_that_can_never_complete_is_a_fault():
    x = cu.zeros(1, "int32")
    kernel("stuck")(1, 32, x)
    with raises(cu.DeviceFault, "kernel stuck", "can never complete", "buggy.cu:6"):
        cu.sync()


def test_a_kernel_that_needs_hardware_is_refused_by_instruction_and_line():
    with raises(cu.Error, "cannot run tex.1d", "buggy.cu:11", "needs a GPU"):
        kernel("sample")(1, 1, cu.zeros(1, "float32"), 0)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ('__global__ void f() { asm("barrier.cluster.arrive;"); }', "barrier.cluster.arrive"),
        ("__global__ void f() { __cluster_barrier_wait(); }", "barrier.cluster.wait"),
        ("__global__ void __cluster_dims__(2, 1, 1) f() {}", "thread block clusters"),
    ],
)
def test_only_the_kernel_with_clusters_is_refused(source, reason):
    need_cpu_device("a GPU may have clusters")
    module, x = cu.compile(source + "__global__ void g(int *x) { *x = 7; }"), cu.zeros(1, "int32")
    with raises(cu.Error, f"cannot run {reason}", "needs a GPU"):
        module.kernel("f")(2, 1)
    module.kernel("g")(1, 1, x)
    assert x.item() == 7


def test_source_for_a_newer_gpu_is_refused_with_the_reason():
    need_cpu_device("a GPU may have the instruction")
    with raises(cu.CompileError, "tcgen05", "takes source for sm_90a at the newest"):
        cu.kernel('__global__ void f() { asm volatile("tcgen05.fence::before_thread_sync;"); }')
