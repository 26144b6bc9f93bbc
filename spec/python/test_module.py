"""A module's kernels, template instances and variables, and what kernels may do inside."""

from support import ROOT, raises, run_script

import cu

SOURCE = ROOT / "spec/kernels/module.cu"


def result_of(kernel, start):
    out = [start]
    kernel(1, 1, out)
    return out[0]


def test_kernels_go_by_their_cpp_names():
    module = cu.load(SOURCE)
    assert result_of(module.kernel("physics::step"), 0) == 1
    assert result_of(module.kernel("pick(int *)"), 0) == 2
    assert result_of(module.kernel("pick(float*)"), 0) == 3
    assert result_of(module.kernel("scale<float, 4>"), 1.5) == 6
    assert result_of(module.kernel("scale<long long,2>"), 2**60) == 2**61
    with raises(cu.Error, "pick(int *)", "pick(float *)"):
        module.kernel("pick")
    with raises(cu.Error, "aply", "apply"):
        module.kernel("aply")
    with raises(cu.CompileError, "scale<float>"):
        module.kernel("scale<float>")


def test_one_template_instance_can_be_asked_of_the_source():
    assert result_of(cu.kernel(SOURCE.read_text(), name="scale<int, 3>"), 5) == 15


def test_variables_are_arrays():
    module = cu.load(SOURCE)
    assert module.variable("total").item() == 100
    module.variable("gain").set({"scale": 2, "offset": 30})
    assert result_of(module.kernel("apply"), 4) == 4 * 2 + 30 + 7
    primes = module.variable("primes")
    assert (primes.dtype, primes.tolist()) == ("int16", [[2, 3, 5], [7, 11, 13]])
    with raises(cu.ArgumentError, "read-only"):
        primes.fill(0)
    with raises(cu.Error, "totl", "total"):
        module.variable("totl")


def test_every_instance_sees_the_same_variables():
    module = cu.load(SOURCE)
    add_1 = module.kernel("add<1>")
    assert add_1.registers > 0  # loading it does not yet use the variables
    add_20 = module.kernel("add<20>")
    add_1(1, 1)
    add_20(1, 1)
    assert module.variable("total").item() == 121


def test_a_late_instance_is_refused_only_if_it_needs_the_variables():
    module = cu.load(SOURCE)
    module.kernel("add<1>")(1, 1)
    with raises(cu.Error, "add<2>", "earlier"):
        module.kernel("add<2>")
    assert result_of(module.kernel("scale<int, 2>"), 4) == 8
    module.kernel("add< 1 >")(1, 1)
    assert module.variable("total").item() == 102


def test_kernels_and_variables_outlive_their_closed_module():
    with cu.load(SOURCE) as module:
        add, total = module.kernel("add<5>"), module.variable("total")
    add(1, 1)
    del add
    assert total.item() == 105


def test_a_kernel_runs_where_its_arrays_are():
    step = cu.load(SOURCE).kernel("physics::step")
    with cu.device("cpu"):
        out = cu.zeros(1, "int32")
    step(1, 1, out)
    assert (out.device.kind, out.item()) == ("cpu", 1)


def test_malloc_draws_on_a_settable_heap():
    done = run_script("""
        cu.device().set_limit("heap", 64 << 20)
        can_have = cu.kernel('''__global__ void can_have(size_t size, bool *out) {
          char *volatile memory = (char *)malloc(size);
          *out = memory;
          free(memory);
        }''')
        out = [False]
        for size in 32 << 20, 32 << 20, 256 << 20:
            can_have(1, 1, size, out)
            print(out[0])
    """)
    assert done.stdout.split() == ["True", "True", "False"], done.stderr
    with raises(cu.ArgumentError, "hep", "heap"):
        cu.device().set_limit("hep", 1)


def test_kernels_launch_kernels_in_both_ways():
    module, out = cu.load(ROOT / "spec/kernels/children.cu"), [0] * 4
    module.kernel("by_chevrons")(1, 1, out)
    assert out == [10, 11, 12, 13]
    module.kernel("by_buffer")(1, 1, out)
    assert out == [17, 19, 21, 23]
    module.kernel("with_tail")(1, 1, out)
    assert out == [17 + 19 + 21 + 23 + 6, 20, 23, 26]


def test_an_instance_does_not_need_the_variables_of_its_neighbours():
    module = cu.compile("""
        __device__ int total;
        template <int N> __global__ void put(int *out) { *out = N; }
        namespace last { __global__ void count() { total++; } }""")
    module.kernel("last::count")(1, 1)
    assert result_of(module.kernel("put<7>"), 0) == 7
    with raises(cu.ArgumentError, '"put"', "template is named with its arguments"):
        module.kernel("put")


def test_another_spelling_of_an_instance_is_not_late():
    module = cu.load(SOURCE)
    module.kernel("add<2>")(1, 1)
    module.kernel("add<1 + 1>")(1, 1)
    assert module.variable("total").item() == 104


EDITED = """#include "parts/n.h"
    struct Row { int items[N]; };
    __global__ void plain(int *out) { *out = N; }
    template <class T> __global__ void put(T *out) { *out = N; }"""


def version(module):
    out = [0]
    module.kernel("put<int>")(1, 1, out)
    assert cu.empty(1, module.type("Row")).nbytes == 4 * out[0]
    return out[0]


def test_a_module_keeps_the_headers_that_it_first_read(tmp_path):
    def build(**options):
        return cu.compile(EDITED, include_dirs=[tmp_path / "first", tmp_path], **options)

    (tmp_path / "first").mkdir()
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/n.h").write_text("#define N 1")
    compiled, cached, for_another_device = build(), build(), build(arch="sm_75")
    (tmp_path / "parts/n.h").write_text("#define N 2")
    assert (version(build()), version(compiled)) == (2, 1)
    (tmp_path / "parts").rename(tmp_path / "first/parts")
    assert (version(build()), version(cached)) == (2, 1)
    for_another_device.kernel("plain")(1, 1, out := [0])
    assert out == [1]


def test_headers_that_could_not_be_kept_must_not_change(tmp_path):
    (tmp_path / "n.h").write_text("#define N 1")
    source = EDITED.replace('#include "parts/n.h"', "#if __has_include(H)\n#include H\n#endif")
    module = cu.compile(source, include_dirs=[tmp_path], defines={"H": "<n.h>"})
    (tmp_path / "results.txt").write_text("no header")
    assert version(module) == 1
    (tmp_path / "n.h").write_text("#define N 22")
    with raises(cu.Error, "have changed since it was made", "__has_include"):
        module.kernel("put<float>")


def test_an_expression_sees_an_edit_to_its_preambles_header(tmp_path):
    for n in 1, 2:
        (tmp_path / "n.h").write_text(f"#define N {n}")
        assert cu.map("x + N", x=cu.zeros(1), preamble=f'#include "{tmp_path}/n.h"')[0] == n
