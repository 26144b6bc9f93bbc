import numpy as np
import pytest
from support import need_cpu_device

import cu

NUMPY_DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]


@pytest.mark.parametrize("memory", ["device", "pinned", "managed"])
@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_every_dtype_goes_there_and_back(dtype, memory):
    expected = (np.arange(6).reshape(2, 3) * 7 % 5).astype(dtype)
    for a in (cu.array(expected, memory=memory), cu.array(expected.tolist(), dtype, memory=memory)):
        assert (a.dtype, a.shape, a.size, len(a), a.memory) == (dtype, (2, 3), 6, 2, memory)
        assert a.nbytes == expected.nbytes
        assert a.tolist() == expected.tolist()
        assert a.tobytes() == expected.tobytes()
        np.testing.assert_array_equal(a.numpy(), expected, strict=True)
        np.testing.assert_array_equal(np.asarray(a), expected, strict=True)


@pytest.mark.parametrize("length", [127, 128, 129, 1000, 600_001])
def test_a_long_list_of_mixed_integers_and_floats_goes_there_and_back(length):
    numbers = [float(i) if i % 3 == 0 else -i for i in range(length)]
    for dtype, kind in (("int32", int), ("float64", float)):
        returned = cu.array(numbers, dtype).tolist()
        assert returned == numbers
        assert set(map(type, returned)) == {kind}
    numbers[-1] = 0.5
    with pytest.raises(cu.ArgumentError, match=rf"element \[{length - 1}\] needs an integer"):
        cu.array(numbers, "int32")


@pytest.mark.parametrize(
    "data",
    [
        [],
        [[], []],
        7,
        [True, False],
        [True, 2],
        [1] * 300 + [2.5],
        [[1, 2], (3, 4j)],
        [2**63],
        [np.float32(1), np.float32(2)],
        [np.float32(1), 0.1],
        np.int16(3),
        [np.arange(2, dtype="uint8")] * 3,
        [np.arange(2), [0.5, 1]],
    ],
)
def test_without_a_dtype_numpys_rule_holds(data):
    np.testing.assert_array_equal(cu.array(data).numpy(), np.array(data), strict=True)


def test_new_arrays():
    assert cu.zeros((2, 1), np.int8).tolist() == [[0], [0]]
    assert cu.empty(2.0).dtype == "float64"
    assert cu.full(2, (1, 2, 3), "int3").tolist() == [(1, 2, 3)] * 2
    assert cu.full((), 1.5).item() == 1.5
    assert cu.frombytes(b"\1\0\2\0", np.dtype("uint16")).tolist() == [1, 2]


def test_wide_integers_are_exact():
    assert cu.array([2**64 - 1], "uint64")[0] == 2**64 - 1
    assert cu.array([-(2**127), 2**100 + 1], "int128").tolist() == [-(2**127), 2**100 + 1]
    assert cu.array([2**80 + 2**56 + 1], "float32")[0] == 2**80 + 2**57
    assert cu.array([10**100], "float64")[0] == 1e100


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_floats_round_as_in_numpy(dtype):
    random = np.random.default_rng(1)
    numbers = random.normal(size=2000) * 10.0 ** random.integers(-9, 4, size=2000)
    assert cu.array(numbers, dtype).tobytes() == numbers.astype(dtype).tobytes()
    assert cu.array(numbers.tolist(), dtype).tobytes() == numbers.astype(dtype).tobytes()


def test_floats_that_numpy_lacks_widen_exactly():
    for dtype, third in [("bfloat16", 0.333984375), ("float8_e4m3fn", 0.34375)]:
        result = cu.array([1 / 3, -2], dtype).numpy()
        np.testing.assert_array_equal(result, np.float32([third, -2]), strict=True)


@pytest.mark.parametrize("convert", [list, np.array, cu.array])
def test_conversion_names_the_element_that_it_refuses(convert):
    with pytest.raises(cu.ArgumentError, match=r"element \[1\]\[0\] needs an integer.*got 2.5"):
        cu.array(convert([[1, 2], [2.5, 4]]), "int32")
    with pytest.raises(cu.ArgumentError, match=r"element \[1\] needs an integer from 0 .*got -1"):
        cu.array(convert([1, -1]), "uint64")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([[1, 2], [3]], "ragged"),
        ([[1], 2], "ragged"),
        ([1, [2]], "ragged"),
        ([np.zeros(2), np.zeros(3)], "needs shape"),
        (["1"], "needs a number"),
        ([None], "got None"),
        (None, "None"),
        ({"a": 1}, "dict"),
        (np.array([object()]), "Python objects"),
        (np.array(["text"]), "Unicode"),
    ],
)
def test_bad_data_is_refused(data, cause):
    for dtype in (None, "float32"):
        with pytest.raises(cu.ArgumentError, match=cause):
            cu.array(data, dtype)


def test_endless_data_is_refused_quickly():
    loop = []
    loop += [loop, loop]
    with pytest.raises(cu.ArgumentError, match="contains itself"):
        cu.array(loop)
    with pytest.raises(cu.ArgumentError, match="overflows"):
        cu.array([[[[[0] * 10**4] * 10**4] * 10**4] * 10**4] * 10**4)
    with pytest.raises(cu.ArgumentError, match="empty rows"):
        cu.array([[[[]] * 10**4] * 10**4] * 10**4)


