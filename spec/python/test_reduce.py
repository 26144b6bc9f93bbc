"""Reductions and scans."""

import itertools
import math

import numpy as np
import pytest
from support import ROOT, need_cpu_device, need_gpu, raises

import cu

LENGTHS = [1, 31, 513, 4096, 4097, 16385, 70001]
# Composes the maps v -> x * v + y, so the order matters.
COMPOSE = {"operation": "make_uint2(a.x * b.x, a.y * b.x + b.y)", "identity": (1, 0)}


def numbers(length, dtype):
    low = 0 if np.dtype(dtype).kind in "ub" else -9
    return np.random.default_rng(length).integers(low, 10, length).astype(dtype)


def same(array, expected):
    np.testing.assert_array_equal(array.numpy(), expected, strict=True)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int32", "uint64", "float32", "float64", "complex128"]
)
def test_sums_of_any_length(dtype):
    for length in [0, *LENGTHS]:
        host = numbers(length, dtype)
        x = cu.array(host)
        assert cu.reduce("sum", "x", x=x) == host.sum()
        same(cu.scan("sum", "x", x=x), host.cumsum())


@pytest.mark.parametrize("dtype", ["int8", "uint32", "float32"])
def test_min_and_max_of_any_length(dtype):
    for length in LENGTHS:
        host = numbers(length, dtype)
        above, below = cu.array(host + 10), host - np.array(20).astype(dtype)
        assert cu.reduce("min", "x", x=above) == (host + 10).min()
        assert cu.reduce("max", "x", x=cu.array(below)) == below.max()
        same(cu.scan("max", "x", x=cu.array(below)), np.maximum.accumulate(below))


def test_slices_at_any_offset():
    host = numbers(20000, "float32")
    x, y = cu.array(host), cu.array(host.astype("int8"))
    for a, b, length in [(1, 0, 19999), (2, 7, 8190), (3, 15, 16381), (0, 1, 2)]:
        products = host[a : a + length] * host[b : b + length]
        operands = {"x": x[a : a + length], "y": y[b : b + length]}
        assert cu.reduce("sum", "x * y", **operands) == products.sum()
        out = cu.zeros(length + 8, "float32")
        cu.scan("sum", "x * y", **operands, out=out[a : a + length])
        same(out, np.pad(products.cumsum(), (a, 8 - a)))


def test_halves_are_summed_as_float():
    ones = cu.full(70000, 1, "float16")
    assert cu.reduce("sum", "x", x=ones) == 70000
    same(cu.scan("sum", "x", x=ones[:5000]), np.arange(1, 5001).astype("float16"))


def test_a_wider_dtype_is_also_what_it_sums_in():
    x = cu.array([2**24, 1, 0, 0], "float32")
    assert cu.reduce("sum", "x", x=x) == 2**24
    assert cu.reduce("sum", "x", x=x, dtype="float64") == 2**24 + 1


def test_big_integers_are_exact():
    assert cu.reduce("sum", "x", x=cu.full(5000, 2**31 - 1, "int32")) == 5000 * (2**31 - 1)
    assert cu.reduce("sum", "x", x=cu.array([2**63, 2**62 + 1], "uint64")) == 2**63 + 2**62 + 1
    assert cu.reduce("sum", "x", x=cu.full(5000, -(2**100), "int128")) == -5000 * 2**100
    assert cu.reduce("max", "x", x=cu.full(3, -(2**63), "int64")) == -(2**63)


def test_a_nan_wins_min_and_max():
    for place in (0, 4999, 9999):
        x = cu.zeros(10000, "float32")
        x[place] = math.nan
        assert math.isnan(cu.reduce("min", "x", x=x))
        assert math.isnan(cu.reduce("max", "x", x=x))
        assert np.isnan(cu.scan("max", "x", x=x).numpy()).sum() == 10000 - place


def test_an_empty_array_has_a_max_only_with_an_identity():
    empty = cu.empty(0, "float32")
    with raises(cu.ArgumentError, "an empty array has no max"):
        cu.reduce("max", "x", x=empty)
    assert cu.reduce("max", "x", x=empty, identity=-1) == -1


def test_an_operator_keeps_the_order():
    host = np.random.default_rng(0).integers(0, 2**32, (30001, 2), np.uint32) | np.uint32([1, 0])
    expected = list(
        itertools.accumulate(
            host.tolist(), lambda a, b: [a[0] * b[0] % 2**32, (a[1] * b[0] + b[1]) % 2**32]
        )
    )
    x = cu.frombytes(host.tobytes(), "uint2")
    assert list(cu.reduce(expression="x", x=x, **COMPOSE)) == expected[-1]
    assert cu.scan(expression="x", x=x, **COMPOSE).numpy().tolist() == expected


def test_a_struct_finds_where_the_largest_is():
    host = numbers(10000, "float32")
    best = cu.reduce(
        "b.value > a.value ? b : a",
        "Best{x, i}",
        x=cu.array(host),
        preamble="struct Best { float value; long long place; };",
        identity={"value": -math.inf, "place": -1},
    )
    assert best == {"value": host.max(), "place": host.argmax()}


