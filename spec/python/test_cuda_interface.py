"""Arrays that have only __cuda_array_interface__, as Numba's and PyCUDA's do."""

import gc
import weakref

import pytest
from support import ROOT, loaded, raises

import cu

SLOW = {"gpu": 40_000_000, "cpu": 1000}  # cycles


class Foreign:
    """Describes memory of cu's own, which cu then sees as another library's."""

    def __init__(self, values, **changes):
        self.memory = cu.array(values, "float32")
        self.facts = {
            "version": 3,
            "shape": self.memory.shape,
            "typestr": "<f4",
            "data": (self.memory.address, False),
        } | changes
        cu.sync()

    @property
    def __cuda_array_interface__(self):
        return self.facts


@pytest.fixture(scope="module")
def kernels():
    return loaded(cu.load(ROOT / "spec/kernels/sharing.cu"))


def test_it_serves_wherever_a_tensor_does(kernels):
    x, y = Foreign([1, 2], strides=(4,)), Foreign([0, 0], strides=None, stream=1)
    kernels.kernel("add")(1, 2, x, y, 10)
    assert cu.array(y).tolist() == cu.from_dlpack(y).tolist() == [11, 12]
    kernels.kernel("copy_pair")(1, 1, {"x": x, "y": y})
    assert cu.reduce("sum", "y", y=y) == 13
    assert cu.array(Foreign([], data=(0, False))).shape == (0,)


def test_the_interface_may_be_an_attribute_of_the_object():
    class Plain:
        pass

    plain, foreign = Plain(), Foreign([[1], [2]])
    plain.__cuda_array_interface__ = foreign.facts
    assert cu.array(plain).tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"typestr": "<i4"}, "needs a float32 array, got int32"),
        ({"typestr": ">f4"}, "byte order"),
        ({"typestr": "|V8"}, "|V8"),
        ({"shape": (2,), "strides": (8,)}, "needs contiguous memory"),
        ({"shape": (2,), "strides": (5,)}, "needs contiguous memory"),
        ({"strides": (4, 4)}, "strides do not match"),
        ({"shape": (-1,)}, "shape that no array can have"),
        ({"shape": (1,) * 33}, "limit is 32"),
        ({"mask": object()}, "mask"),
        ({"data": (0, False)}, "no memory"),
        ({"data": (4096, False)}, "whose address 0x1000 is not"),
        ({"data": None}, "cannot share"),
    ],
)
def test_it_is_checked(kernels, changes, cause):
    with raises(cu.ArgumentError, "argument 1 (x) ", cause):
        kernels.kernel("add")(1, 1, Foreign([1, 2, 3, 4], **changes), cu.zeros(1, "float32"), 0)


def test_read_only_memory_goes_only_to_const_pointers(kernels):
    x = Foreign([1])
    x.facts["data"] = (x.memory.address, True)
    kernels.kernel("add")(1, 1, x, out := [0], 1)
    assert out == [2]
    with raises(cu.ArgumentError, "argument 2 (y)", "read-only"):
        kernels.kernel("add")(1, 1, x, x, 1)


@pytest.mark.parametrize("chosen", [False, True])
def test_it_is_ordered_both_ways_with_the_stream_that_it_names(kernels, chosen):
    slowly, theirs, slow = kernels.kernel("add_slowly"), cu.stream(), SLOW[cu.device().kind]
    x, y = (Foreign([0], stream=theirs.handle) for _ in range(2))
    # Bare addresses keep the library's own work out of cu's sight.
    at_x, at_y = (cu.pointer(each.facts["data"][0]) for each in (x, y))
    slowly.options(stream=theirs)(1, 1, at_x, at_x, 1, 2 * slow)
    (slowly.options(stream=cu.stream()) if chosen else slowly)(1, 1, x, y, 10, slow)
    slowly.options(stream=theirs)(1, 1, at_y, at_y, 100, 0)
    cu.sync()
    assert y.memory.item() == 111


def test_it_is_kept_until_the_work_has_finished(kernels):
    theirs, out = cu.stream(), cu.zeros(1, "float32")
    x = Foreign([1], stream=theirs.handle)
    kernels.kernel("add_slowly")(1, 1, x, out, 1, 10 * SLOW[cu.device().kind])
    watched = weakref.ref(x)
    del x
    assert watched() or theirs.done()
    assert out.item() == 2
    cu.sync()
    gc.collect()
    cu.sync()
    assert not watched()