def test_a_list_that_shrinks_while_it_is_read_is_refused():
    class Shrinks:
        def __index__(self):
            data.clear()
            return 1

    data = [0] * 200 + [Shrinks()] + [0] * 200
    with pytest.raises(cu.Error):
        cu.array(data, "int32")


def test_indices_and_slices_match_numpy():
    expected = np.arange(12).reshape(4, 3)
    a = cu.array(expected)
    assert (a[1, 2], a[-1][-3], a[np.int8(1)].tolist()) == (5, 9, [3, 4, 5])
    assert [row.tolist() for row in a] == expected.tolist()
    bounds = [None, -(10**30), *range(-5, 6), 10**30]
    for first in bounds:
        for last in bounds:
            assert a[first:last].tolist() == expected[first:last].tolist()


@pytest.mark.parametrize("index", [4, -5, 2**70, (0, 3), (0, 0, 0), 0.5])
def test_bad_indices_are_index_errors(index):
    a = cu.zeros((4, 3))
    with pytest.raises(IndexError):
        a[index]
    with pytest.raises(IndexError):
        a[index] = 1


def test_a_step_is_refused():
    with pytest.raises(cu.ArgumentError, match="step of 1"):
        cu.zeros(4)[::2]


def test_assignment_matches_numpy():
    a, expected = cu.zeros((4, 2), "int32"), np.zeros((4, 2), "int32")
    for index, value in [(0, 1), ((1, -1), 2), (2, [3, 4]), (slice(2, 4), np.eye(2))]:
        a[index] = expected[index] = value
        assert a.tolist() == expected.tolist()
    a[1:] = a[:3]
    assert a[1:].tolist() == expected[:3].tolist()


def test_a_refused_write_changes_nothing():
    a = cu.array([1, 2], "int8")
    for data, cause in [([3, 300], "got 300"), ([3], "shape"), (3, "shape")]:
        with pytest.raises(cu.ArgumentError, match=cause):
            a.set(data)
    for write in (lambda: a.readonly().fill(0), lambda: a.readonly()[:1].set([0])):
        with pytest.raises(cu.ArgumentError, match="read-only"):
            write()
    assert a.tolist() == [1, 2]


def test_views_share_memory_and_outlive_their_parent():
    with cu.array(np.arange(8), "float32") as a:
        matrix, vectors, copy = a.reshape((2, -1)), a.view("float4"), a.copy()
    matrix[1, 0] = 9
    assert vectors[1] == (9, 5, 6, 7)
    assert vectors.numpy().tolist() == matrix.tolist()
    assert copy[4] == 4
    with pytest.raises(cu.Error, match="closed"):
        a.tolist()


def test_impossible_views_are_refused():
    a = cu.zeros(6, "float32")
    with pytest.raises(cu.ArgumentError, match="cannot reshape 6"):
        a.reshape((4, -1))
    with pytest.raises(cu.ArgumentError, match="not a multiple of 16"):
        a.view("float4")
    with pytest.raises(cu.ArgumentError, match="not aligned to 16"):
        a[1:5].view("float4")


def test_empty_arrays_do_nothing():
    a = cu.zeros((0, 3), "float32")
    a.fill(1)
    a.set(np.zeros((0, 3)))
    assert (a.tolist(), a.tobytes(), a.copy().numpy().shape) == ([], b"", (0, 3))


def test_sizes_are_64_bit():
    try:
        a = cu.empty(2**32 + 8, "uint8")
    except cu.OutOfMemory:
        pytest.skip("the device has no room for 4 GiB")
    a[:8] = 1
    a[2**32 :] = 2
    assert (len(a), a[7], a[-1], a.view("uint64").size) == (2**32 + 8, 1, 2, 2**29 + 1)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [(-1, "negative"), ((2**40, 2**40), "overflows"), (2.5, "integer"), ((1,) * 33, "32")],
)
def test_bad_shapes_are_refused(shape, cause):
    with pytest.raises(cu.ArgumentError, match=cause):
        cu.empty(shape, "float32")


def test_wrap_sees_the_same_memory_and_holds_its_owner():
    a = cu.array([1, 2, 3], "int32")
    tail = cu.wrap(a.address + 4, 2, "int32", owner=a)
    del a
    assert tail.tolist() == [2, 3]
    with pytest.raises(cu.ArgumentError, match="is not in memory"):
        cu.wrap(4096, 2, "int32")


def test_printing_raises_a_fault_instead_of_hiding_it():
    need_cpu_device("a fault would end the use of a GPU")
    a = cu.zeros(1, "int32")
    cu.kernel("__global__ void stop(int *x) { __trap(); }")(1, 1, a)
    with pytest.raises(cu.DeviceFault):
        repr(a)


def test_printing_shows_contents_and_facts():
    assert "[[0.1, 2]], float32, shape (1, 2)" in repr(cu.array([[0.1, 2]], "float32"))
    assert len(repr(cu.zeros((2,) * 16, "int8"))) < 1000


def test_bytes_gives_the_memory_and_not_one_byte_an_element():
    assert bytes(cu.array([1, 2], "int16")) == b"\x01\x00\x02\x00"
