import gc
from collections import namedtuple
from dataclasses import dataclass, make_dataclass

import numpy as np
import pytest
from support import ROOT, raises

import cu

PARTICLE = np.dtype([("position", "f4", 3), ("mass", "f8"), ("id", "i2")], align=True)
FLAGS = {"low": 7, "middle": -64, "on": True, "colour": "BLUE", "high": 2**40 - 1, "after": 9}


def load_module():
    return cu.load(ROOT / "spec" / "structs.cu")


def particle(mass):
    return {"position": (1, 2, 3), "mass": mass, "id": -4}


def scene(**changes):
    return {
        "name": "ab",
        "particles": [particle(1), [np.arange(3), 0.1, 0]],
        "grid": np.array([[1, 2], [3, 4]]),
        "colour": "GREEN",
        "visible": True,
    } | changes


def results(module, name, count, *arguments):
    out = [0] * count
    module.kernel(name)(1, 1, *arguments, out)
    return out


def test_a_struct_arrives_by_name_in_order_or_as_an_element():
    module = load_module()
    stored = cu.array([scene()], module.type("Scene"))
    for value in (scene(), list(scene(name=b"ab").values()), stored[0], stored.numpy()[0]):
        assert results(module, "read_scene", 7, value) == [ord("b"), 2, 0.1, -4, 3, 5, 1]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"name": ""}, "missing field particles"),
        (scene(color=1), 'unknown field.*"color"'),
        (scene(name="seven.."), "field name needs a string of at most 6 bytes"),
        (scene(colour="PINK"), r"Colour \(RED, GREEN, BLUE\)"),
        (scene(particles=[particle(1), particle("x")]), "particles item 1 field mass needs"),
        (scene(grid=[1, 2, 3, 4]), "field grid needs a sequence of 2"),
        ([1, 2], "fields of Scene"),
    ],
)
def test_a_refusal_names_the_field(value, cause):
    module = load_module()
    with pytest.raises(cu.ArgumentError, match=cause):
        results(module, "read_scene", 7, value)


def test_bit_fields():
    module = load_module()
    assert results(module, "read_flags", 6, FLAGS) == [7, -64, 1, 6, 2**40 - 1, 9]
    stored = cu.array([FLAGS], module.type("Flags"))
    assert dict(cu.array(stored.numpy().copy(), stored.dtype)[0]) == FLAGS | {"colour": 6}
    with pytest.raises(cu.ArgumentError, match="field low needs an integer from 0 to 7"):
        results(module, "read_flags", 6, FLAGS | {"low": 8})


def test_a_union_takes_one_member():
    module = load_module()
    tagged = {"tag": 0, "real": 2}
    assert results(module, "read_unions", 2, {"real": 1}, tagged) == [0x3F800000, 0x40000000]
    assert cu.array([tagged], module.type("Tagged"))[0].whole == 0x40000000
    for word in ({}, {"real": 1, "bits": 1}):
        with pytest.raises(cu.ArgumentError, match="exactly one member"):
            results(module, "read_unions", 2, word, tagged)


def test_an_element_is_a_read_only_record():
    module = load_module()
    a = cu.full(2, scene(), module.type("Scene"))
    a[1] = scene(name="filled")
    assert (a[0].name, a[1].name, a[1].particles[0].position) == ("ab", "filled", (1, 2, 3))
    with pytest.raises((AttributeError, TypeError)):
        a[0].visible = False


def test_structured_arrays_of_the_same_layout_serve():
    module = load_module()
    host = np.array([((1, 2, 3), 4, 5)] * 2, PARTICLE)
    dtype = module.type("Particle")
    foreign = host.astype(PARTICLE.newbyteorder(">"))[::-1]
    for particles in (cu.array(host), cu.array(host, dtype), cu.array(foreign, dtype), host):
        module.kernel("weigh")(1, 1, particles)
        assert np.asarray(particles).dtype == PARTICLE
        assert np.asarray(particles)["mass"].tolist() == [8, 4]


@pytest.mark.parametrize(
    "dtype",
    [
        np.dtype([("position", "f4", 3), ("mass", "f8"), ("id", "i2")]),
        np.dtype([("position", "f4", 3), ("mass", "i8"), ("id", "i2")], align=True),
        np.dtype([("position", "f4", 3), ("id", "f8"), ("mass", "i2")], align=True),
    ],
)
def test_another_layout_is_refused_with_both(dtype):
    module = load_module()
    host = np.zeros(1, dtype)
    for particles in (host, cu.array(host)):
        with pytest.raises(cu.ArgumentError, match=r"float64 mass at 16.*got struct \{"):
            module.kernel("weigh")(1, 1, particles)


def test_a_list_of_structs_is_updated_in_place():
    module = load_module()
    first = particle(1)
    particles = [first, [(0, 0, 0), 2, 0], particle(0.1)]
    module.kernel("weigh")(1, 2, particles)
    assert particles == [particle(2), [(0, 0, 0), 4, 0], particle(0.1)]
    assert particles[0] is first
    module.kernel("weigh")(1, 1, first)
    assert first == particle(4)
    with pytest.raises(cu.ArgumentError, match="two places"):
        module.kernel("weigh")(1, 2, [first, first])