def test_every_run_gives_the_same_bits():
    host = np.random.default_rng(0).standard_normal(600000, np.float32)
    x = cu.array(host)
    totals = {cu.reduce("sum", "x", x=x) for _ in range(5)}
    assert len(totals) == 1
    assert totals.pop() == pytest.approx(host.sum(dtype=np.float64), abs=1e-3)
    scans = {cu.scan("sum", "x", x=x).tobytes() for _ in range(5)}
    assert len(scans) == 1
    sums = np.frombuffer(scans.pop(), np.float32)
    np.testing.assert_allclose(sums, host.cumsum(dtype=np.float64), atol=1e-3)


def test_a_scan_of_three_levels_in_place():
    length = 1030 * 8192  # more than 32 * 32 tiles
    x = cu.full(length, 3, "int64")
    assert cu.reduce("min", "x == 3 * (i + 1)", x=cu.scan("sum", "x", x=x, out=x)) is True


def test_blocks_that_take_several_tiles():
    need_gpu("100 million elements")
    length = 100_000_003
    x = cu.map("i", out=cu.empty(length, "int32"))
    assert {cu.reduce("sum", "x", x=x) for _ in range(20)} == {length * (length - 1) // 2}
    assert cu.reduce("b < 0 ? a : b", "x", x=x, identity=-1) == length - 1
    for _ in range(20):
        assert cu.reduce("min", "s == i * (i + 1) / 2", s=cu.scan("sum", "x", x=x)) is True


def test_a_scan_keeps_the_shape_and_may_overlap_out():
    assert cu.scan("sum", "x", x=cu.array([[1, 2], [3, 4]])).tolist() == [[1, 3], [6, 10]]
    x = cu.full(20001, 1, "int64")
    same(cu.scan("sum", "x", x=x[:-1], out=x[1:]), np.arange(1, 20001))


def test_out_needs_no_wait_so_serves_in_graphs_batches_and_streams():
    x, total = cu.full(10000, 1.0), cu.empty(())

    def normalize_and_grow():
        assert cu.reduce("sum", "x", x=x, out=total) is total
        cu.scan("max", "x + total / 10000", x=x, total=total, out=x)

    graph = cu.graph(normalize_and_grow)
    with cu.batch():
        for _ in range(10):
            normalize_and_grow()
    for stream in (cu.stream(), cu.stream()):
        stream.run(graph)
        stream.run(normalize_and_grow)
    assert set(x.tolist()) == {2.0**14}
    with raises(cu.Error, "a reduction without out is not possible while a graph"):
        cu.graph(lambda: cu.reduce("sum", "x", x=x))


def test_streams_reduce_side_by_side():
    arrays = [cu.full(50000, float(k)) for k in range(10)]
    totals, streams = cu.zeros(10), [cu.stream() for _ in arrays]
    for k, stream in list(enumerate(streams)) * 3:
        with stream:
            cu.reduce("sum", "x", x=arrays[k], out=totals[k : k + 1])
    assert totals.tolist() == [50000 * k for k in range(10)]


def test_a_fault_does_not_spoil_the_next_reduction():
    need_cpu_device("it stays usable after a fault")
    x = cu.full(50000, 1.0)
    with raises(cu.DeviceFault, "expression:1"):
        cu.reduce("sum", "i == 30000 ? (__trap(), x) : x", x=x)
    assert cu.reduce("sum", "x", x=x) == 50000


@pytest.mark.parametrize(
    ("operation", "options", "kind", "message"),
    [
        ("mean", {}, cu.ArgumentError, 'the operation "mean" is not "sum", "min", "max" or'),
        ("a ^ b", {}, cu.ArgumentError, "needs the option identity"),
        ("a ^ b", {"identity": 0.5}, cu.ArgumentError, "identity needs an integer"),
        ("sum", {"identity": 1}, cu.ArgumentError, "the identity of sum is 0"),
        ("a ^ c", {"identity": 0}, cu.CompileError, 'operator(1): error: identifier "c"'),
    ],
)
def test_bad_operations_are_refused(operation, options, kind, message):
    for function in (cu.reduce, cu.scan):
        with raises(kind, message):
            function(operation, "x", x=cu.zeros(3, "int32"), **options)


def test_out_has_one_element_and_max_needs_real_numbers():
    with raises(cu.ArgumentError, "out needs one element, got 3"):
        cu.reduce("sum", "x", x=cu.zeros(3), out=cu.zeros(3))
    with raises(cu.CompileError, "min and max need real numbers"):
        cu.reduce("max", "x", x=cu.zeros(3, "float2"))


def test_a_wide_dtype_widens_an_operator():
    x = cu.full(5, 200, "uint8")
    assert cu.reduce("a * b", "x", x=x, identity=1, dtype="int64") == 200**5


def test_expressions_wait_for_a_kernel_that_lets_the_next_start_early():
    write_late = cu.load(ROOT / "spec/kernels/write_late.cu").kernel("write_late")
    x = cu.zeros(20000, "int32")
    for value in range(1, 60, 3):
        write_late(1, 256, x, value, len(x))
        doubled = cu.map("2 * x", x=x)
        write_late(1, 256, x, value + 1, len(x))
        sums = cu.scan("sum", "x", x=x)
        write_late(1, 256, x, value + 2, len(x))
        assert cu.reduce("sum", "x", x=x) == (value + 2) * len(x)
        assert (doubled.numpy() == 2 * value).all()
        assert sums[-1] == (value + 1) * len(x)
