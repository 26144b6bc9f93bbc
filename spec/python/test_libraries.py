"""Sharing with the real PyTorch, CuPy and JAX, on a GPU."""

import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ROOT, loaded, need_gpu, raises, run_script

import cu

SLOW = 40_000_000  # cycles: some 20 ms
COUNT = 256


def library(name):
    need_gpu(f"it shares GPU memory with {name}")
    return pytest.importorskip(name, reason=f"needs {name}")


@pytest.fixture(scope="module")
def torch():
    return library("torch")


@pytest.fixture(scope="module")
def cupy():
    return library("cupy")


@pytest.fixture(scope="module")
def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    return library("jax")


@pytest.fixture(scope="module")
def kernels():
    return loaded(cu.load(ROOT / "spec/kernels/sharing.cu"))


def launcher(kernel, chosen):
    return kernel.options(stream=cu.stream()) if chosen else kernel


def full(torch, value):
    return torch.full((COUNT,), float(value), device="cuda")


def values_of(array):
    return set(array.tolist())


def test_torch_tensors_are_checked_and_not_copied(torch, kernels):
    add, x, address = kernels.kernel("add"), full(torch, 1), cu.zeros(1, "uint64")
    kernels.kernel("address_of")(1, 1, torch.nn.Parameter(x[3:]), address)
    assert address.item() == x[3:].data_ptr()
    refused = {
        "needs a float32 array, got bfloat16": x.bfloat16(),
        "needs contiguous memory": x[::2],
        "is in host memory": x.cpu(),
        "cannot share": x.to_sparse(),
        "lazy view": x.cfloat().conj(),
    }
    for message, tensor in refused.items():
        with raises(cu.ArgumentError, "argument 1 (x) ", message):
            add(1, 1, tensor, x, 0)


@pytest.mark.parametrize("chosen", [False, True])
@pytest.mark.parametrize("external", [False, True])
def test_torch_is_ordered_both_ways(torch, kernels, chosen, external):
    add, own = launcher(kernels.kernel("add_slowly"), chosen), cu.stream()
    with torch.cuda.stream(
        torch.cuda.ExternalStream(own.handle) if external else torch.cuda.Stream()
    ):
        for value in range(3):  # the first turn loads code, which waits for the device
            x, y = full(torch, -1), full(torch, -1)
            torch.cuda._sleep(2 * SLOW)
            x.fill_(value)
            add(1, COUNT, x, y, 10, SLOW)
            assert values_of(y * 2) == {2 * (value + 10)}


@pytest.mark.parametrize("chosen", [False, True])
def test_a_dropped_tensor_is_not_reused_under_the_kernel(torch, kernels, chosen):
    add, y = launcher(kernels.kernel("add_slowly"), chosen), cu.zeros(COUNT, "float32")
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in range(3):
            add(1, COUNT, full(torch, value), y, 0, SLOW)
            full(torch, -1)
            assert values_of(y) == {value}


def test_torch_tensors_serve_wherever_arrays_are_data(torch, kernels):
    ours = cu.zeros(COUNT, "float32")
    with torch.cuda.stream(torch.cuda.Stream()):
        x, y = full(torch, 0), full(torch, 0)

        def late(value):
            torch.cuda._sleep(SLOW)
            return x.fill_(value)

        for _ in range(2):
            assert values_of(cu.array(late(1))) == {1}
            ours.set(late(2))
            assert values_of(ours) == {2}
            assert values_of(cu.map("x + 1", x=late(3), out=y)) == {4}
            assert cu.reduce("max", "x", x=late(5)) == 5
            assert cu.scan("sum", "x", x=late(6))[-1] == 6 * COUNT
            assert values_of(cu.from_dlpack(late(7))) == {7}
            kernels.kernel("copy_pair")(1, COUNT, {"x": late(8), "y": y})
            assert values_of(y) == {8}
            kernels.kernel("sum_rows")(1, COUNT, [late(9), ours], 2, y)
            assert values_of(y) == {11}


