import math
import threading

import numpy as np
import pytest
from support import need_cpu_device, need_gpu, raises, run_script

import cu

LENGTHS = [0, 1, 3, 255, 256, 257, 2047, 2049, 8192, 20011]
PAIR = "struct Pair { float weight; int place; };"


def numbers(length, dtype="float32", seed=0):
    return np.random.default_rng(seed).integers(0, 100, length).astype(dtype)


def same(array, expected):
    np.testing.assert_array_equal(array.numpy(), expected, strict=True)


@pytest.mark.parametrize(
    "dtype", ["int32", "uint32", "int64", "uint64", "float16", "float32", "float64", "complex64"]
)
def test_any_length_keeps_the_dtype(dtype):
    for length in LENGTHS:
        x, y = numbers(length, dtype), numbers(length, dtype, 1)
        same(cu.map("a * x + y", a=2, x=cu.array(x), y=cu.array(y)), 2 * x + y)


@pytest.mark.parametrize(
    "dtypes", [("uint8",) * 3, ("float32",) * 3, ("int16", "uint8", "float64")], ids="-".join
)
def test_slices_at_any_offset_touch_only_out(dtypes):
    x, y = numbers(3000, dtypes[0]), numbers(3000, dtypes[1], 1)
    generator = np.random.default_rng(2)
    for length in [*generator.integers(1, 2900, 30), *range(2040, 2056)]:
        a, b, c = generator.integers(0, 18, 3)
        out, expected = cu.zeros(3000, dtypes[2]), np.zeros(3000, dtypes[2])
        operands = {"x": cu.array(x[: a + length])[a:], "y": cu.array(y[: b + length])[b:]}
        cu.map("x + y + i % 7", **operands, out=out[c : c + length])
        expected[c : c + length] = x[a : a + length] + y[b : b + length] + np.arange(length) % 7
        same(out, expected)


def test_out_comes_back_and_gives_the_shape():
    out = cu.empty((2, 3), "int16")
    assert cu.map("i * i", out=out) is out
    assert out.tolist() == [[0, 1, 4], [9, 16, 25]]


@pytest.mark.parametrize(
    ("expression", "given", "result"),
    [
        ("0.5 * x", "float32", "float32"),
        ("0.5 * x", "bfloat16", "bfloat16"),
        ("0.5 * x", "int32", "float64"),
        ("(double)x / 2", "float32", "float64"),
        ("x * 2", "int8", "int32"),
        ("x > 1", "float16", "bool"),
    ],
)
def test_the_result_follows_the_expression(expression, given, result):
    made = cu.map(expression, x=cu.array([1, 2], given))
    assert made.dtype == result
    assert made.tolist() == {"int32": [2, 4], "bool": [False, True]}.get(result, [0.5, 1])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_small_floats_convert_as_on_the_host(dtype):
    bits = np.arange(256, dtype="uint8") if "8" in dtype else np.arange(65536, dtype="uint16")
    every = cu.array(bits).view(dtype)
    values = every.numpy().astype(np.float64)
    same(cu.map("x", x=every, dtype="float64"), values)
    finite = np.unique(values[np.isfinite(values)])
    ties = (finite[1:] + finite[:-1]) / 2
    edges = [np.inf, -np.inf, np.nan, 1e300, finite[-1] * 1.02, finite[-1] * 1.1]
    hard = np.concatenate([ties, ties * (1 + 1e-12), ties * (1 - 1e-12), edges])
    same(cu.map("x", x=cu.array(hard), dtype=dtype), cu.array(hard, dtype).numpy())


def test_numbers_take_the_arrays_type():
    tenth = cu.array([0.1], "float32")
    assert cu.map("x == a", x=tenth, a=0.1).item() is True
    assert cu.map("x * a", x=cu.array([3], "int32"), a=0.1).item() == 3 * 0.1
    assert cu.map("flag ? x : -x", x=tenth, flag=False).item() == -tenth.item()
    assert cu.map("max(x, a) + pow(x, a) + sqrt(i)", x=cu.array([3.0]), a=2).item() == 12


