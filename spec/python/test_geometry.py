"""Grids, blocks, shared memory, cooperative launches and clusters, and their limits."""

import math

import numpy as np
import pytest
from support import ROOT, need_cpu_device, need_gpu, raises

import cu


@pytest.fixture(scope="module")
def module():
    module = cu.load(ROOT / "spec/kernels/geometry.cu")
    assert module.kernel("sizes").registers > 0  # loaded now, so that no test seems to leak it
    return module


def test_grids_and_blocks_are_x_y_z(module):
    out = cu.zeros(2, "dim3")
    module.kernel("sizes")((2, 3), [4, 5, 6], out)
    assert out.tolist() == [(2, 3, 1), (4, 5, 6)]
    module.kernel("sizes")(2.0, (8,), out)
    assert out.tolist() == [(2, 1, 1), (8, 1, 1)]


@pytest.mark.parametrize("size", [(1,), (1000,), (70, 33), (1, 500), (3, 2, 200), (1, 1, 70)])
def test_over_reaches_every_element_once(module, size):
    counts = cu.zeros(math.prod(size), "int32")
    module.kernel("visit").over(size, counts, (*size, 1, 1)[:3])
    assert set(counts.tolist()) == {1}


def test_over_takes_its_block_from_occupancy_or_the_option(module):
    sizes, out = module.kernel("sizes"), cu.zeros(2, "dim3")
    sizes.options(block=(8, 4)).over((17, 4), out)
    assert out.tolist() == [(3, 1, 1), (8, 4, 1)]
    sizes.over(sizes.best_block + 1, out)
    assert out.tolist() == [(2, 1, 1), (sizes.best_block, 1, 1)]


def test_empty_work_does_nothing_but_is_still_checked(module):
    sizes, out = module.kernel("sizes"), cu.zeros(2, "dim3")
    sizes(0, 32, out)
    sizes((4, 0), 32, out)
    sizes.over(0, out)
    assert out.tolist() == [(0, 0, 0)] * 2
    with raises(cu.ArgumentError, "argument 1 (out)"):
        sizes(0, 32, 5)


@pytest.mark.parametrize(
    ("grid", "block", "parts"),
    [
        (-1, 1, ["the grid", "-1"]),
        (1, 0, ["the block", "0"]),
        (1.5, 1, ["the grid", "1.5"]),
        ((), 1, ["the grid"]),
        ((1, 1, 1, 1), 1, ["the grid", "3"]),
        (2**32 + 1, 1, ["4294967297", "2147483647"]),
        ((1, 65536), 1, ["65536", "along y", "65535"]),
        (1, 1025, ["1025", "1024"]),
        (1, (32, 33), ["1056", "1024"]),
        (1, (1, 1, 65), ["65", "along z", "64"]),
    ],
)
def test_a_bad_shape_is_refused_with_the_request_and_the_limit(module, grid, block, parts):
    with raises(cu.ArgumentError, "sizes(", *parts):
        module.kernel("sizes")(grid, block, None)


def test_facts_and_launch_bounds(module):
    bounded, shared = module.kernel("bounded"), module.kernel("through_shared")
    assert (bounded.signature, bounded.max_threads) == ("bounded()", 96)
    assert bounded.best_block <= 96
    with raises(cu.ArgumentError, "128", "96", "__launch_bounds__"):
        bounded(1, 128)
    assert shared.static_shared == 1024
    assert shared.options(shared=64 << 10).occupancy(64) < shared.occupancy(64)


def test_a_block_that_needs_too_many_registers_is_refused(module):
    need_gpu("the CPU device has no limit on registers")
    hungry, x = module.kernel("hungry"), cu.zeros(100, "float32")
    with raises(cu.ArgumentError, "1024", str(hungry.max_threads), f"{hungry.registers} registers"):
        hungry(1, 1024, x)
    hungry(1, hungry.max_threads, x)
    cu.sync()


def test_shared_memory_reaches_the_devices_maximum_unasked(module):
    kernel = module.kernel("through_shared")
    most = cu.device().limits["max_shared_memory_per_block_optin"]
    for size in 16, 48 << 10, most - 1024:
        out = [0]
        kernel.options(shared=size)(1, 32, size, out)
        assert out == [42]
    with raises(cu.ArgumentError, str(most - 1023), "1024", str(most)):
        kernel.options(shared=most - 1023)(1, 32, 1, None)


def test_bad_options_are_named(module):
    for option, value in ("shared", -1), ("stream", 0), ("cooperative", "yes"), ("blocks", 1):
        with raises(cu.ArgumentError, option):
            module.kernel("sizes").options(**{option: value})


def test_a_cooperative_grid_may_fill_the_device_but_no_more(module):
    rotate = module.kernel("rotate").options(cooperative=True)
    blocks = rotate.occupancy(256) * cu.device().limits["multiprocessor_count"]
    slots, out = cu.zeros(blocks, "int32"), cu.zeros(blocks, "int32")
    rotate(blocks, 256, slots, out)
    assert out.tolist() == [*range(1, blocks), 0]
    with raises(cu.ArgumentError, "cooperative", str(blocks + 1), str(blocks)):
        rotate(blocks + 1, 256, slots, out)


def test_clusters_share_memory():
    need_gpu("clusters")
    if not cu.device().limits["cluster_launch"]:
        pytest.skip("needs a GPU with clusters")
    module, out = cu.load(ROOT / "spec/kernels/cluster.cu"), cu.zeros(16, "int32")
    any_size, pairs = module.kernel("any_size"), module.kernel("pairs")
    for size in 4, 16:
        any_size.options(cluster=size)(16, 1, out)
        assert out.tolist() == [i - i % size + (i + 1) % size for i in range(16)]
    pairs.options(block=1).over(15, out)
    assert out.tolist() == [i ^ 1 for i in range(16)]
    with raises(cu.ArgumentError, "15", "multiple", "2"):
        pairs(15, 1, out)
    with raises(cu.ArgumentError, "4", "__cluster_dims__", "2"):
        pairs.options(cluster=4)(16, 1, out)
    with raises(cu.ArgumentError, "32", "16"):
        any_size.options(cluster=32)(32, 1, out)


def test_clusters_are_refused_without_the_hardware(module):
    need_cpu_device("a device without clusters")
    with raises(cu.ArgumentError, "clusters need a GPU"):
        module.kernel("bounded").options(cluster=2)(2, 1)


def test_a_numpy_array_serves_as_a_grid_a_block_or_a_shape():
    count = cu.kernel("__global__ void count(int *x) { atomicAdd(x, gridDim.y); }")
    x = cu.zeros(np.array([1, 1], "uint32"), "int32")
    count(np.array([2, 9, 3])[::2], np.array([5], "int16"), x)
    assert x.reshape(np.array([-1])).tolist() == [2 * 3 * 5 * 3]
    for wrong in np.array([1.5]), np.ones((1, 1), int), np.ones(4, int), np.array([-1]), b"1":
        with raises(cu.ArgumentError, "the grid needs an integer"):
            count(wrong, 1, x)