def test_collectives_take_tensors_in_their_streams_order(torch, cupy):
    code = """
        import cupy, torch
        world = cu.world()
        with torch.cuda.stream(torch.cuda.Stream()):
            x, y = torch.zeros(4, device="cuda"), torch.zeros(4, device="cuda")
            for value in range(3):
                torch.cuda._sleep(40_000_000)
                assert (world.all_reduce(x.fill_(value), "avg", out=y) * 2).sum() == 8 * value
        print(world.all_gather(cupy.arange(3)).tolist())
    """
    result = run_script(code, CU_NCCL="libnccl.so.2", NCCL_SOCKET_IFNAME="lo")
    assert result.stdout.endswith("[0, 1, 2]\n"), result


def test_a_batch_holds_back_no_work_on_tensors(torch, kernels):
    add, x = kernels.kernel("add"), full(torch, 0)
    with cu.batch():
        for _ in range(300):
            add(1, COUNT, x, x, 1)
            x.neg_()
        for _ in range(301):
            cu.map("x + 1", x=x, out=x)
            x.neg_()
        assert values_of(x) == {-1}


def test_another_thread_launches_on_its_own_torch_stream(torch, kernels):
    add = kernels.kernel("add_slowly")

    def work(value):
        with torch.cuda.stream(torch.cuda.Stream()):
            y = full(torch, 0)
            add(1, COUNT, full(torch, value), y, 1, SLOW)
            return values_of(y)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [{value + 1} for value in range(8)]


def test_a_cu_graph_keeps_a_temporary_tensor(torch, kernels):
    add, y = kernels.kernel("add"), full(torch, 0)
    graph = cu.graph(lambda: add(1, COUNT, full(torch, 5), y, 1))
    others = [full(torch, -1) for _ in range(8)]
    graph()
    assert values_of(y) == {6} and values_of(others[0]) == {-1}


@pytest.mark.parametrize("chosen", [False, True])
def test_launches_join_torchs_graph_which_keeps_what_they_use(torch, chosen):
    before = cu._live_objects()
    add = launcher(cu.load(ROOT / "spec/kernels/sharing.cu").kernel("add"), chosen)
    x, graph, ours = full(torch, 0), torch.cuda.CUDAGraph(), cu.full(COUNT, 100, "float32")
    dropped = cu.from_dlpack(full(torch, 0))
    with torch.cuda.graph(graph):
        del dropped  # which makes cu ask the driver about other streams
        y = torch.empty_like(x)
        add(1, COUNT, x * 2, y, 1)
        cu.map("y + ours", y=y, ours=ours, out=y)
        total = cu.reduce("sum", "y", y=y.repeat(1024), out=torch.empty(1, device="cuda"))
        z = y + 1
    del add, ours
    cu.sync()
    other = cu.full(COUNT, -1, "float32")
    for value in range(3):
        x.fill_(value)
        graph.replay()
        assert values_of(z) == {2 * value + 102}
        assert total.item() == pytest.approx((2 * value + 101) * COUNT * 1024)
    del graph, other
    # The driver says in its own time that a graph is gone.
    deadline = time.monotonic() + 0.2
    while cu._live_objects() > before and time.monotonic() < deadline:
        cu.sync()


def test_torch_takes_an_array_after_the_work_on_it(torch, kernels):
    add, ours = launcher(kernels.kernel("add_slowly"), True), cu.zeros(COUNT, "float32")
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in range(1, 4):
            add(1, COUNT, ours, ours, 1, SLOW)
            theirs = torch.from_dlpack(ours)
            assert values_of(theirs + 0) == {value}
    assert theirs.data_ptr() == torch.as_tensor(ours, device="cuda").data_ptr() == ours.address
    for dtype in ["bfloat16", "float8_e4m3fn", "float8_e5m2", "complex64"]:
        assert torch.from_dlpack(cu.zeros(1, dtype)).dtype == getattr(torch, dtype)
        assert (
            cu.from_dlpack(torch.empty(1, dtype=getattr(torch, dtype), device="cuda")).dtype
            == dtype
        )


