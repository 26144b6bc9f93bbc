-- Every row of the argument table, apart from structs.
local cu = require "cu"
local support = require "support"
local raises = support.raises
support.check_leaks(before_each, after_each)

local module = cu.load("spec/kernels/arguments.cu")
for _, name in ipairs(module.kernels) do
  assert(module:kernel(name).max_threads > 0) -- loaded now, so that no test seems to leak it
end

local function launch(name, ...)
  module:kernel(name)(1, 1, ...)
end

local function echo(dtype, value)
  local out = cu.empty(1, dtype)
  launch("echo_" .. dtype, value, out)
  return support.plain(out:item())
end

local function refuses(dtype, value)
  raises(function() echo(dtype, value) end, "echo_" .. dtype .. "(", "argument 1 (value) needs")
end

describe("a scalar argument", function()
  it("is an exact integer up to the type's limits", function()
    for _, bits in ipairs { 8, 16, 32 } do
      local half = 1 << bits - 1
      for dtype, least in pairs { ["int" .. bits] = -half, ["uint" .. bits] = 0 } do
        local most = least + 2 * half - 1
        for _, value in ipairs { least, most, 2 ^ 6 } do assert.equal(value, echo(dtype, value)) end
        for _, value in ipairs { least - 1, most + 1, 2.5, "3", 0 / 0, math.huge, { 1 } } do
          refuses(dtype, value)
        end
        refuses(dtype, nil)
      end
    end
  end)

  it("keeps all 64 bits", function()
    for _, value in ipairs { (1 << 53) + 1, math.mininteger, math.maxinteger, -1 } do
      assert.equal(value, echo("int64", value))
      assert.equal(value, echo("uint64", value))
    end
    refuses("int64", 2 ^ 63)
    refuses("uint64", -1.0)
  end)

  it("is a float rounded to nearest", function()
    assert.equal(2.0, echo("float32", 2))
    assert.equal((string.unpack("f", string.pack("f", 0.1))), echo("float32", 0.1))
    assert.equal(0.1, echo("float64", 0.1))
    assert.equal(2048, echo("float16", 2049))
    assert.equal(1 + 4 / 256, echo("bfloat16", 1 + 3 / 256))
    for _, value in ipairs { "2.0", {}, cu.zeros(1, "float32") } do refuses("float32", value) end
  end)

  it("may be a boolean, a complex number or raw bytes", function()
    assert.is_true(echo("bool", true))
    assert.same({ 1.5, -2 }, echo("complex64", { 1.5, -2 }))
    assert.equal(1.25, echo("float32", cu.raw(string.pack("f", 1.25))))
    raises(function() echo("float32", cu.raw("abc")) end, "4", "3")
  end)

  it("names or numbers an enumerator", function()
    local out = { 0 }
    for value, number in pairs { green = 5, blue = -2, [5] = 5 } do
      launch("colour", value, out)
      assert.equal(number, out[1])
    end
    raises(function() launch("colour", "purple", out) end, "purple", "green")
  end)

  it("fills a vector from a sequence of its length", function()
    assert.same({ 1, 2.5, 3, 4 }, echo("float4", { 1, 2.5, 3, 4 }))
    assert.same({ -1, 2 }, echo("int2", { -1, 2 }))
    assert.same({ 4, 5, 6 }, echo("dim3", { 4, 5, 6 }))
    refuses("float4", { 1, 2, 3 })
    refuses("float4", 1)
  end)
end)