@pytest.mark.parametrize("way", ["array", "full", "index", "copy", "set"])
def test_a_container_holds_the_arrays_that_it_points_at(way):
    module = load_module()
    dtype, span = module.type("Span"), {"values": cu.array([1, 2, 3], "float32"), "count": 3}
    spans = cu.array([span], dtype) if way in ("array", "copy") else cu.empty(1, dtype)
    if way == "full":
        spans = cu.full(1, span, dtype)
    elif way == "index":
        spans[0] = span
    elif way == "copy":
        spans = spans.copy()
    elif way == "set":
        spans.set(cu.array([span], dtype))
    span["values"].close()
    gc.collect()
    cu.sync()
    others = [cu.full(3, 100, "float32") for _ in range(4)]
    assert results(module, "sum_spans", 1, spans) == [6]
    assert others[0][0] == 100


def test_a_list_may_point_into_itself():
    module = load_module()
    nodes = cu.zeros(2, module.type("Node"))
    nodes.set([{"next": nodes[1:], "value": 1}, {"next": None, "value": 2}])
    assert results(module, "sum_list", 1, {"next": nodes, "value": 4}) == [7]
    assert results(module, "sum_list", 1, nodes[0]) == [3]


def test_a_pointer_field_checks_its_array():
    module = load_module()
    for values, cause in [(cu.zeros(1), "float32 array, got float64"), (4096, "got 4096")]:
        with pytest.raises(cu.ArgumentError, match=f"field values needs.*{cause}"):
            cu.array([{"values": values, "count": 1}], module.type("Span"))


def test_a_namedtuple_never_puts_a_value_in_another_field():
    pair = cu.compile("struct Pair { int low, high; };").type("Pair")
    swapped, unrelated = namedtuple("Swapped", "high low"), namedtuple("Unrelated", "a b")
    stored = cu.array([swapped(high=2, low=1), unrelated(1, 2)], pair)
    assert stored.tolist() == [{"low": 1, "high": 2}] * 2
    with pytest.raises(cu.ArgumentError, match=r'unknown field.*"other"'):
        stored.fill(namedtuple("Mixed", "high other")(2, 1))


@pytest.mark.parametrize(
    ("name", "words"), [("Word", [-5, 0x7F800001]), ("Lossy", [0x7F801202, 0x3F80FF00])]
)
def test_a_union_that_was_read_is_taken_back_bit_for_bit(name, words):
    read = cu.array(words, "int32").view(load_module().type(name))
    assert cu.array([read[0], dict(read[1])], read.dtype).view("int32").tolist() == words


def test_no_part_of_an_element_can_be_changed():
    record = cu.zeros(1, load_module().type("Scene"))[0]
    for part in record.grid, record.grid[1], record.particles[0].position, cu.zeros(1, "int2")[0]:
        with raises(TypeError, "does not support item assignment"):
            part[0] = 1
    with raises(cu.ArgumentError, "read-only"):
        record.particles[0].mass = 1


@dataclass
class Body:
    mass: float
    id: int = -4
    position: tuple = (1, 2, 3)


def test_lists_of_dataclasses_and_namedtuples_make_struct_arrays():
    dtype = load_module().type("Particle")
    in_order, shuffled = namedtuple("A", "position mass id"), namedtuple("B", "mass id position")
    for make in Body, lambda m: in_order((1, 2, 3), m, -4), lambda m: shuffled(m, -4, (1, 2, 3)):
        for count in 1, 2, 3:
            assert cu.array([make(5)] * count, dtype).tolist() == [particle(5)] * count
        assert cu.array([[make(5)]], dtype).shape == (1, 1)
    with raises(cu.ArgumentError, "element [0]", "missing field position"):
        cu.array([make_dataclass("Light", ["mass"])(1)], dtype)


def test_a_dataclass_is_updated_in_place_unless_it_is_frozen():
    weigh, bodies = load_module().kernel("weigh"), [Body(1), Body(2)]
    weigh(1, 2, list(bodies))
    weigh(1, 1, bodies[0])
    assert bodies == [Body(4), Body(4)]
    with raises(cu.ArgumentError, "written back", "got a Fixed"):
        weigh(1, 1, make_dataclass("Fixed", particle(1), frozen=True)(**particle(1)))


def test_a_pointer_that_was_read_keeps_its_array_wherever_it_goes():
    module = load_module()
    records = cu.array([(cu.array([1, 2, 3], "float32"), 3)], module.type("Span")).tolist()
    cu.sync()
    spans = cu.array(records, module.type("Span"))
    del records
    cu.sync()
    other = cu.full(3, 100, "float32")
    assert (results(module, "sum_spans", 1, spans), other[0]) == ([6], 100)


def test_a_copy_of_a_list_that_points_into_itself_keeps_the_original():
    module = load_module()
    with cu.zeros(2, module.type("Node")) as nodes:
        nodes.set([(nodes[1:], 1), (None, 2)])
        copy = nodes.copy()
    cu.sync()
    copy[1] = (None, 50)
    other = cu.full(2, (None, 100), copy.dtype)
    assert (results(module, "sum_list", 1, (copy, 4)), other[1].value) == ([7], 100)


def test_records_that_move_from_array_to_array_keep_none_of_those():
    dtype = load_module().type("Span")
    spans = cu.full(64, (cu.zeros(3, "float32"), 3), dtype)
    cu.sync()
    before = cu._live_objects()
    for _ in range(20):
        spans = cu.array(spans.tolist(), dtype)
        spans[0] = spans[1]
    cu.sync()
    assert cu._live_objects() <= before