def test_an_export_is_not_reused_under_a_side_stream(torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in range(3):
            theirs = torch.from_dlpack(cu.full(COUNT, value, "float32"))
            torch.cuda._sleep(SLOW)
            copy = theirs + 0
            del theirs
            others = [cu.full(COUNT, -1, "float32") for _ in range(40)]
            assert values_of(copy) == {value} and values_of(others[0]) == {-1}


@pytest.mark.parametrize("chosen", [False, True])
@pytest.mark.parametrize("per_thread", [False, True])
def test_cupy_is_ordered_both_ways(cupy, kernels, chosen, per_thread):
    slowly = kernels.kernel("add_slowly")
    add = launcher(slowly, chosen)
    for value in range(3):  # each stream is destroyed after its turn
        with cupy.cuda.Stream.ptds if per_thread else cupy.cuda.Stream(non_blocking=True):
            x, y = cupy.full(COUNT, value, "float32"), cupy.zeros(COUNT, "float32")
            cupy.RawKernel(
                f"""extern "C" __global__ void late(float *x) {{
                      for (long start = clock64(); clock64() - start < {2 * SLOW};) {{}}
                      x[threadIdx.x] += 1;
                    }}""",
                "late",
            )((1,), (COUNT,), (x,))
            add(1, COUNT, x, y, 10, SLOW)
            assert values_of(y) == {value + 11}


def test_cupy_takes_an_array_by_either_protocol(cupy, kernels):
    add, ours = launcher(kernels.kernel("add_slowly"), True), cu.zeros(COUNT, "float32")
    with cupy.cuda.Stream(non_blocking=True):
        for value, take in enumerate([cupy.from_dlpack, cupy.asarray] * 2, 1):
            add(1, COUNT, ours, ours, 1, SLOW)
            assert values_of(take(ours)) == {value}
            assert take(ours).data.ptr == ours.address
    assert not hasattr(cu.zeros(1, "bfloat16"), "__cuda_array_interface__")


def test_an_array_with_only_the_cuda_interface_is_ordered_both_ways(cupy, kernels):
    class Described:
        def __init__(self, array):
            self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__

    add = launcher(kernels.kernel("add_slowly"), True)
    with cupy.cuda.Stream(non_blocking=True):
        x, y = cupy.full(COUNT, 1, "float32"), cupy.zeros(COUNT, "float32")
        add(1, COUNT, Described(x), Described(y), 10, SLOW)
        assert values_of(y) == {11}


def test_a_launch_joins_cupys_graph(cupy, kernels):
    add, x = kernels.kernel("add"), cupy.zeros(COUNT, "float32")
    cu.sync()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        add(1, COUNT, x, x, 1)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        assert values_of(x) == {2}


def test_jax_arrays_are_read_after_their_producer_and_never_written(jax, kernels):
    add, y = kernels.kernel("add_slowly"), cu.zeros(COUNT, "float32")
    count_up = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, x: x + 1, x))
    for value in range(3):
        add(1, COUNT, count_up(jax.numpy.full(COUNT, value, "float32")), y, 1, SLOW)
        gc.collect()
        jax.numpy.full(COUNT, -1, "float32")
        assert values_of(y) == {value + 2001}
    x = jax.numpy.ones(COUNT, "float32")
    assert cu.reduce("sum", "x", x=x.astype("bfloat16")) == COUNT
    assert cu.from_dlpack(x).address == x.unsafe_buffer_pointer()
    with raises(cu.ArgumentError, "argument 2 (y) needs writable memory"):
        add(1, COUNT, y, x, 1, 0)


def test_jax_takes_an_array_after_the_work_on_it(jax, kernels):
    add = launcher(kernels.kernel("add_slowly"), True)
    for value in range(3):
        ours = cu.zeros(COUNT, "float32")
        add(1, COUNT, ours, ours, value, SLOW)
        assert values_of(jax.numpy.from_dlpack(ours) + 1) == {value + 1}


def test_numpy_takes_host_memory_in_place_and_the_rest_as_a_copy():
    need_gpu("it is about a GPU's kinds of memory")
    for memory, shared in {"device": False, "pinned": True, "managed": True}.items():
        ours = cu.full(2, 7, "int32", memory=memory)
        theirs = np.from_dlpack(ours, device="cpu")
        assert theirs.tolist() == [7, 7]
        assert (theirs.ctypes.data == ours.address) == shared
    with raises(BufferError, "only as a copy"):
        np.from_dlpack(cu.zeros(1), device="cpu", copy=False)
    with raises(cu.ArgumentError, "1 for the legacy default stream"):
        cu.zeros(1).__dlpack__(stream=0)