@pytest.mark.parametrize(
    ("dtype", "number"), [("uint8", 300), ("int32", 2**53 + 1), ("uint64", -5), ("int64", 2**100)]
)
def test_an_integer_that_the_arrays_type_cannot_hold_stays_exact(dtype, number):
    assert cu.map("x + a", x=cu.array([1], dtype), a=number).item() == number + 1


def test_complex_numbers_mix_with_real_ones():
    x = np.array([1 + 2j, 3 - 4j], np.complex64)
    made = cu.map("0.5 * conj(x) * a + abs(x) - 1", x=cu.array(x), a=2j)
    np.testing.assert_allclose(made.numpy(), 1j * x.conj() + abs(x) - 1, rtol=1e-6, strict=True)


def test_vectors_and_structs():
    points = cu.array([[1, 2, 3], [4, 5, 6]], "float3")
    assert cu.map("make_float2(p.x, p.y * p.z)", p=points).tolist() == [(1, 6), (4, 30)]
    pairs = cu.map("Pair{x, (int)i}", x=cu.array([5, 7], "float32"), preamble=PAIR)
    assert pairs[1] == {"weight": 7, "place": 1}
    assert cu.map("p.weight + p.place", p=pairs, preamble=PAIR).tolist() == [5, 8]
    with raises(cu.ArgumentError, "p holds Pair, which the option preamble must define"):
        cu.map("p.weight", p=pairs)
    with raises(cu.ArgumentError, "the preamble defines Pair {int32 weight"):
        cu.map("p.weight", p=pairs, preamble="struct Pair { int weight, place; };")


def test_rank_0_serves_for_every_element():
    x, scale = cu.array([[1.0, 2], [3, 4]]), cu.full((), 10.0)
    assert cu.map("a * x", a=scale, x=x).tolist() == [[10, 20], [30, 40]]
    assert cu.map("a * x", a=scale, x=scale).shape == ()
    with raises(cu.ArgumentError, "x has shape (2, 2), but a has (1)", "rank 0"):
        cu.map("a * x", a=scale.reshape(1), x=x)


def test_out_may_overlap_an_operand():
    host = numbers(20000)
    x = cu.array(host)
    same(cu.map("x + 1", x=x, out=x), host + 1)
    cu.map("x + 1", x=x[:-1], out=x[1:])
    same(x[1:], host[:-1] + 2)
    x.set(host)
    same(cu.map("x - first", x=x, first=x[:1].reshape(()), out=x), host - host[0])


@pytest.mark.parametrize(
    ("expression", "operands", "message"),
    [
        ("x + y", {"y": np.zeros(3)}, "y needs a number or an array made by cu.array"),
        ("x + y", {"y": None}, "y needs a number or an array, got None"),
        ("x + y", {"y": "2"}, "y needs a number or an array"),
        ("x", {"y": 1}, "y is not in the expression"),
        ("x + i", {"i": 1}, "i is the element's index"),
        ("x + int", {"int": 1}, '"int" cannot be a name'),
        ("x + a) {", {"a) {": 1}, '"a) {" cannot be a name'),
        ("x", {"out": [0, 0, 0]}, "out needs an array"),
        ("x", {"identity": 0}, "identity is an option of reduce and scan only"),
        ("&x", {}, "which an array cannot hold"),
        ("x", {f"n{k}": k for k in range(64)}, "64 named values at the most"),
    ],
)
def test_bad_operands_are_refused(expression, operands, message):
    with raises(cu.ArgumentError, "cu.map", message):
        cu.map(expression, x=cu.zeros(3), **operands)


def test_a_bad_out_is_refused():
    x = cu.zeros(6)
    with raises(cu.ArgumentError, "out has shape (2, 3), but x has (6)"):
        cu.map("x", x=x, out=cu.zeros((2, 3)))
    with raises(cu.ArgumentError, "out is read-only"):
        cu.map("x", x=x, out=x.readonly())
    with raises(cu.ArgumentError, "out holds float64, but dtype is int32"):
        cu.map("x", x=x, out=x, dtype="int32")
    with raises(cu.ArgumentError, "needs an array, or out, to take its shape from"):
        cu.map("a", a=1)


