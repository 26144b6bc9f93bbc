-- A module's kernels, template instances and variables, and what kernels may do inside.
local cu = require "cu"
local support = require "support"
local raises = support.raises
support.check_leaks(before_each, after_each)

local SOURCE = "spec/kernels/module.cu"

local function result_of(kernel, start)
  local out = { start }
  kernel(1, 1, out)
  return out[1]
end

describe("a module", function()
  it("gives kernels by their C++ names", function()
    local module = cu.load(SOURCE)
    assert.equal(1, result_of(module:kernel("physics::step"), 0))
    assert.equal(2, result_of(module:kernel("pick(int *)"), 0))
    assert.equal(3, result_of(module:kernel("pick(float*)"), 0))
    assert.equal(6, result_of(module:kernel("scale<float, 4>"), 1.5))
    assert.equal(1 << 61, result_of(module:kernel("scale<long long,2>"), 1 << 60))
    raises(function() module:kernel("pick") end, "pick(int *)", "pick(float *)")
    raises(function() module:kernel("aply") end, "aply", "apply")
    raises(function() module:kernel("scale<float>") end, "compile error", "scale<float>")
    assert.equal(15, result_of(cu.kernel(support.read_file(SOURCE), { name = "scale<int, 3>" }), 5))
  end)

  it("gives variables as arrays", function()
    local module = cu.load(SOURCE)
    assert.equal(100, module:variable("total"):item())
    module:variable("gain"):set({ scale = 2, offset = 30 })
    assert.equal(4 * 2 + 30 + 7, result_of(module:kernel("apply"), 4))
    local primes = module:variable("primes")
    assert.same({ "int16", { { 2, 3, 5 }, { 7, 11, 13 } } }, { primes.dtype, primes:totable() })
    raises(function() primes:fill(0) end, "read-only")
    raises(function() module:variable("totl") end, "totl", "total")
  end)

  it("shows every instance the same variables", function()
    local module = cu.load(SOURCE)
    local add_1 = module:kernel("add<1>")
    assert.is_true(add_1.registers > 0) -- loading it does not yet use the variables
    local add_20 = module:kernel("add<20>")
    add_1(1, 1)
    add_20(1, 1)
    assert.equal(121, module:variable("total"):item())
  end)

  it("refuses a late instance only if it needs the variables", function()
    local module = cu.load(SOURCE)
    module:kernel("add<1>")(1, 1)
    raises(function() module:kernel("add<2>") end, "add<2>", "earlier")
    assert.equal(8, result_of(module:kernel("scale<int, 2>"), 4))
    module:kernel("add< 1 >")(1, 1)
    assert.equal(102, module:variable("total"):item())
  end)

  it("is outlived by its kernels and variables", function()
    local module = cu.load(SOURCE)
    local add, total = module:kernel("add<5>"), module:variable("total")
    module:close()
    add(1, 1)
    assert.equal(105, total:item())
  end)
end)

describe("a kernel", function()
  it("runs where its arrays are", function()
    local step = cu.load(SOURCE):kernel("physics::step")
    local out = cu.zeros(1, "int32"):to(cu.device("cpu"))
    step(1, 1, out)
    assert.same({ "cpu", 1 }, { out.device.kind, out:item() })
  end)

  it("can malloc from a settable heap", function()
    local done = support.run_script [[
      cu.device():set_limit("heap", 64 << 20)
      local can_have = cu.kernel [=[__global__ void can_have(size_t size, bool *out) {
        char *volatile memory = (char *)malloc(size);
        *out = memory;
        free(memory);
      }]=]
      local out = {false}
      for _, size in ipairs {32 << 20, 32 << 20, 256 << 20} do
        can_have(1, 1, size, out)
        print(out[1])
      end]]
    assert.equal("true\ntrue\nfalse\n", done.stdout, done.stderr)
    raises(function() cu.device():set_limit("hep", 1) end, "hep", "heap")
  end)

  it("can launch kernels in both ways", function()
    local module, out = cu.load("spec/kernels/children.cu"), { 0, 0, 0, 0 }
    module:kernel("by_chevrons")(1, 1, out)
    assert.same({ 10, 11, 12, 13 }, out)
    module:kernel("by_buffer")(1, 1, out)
    assert.same({ 17, 19, 21, 23 }, out)
    module:kernel("with_tail")(1, 1, out)
    assert.same({ 17 + 19 + 21 + 23 + 6, 20, 23, 26 }, out)
  end)
end)

describe("a header that is edited in mid-run", function()
  local EDITED = [[#include "parts/n.h"
    struct Row { int items[N]; };
    template <class T> __global__ void put(T *out) { *out = N; }]]

  local function version(module)
    local out = { 0 }
    module:kernel("put<int>")(1, 1, out)
    assert.equal(out[1], cu.empty(1, module:type "Row").nbytes // 4)
    return out[1]
  end

  it("is kept as it was by modules that have read it, cached or not", function()
    local folder = support.temporary_folder()
    local options = { include_dirs = { folder .. "/first", folder } }
    assert(os.execute(("mkdir '%s/first' '%s/parts'"):format(folder, folder)))
    support.write_file(folder .. "/parts/n.h", "#define N 1")
    local compiled, cached = cu.compile(EDITED, options), cu.compile(EDITED, options)
    support.write_file(folder .. "/parts/n.h", "#define N 2")
    local later = cu.compile(EDITED, options)
    assert.same({ 2, 1 }, { version(later), version(compiled) })
    assert(os.execute(("mv '%s/parts' '%s/first'"):format(folder, folder)))
    assert.same({ 2, 1 }, { version(cu.compile(EDITED, options)), version(cached) })
  end)

  it("is seen by the next cu.map", function()
    local path = support.temporary_folder() .. "/n.h"
    for n = 1, 2 do
      support.write_file(path, "#define N " .. n)
      local options = { x = cu.zeros(1, "int32"), preamble = ('#include "%s"'):format(path) }
      assert.equal(n, cu.map("x + N", options)[1])
    end
  end)
end)