describe("a pointer argument", function()
  it("is refused with the signature, at the caller's line, and nothing is launched", function()
    local saxpy, x, y = module:kernel("saxpy"), cu.full(3, 1, "float32"), cu.zeros(3, "float32")
    local line = debug.getinfo(1, "l").currentline + 1
    local _, message = pcall(function() saxpy(1, 32, 2, cu.zeros(3, "float64"), y, 3) end)
    assert.equal(
      ("spec/arguments_spec.lua:%d: cu: argument error: "):format(line)
        .. "saxpy(float a, const float *x, float *y, int n): "
        .. "argument 2 (x) needs a float32 array, got float64",
      message)
    raises(function() saxpy(1, 32, 2, x, y) end, "saxpy(float a", "4 arguments")
    raises(function() saxpy(1, 32, 2, x, y, 3, 3) end, "4 arguments")
    raises(function() saxpy(1, 32, 2, x, y, 2 ^ 31) end, "argument 4 (n)", "2147483648")
    assert.same({ 0, 0, 0 }, y:totable())
  end)

  it("is an array, cu.pointer or cu.null, but no bare number and no nil", function()
    local x, out = cu.zeros(8, "float32"), cu.empty(1, "uint64")
    local addresses = { [x:sub(3, 8)] = x.address + 8, [cu.null] = 0, [cu.pointer(64)] = 64 }
    for value, address in pairs(addresses) do
      launch("address", value, out)
      assert.equal(address, out:item())
    end
    raises(function() launch("address", x.address, out) end, "argument 1 (p)", "cu.pointer")
    raises(function() launch("address", nil, out) end, "argument 1 (p)", "cu.null")
    raises(function() launch("address", { 1, 2 }, out) end, "argument 1 (p)", "cu.array")
  end)

  it("may be read-only only if it is const", function()
    local x, y = cu.full(1, 3, "float32"), cu.zeros(1, "float32")
    launch("saxpy", 2, x:readonly(), y, 1)
    assert.equal(6, y:item())
    raises(function() launch("saxpy", 2, x, y:readonly(), 1) end, "argument 3 (y)", "read-only")
  end)

  it("to a vector takes aligned scalars", function()
    local x, out = cu.array({ 1, 2, 3, 4, 5, 6, 7, 8 }, "float32"), { 0 }
    launch("first_w", x:sub(5, 8), out)
    assert.equal(8, out[1])
    raises(function() launch("first_w", x:sub(2, 5), out) end, "argument 1 (v)", "align")
  end)

  it("may be a string, or a sequence of arrays", function()
    local out, rows = { 0 }, {}
    launch("length", "héllo", out)
    assert.equal(6, out[1])
    for i = 1, 200 do rows[i] = cu.zeros(2, "float32") end
    module:kernel("mark_rows")(1, #rows, rows)
    for i, row in ipairs(rows) do assert.equal(i, row[1]) end
    raises(function() launch("mark_rows", { cu.zeros(2, "int32") }) end, "(rows)", "int32")
  end)
end)

describe("a table for a pointer", function()
  it("is copied in and back", function()
    local nested = { { 0, 0 }, { 0, 0 } }
    module:kernel("saxpy")(1, 32, 2, { 0, 1, 2, 3 }, nested, 4)
    assert.same({ { 0, 2 }, { 4, 6 } }, nested)
    launch("saxpy", 2, {}, {}, 0)
  end)

  it("keeps the precision of elements that the kernel leaves", function()
    local data = { 0.1, 0.2, (1 << 40) + 1 }
    launch("set_second", data)
    assert.same({ 0.1, 7, (1 << 40) + 1 }, data)
  end)

  it("is one buffer when it is passed twice", function()
    local data = { 1 }
    launch("chain", data, data)
    assert.same({ 20 }, data)
  end)

  it("is refused if it cannot come back right", function()
    local data, row = { 1 }, { 1 }
    for _, bad in ipairs { { 1, "2" }, { [0] = 1, 2 }, { row, row }, { { 1 }, { 1, 2 } } } do
      raises(function() launch("chain", data, bad) end, "argument 2 (b)")
    end
    assert.same({ 1 }, data)
  end)
end)

it("takes a parameter of 32,000 bytes with its own alignment", function()
  local items, out = {}, { 0 }
  for i = 1, 8000 do items[i] = i - 1 end
  launch("ends", 100, { items = items }, out)
  assert.equal(100 + 1 + 7999, out[1])
end)