@pytest.mark.parametrize(
    ("expression", "preamble", "parts"),
    [
        ("x + z", None, ['expression(1): error: identifier "z" is undefined\n  x + z\n      ^']),
        ("x +", None, ['cu.map of "x +": expected an expression']),
        ("f(x)", "\nint f(int x) { return y; }", ["preamble(2): error", "return y"]),
    ],
)
def test_compile_errors_show_only_the_users_text(expression, preamble, parts):
    with raises(cu.CompileError, *parts) as caught:
        cu.map(expression, x=cu.zeros(3), preamble=preamble)
    assert "cu_" not in str(caught.value)
    assert ".cuh" not in str(caught.value)


def test_the_preamble_and_the_names_are_part_of_a_kernel():
    x = cu.array([5.0])
    assert [cu.map("x * T", x=x, preamble=f"#define T {k}").item() for k in (2, 3)] == [10, 15]
    assert cu.map("a - x", a=1.0, x=x).item() == -cu.map("a - x", x=1.0, a=x).item() == -4


def test_in_a_batch_a_graph_and_on_a_stream():
    x, stream = cu.zeros(5000, "int32"), cu.stream()

    def count_up():
        for step in range(100):
            cu.map("x + a", x=cu.map("x + a", x=x, a=step), a=1, out=x)

    cu.batch(count_up)
    graph = cu.graph(count_up)
    stream.run(count_up)
    graph()
    same(x, np.full(5000, 3 * 5050, np.int32))


def test_threads_share_the_kernels():
    results = {}

    def work(number):
        x = cu.full(5000, number, "int64")
        results[number] = {cu.reduce("sum", "x", x=cu.map("x + 1", x=x)) for _ in range(30)}

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: {5000 * (number + 1)} for number in range(4)}


def test_it_runs_on_the_arrays_device():
    need_cpu_device("several devices")
    done = run_script(
        """
        x = cu.device(1).run(lambda: cu.full(10000, 2.0))
        sums = cu.scan("sum", "x", x=x)
        print(cu.map("x", x=x).device.number, cu.reduce("sum", "x", x=x), sums[-1])
        cu.map("x + y", x=x, y=cu.zeros(10000))
        """,
        CU_CPU_DEVICES=2,
    )
    assert done.stdout == "1 20000.0 20000.0\n", done.stderr
    assert 'cu.map of "x + y": one array is on cpu' in done.stderr


def test_more_elements_than_32_bits_count():
    need_gpu("4 GiB of elements")
    length = 2**32 + 5
    x = cu.map("i >> 31", out=cu.empty(length, "uint8"))
    assert x[-6:].tolist() == [1, 2, 2, 2, 2, 2]
    assert cu.reduce("sum", "x", x=x) == 2**31 + 10
    assert cu.scan("sum", "x", x=x, out=x)[-1] == 10


def test_the_math_constants_need_no_header():
    assert cu.map("M_PI * x", x=cu.array([1.0])).item() == math.pi


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
def test_integers_are_classified_as_floats_are(dtype):
    text = "isfinite(x) && !isnan(x) && !isinf(x) && signbit(x)"
    assert cu.map(text, x=cu.array([-1, 2], dtype)).tolist() == [True, False]


def test_an_operand_without_a_name_is_told_to_have_one():
    with raises(cu.ArgumentError, "too many arguments", "operands by name"):
        cu.map("x", cu.zeros(1))


def test_floor_division_is_not_taken_for_a_comment():
    x = cu.array([7])
    with raises(cu.ArgumentError, "// starts a comment", "Divide with /"):
        cu.map("x // 2", x=x)
    with raises(cu.ArgumentError, "// starts a comment"):
        cu.reduce("a + b // 2", "x", x=x, identity=0)
    assert cu.map("x / two /* whole */", x=x, preamble="const int two = 2; // fine")[0] == 3
