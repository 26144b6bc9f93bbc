local cu = require "cu"
local support = require "support"
support.check_leaks(before_each, after_each)

local refused = support.refused

describe("a new array", function()
  it("holds its data, in every dtype and kind of memory", function()
    local dtypes = "int8 int16 int32 int64 int128 uint8 uint16 uint32 uint64 uint128 "
      .. "float16 bfloat16 float32 float64 float8_e4m3fn float8_e5m2"
    for dtype in dtypes:gmatch "%S+" do
      for _, memory in ipairs { "device", "pinned", "managed" } do
        local a = cu.array({ { 0, 1, 2 }, { 3, 4, 6 } }, dtype, { memory = memory })
        assert.same({ { 0, 1, 2 }, { 3, 4, 6 } }, a:totable())
        assert.same({ dtype, { 2, 3 }, 6, 2, memory }, { a.dtype, a.shape, a.size, #a, a.memory })
      end
    end
  end)

  it("takes the widest kind in its data", function()
    assert.equal("bool", cu.array({ true }).dtype)
    assert.equal("int64", cu.array({ 1, 2 }).dtype)
    assert.equal("float64", cu.array({ 1, 2.0 }).dtype)
    assert.same({ 0 }, cu.array({}).shape)
  end)

  it("can be zeros, one value or bytes", function()
    assert.same({ { 0 }, { 0 } }, cu.zeros({ 2, 1 }, "int8"):totable())
    assert.equal(2 ^ 10, #cu.empty(2 ^ 10, "int8"))
    assert.same({ { 1, 2, 3 }, { 1, 2, 3 } }, cu.full(2, { 1, 2, 3 }, "int3"):totable())
    assert.equal("\1\0\2\0", cu.frombytes("\1\0\2\0", "uint16"):tobytes())
  end)

  it("gives back a string of any size, which Lua treats as its own", function()
    for _, size in ipairs { 0, 1, 40, 41, (64 << 10) - 1, 64 << 10, (64 << 10) + 1, 5200003 } do
      local bytes = ("0123456789abc"):rep(size // 13 + 1):sub(1, size)
      local array = cu.frombytes(bytes, "uint8")
      local returned = array:tobytes()
      assert.is_true(({ [bytes] = true })[returned] and returned .. "!" == bytes .. "!")
      assert.is_true(returned <= bytes and bytes <= returned) -- these read up to the final NUL
      collectgarbage()
      local before = collectgarbage "count"
      local _ = array:tobytes()
      assert.is_true(size < 1000 or (collectgarbage "count" - before) * 1024 >= size - 1000)
    end
  end)

  it("converts long tables of mixed integers and floats, of any length", function()
    for _, length in ipairs { 127, 128, 129, 1000, 600001 } do
      local numbers = {}
      for i = 1, length do
        numbers[i] = i % 3 == 0 and i + 0.0 or -i
      end
      for dtype, kind in pairs { int32 = "integer", float64 = "float" } do
        local returned, wrong = cu.array(numbers, dtype):totable(), 0
        for i = 1, length do
          local right = returned[i] == numbers[i] and math.type(returned[i]) == kind
          wrong = wrong + (right and 0 or 1)
        end
        assert.same({ length, 0 }, { #returned, wrong })
      end
      numbers[length] = 0.5
      refused(("element [%d] needs an integer"):format(length), cu.array, numbers, "int32")
    end
  end)

  it("keeps the order of integers that Lua holds as they are and those that wrap", function()
    local numbers = { 1, -1, -2, 2, math.mininteger, 3 }
    assert.same(numbers, cu.array(numbers, "uint64"):totable())
  end)

  it("keeps all 64 bits of an integer", function()
    assert.equal((1 << 53) + 1, cu.array({ (1 << 53) + 1 }, "int64")[1])
    assert.equal(("\255"):rep(8), cu.array({ -1 }, "uint64"):tobytes())
    assert.equal(-1, cu.array({ -1 }, "uint64")[1])
    assert.equal(2 ^ 60 + 2 ^ 37, cu.array({ (1 << 60) + (1 << 36) + 1 }, "float32")[1])
    refused("got -1", cu.array, { -1.0 }, "uint64")
    refused("got -1", cu.array, { -1 }, "uint32")
    refused("got -1", cu.array, cu.array { -1 }, "uint64")
  end)

  it("reads innermost pairs as complex numbers", function()
    local a = cu.array({ { 1, 2 }, { 3, 4 }, 5 }, "complex64")
    a[1] = { 6, 7 }
    assert.same({ { 6, 7 }, { 3, 4 }, { 5, 0 } }, a:totable())
    assert.same({ { 1, 0 }, { 2, 0 } }, cu.array({ 1, 2 }, "complex128"):totable())
  end)

  it("names the element that it refuses", function()
    local fractional = { { 1, 2 }, { 2.5, 4 } }
    refused("element [2][1] needs an integer (int32), got 2.5", cu.array, fractional, "int32")
    refused("element [2][1] needs an integer", cu.array, cu.array(fractional), "int32")
    refused("element [2] needs a number", cu.array, { 1, "2" })
    refused("element [2] needs a sequence of 2", cu.array, { { 1, 2 }, { 3 } })
    refused("ragged", cu.array, { 1, { 2 } })
    refused("data needs a number", cu.array, io.stdout)
  end)

  it("refuses endless data quickly", function()
    local loop = {}
    loop[1], loop[2] = loop, loop
    refused("contains itself", cu.array, loop)
    local wide = 0
    for _ = 1, 31 do
      wide = { wide, wide, wide, wide }
    end
    refused("overflows", cu.array, wide)
  end)

  it("refuses an impossible shape, dtype or kind of memory", function()
    refused("negative", cu.empty, -1, "float32")
    refused("overflows", cu.empty, { 1 << 40, 1 << 40 }, "float32")
    refused("needs an integer, got 2.5", cu.empty, 2.5, "float32")
    refused('unknown dtype "float"', cu.empty, 1, "float")
    refused('"pinned"', cu.empty, 1, "float32", { memory = "host" })
  end)

  it("can be empty, or larger than 4 GiB", function()
    local empty = cu.zeros({ 0, 3 }, "float32")
    empty:fill(1)
    assert.same({ {}, "" }, { empty:copy():totable(), empty:tobytes() })
    local ok, a = pcall(cu.empty, (1 << 32) + 8, "uint8")
    if not ok then
      assert.matches("out of memory", a)
      return pending("the device has no room for 4 GiB")
    end
    a:sub(1, 8):fill(1)
    a:sub(-8):fill(2)
    assert.same({ (1 << 32) + 8, 1, 2 }, { #a, a[8], a[#a] })
    a:close()
  end)
end)

describe("indexing", function()
  it("counts from 1, and ends ipairs", function()
    local seen = {}
    for i, row in ipairs(cu.array { { 1, 2 }, { 3, 4 } }) do
      seen[i] = row[2.0]
    end
    assert.same({ 2, 4 }, seen)
  end)

  it("refuses every other index", function()
    local a = cu.zeros(2, "int32")
    for _, index in ipairs { 0, -1, 4, 1.5, math.mininteger, math.maxinteger } do
      refused("index", function()
        return a[index]
      end)
    end
    refused("index 3 is out of range for a length of 2", function()
      a[3] = 1
    end)
  end)

  it("writes an element, a row, or one value along a row", function()
    local a = cu.zeros({ 3, 2 }, "int32")
    a[1][2], a[2], a[3] = 1, { 2, 3 }, 4
    assert.same({ { 0, 1 }, { 2, 3 }, { 4, 4 } }, a:totable())
  end)

  it("slices as string.sub does", function()
    local a = cu.frombytes("abcd", "uint8")
    local bounds = { math.mininteger, -5, -4, -2, -1, 0, 1, 2, 4, 5, math.maxinteger }
    for _, first in ipairs(bounds) do
      assert.equal(("abcd"):sub(first), a:sub(first):tobytes())
      for _, last in ipairs(bounds) do
        assert.equal(("abcd"):sub(first, last), a:sub(first, last):tobytes())
      end
    end
  end)
end)

describe("a view", function()
  it("shares memory, and outlives its parent", function()
    local a = cu.array({ 1, 2, 3, 4 }, "float32")
    local matrix, vectors, copy = a:reshape { 2, -1 }, a:view "float2", a:copy()
    a:close()
    matrix[2][1] = 9
    assert.same({ 9, 4 }, support.plain(vectors[2]))
    assert.equal(3, copy[3])
    refused("closed", matrix.totable, a)
  end)

  it("is refused if it cannot be", function()
    local a = cu.zeros(6, "float32")
    refused("cannot reshape 6", a.reshape, a, { 4, -1 })
    refused("not a multiple of 16", a.view, a, "float4")
    refused("not aligned to 16", a.view, a:sub(2, 5), "float4")
  end)

  it("can be made from an address", function()
    local a = cu.array({ 1, 2, 3 }, "int32")
    assert.same({ 2, 3 }, cu.wrap(a.address + 4, 2, "int32", { owner = a }):totable())
    refused("is not in memory", cu.wrap, 4096, 2, "int32")
  end)
end)

it("a refused write changes nothing", function()
  local a = cu.array({ 1, 2 }, "int8")
  refused("got 300", a.set, a, { 3, 300 })
  refused("shape (2), got shape (1)", a.set, a, { 3 })
  refused("read-only", a.fill, a:readonly():sub(1, 1), 0)
  refused("one element", a.item, a)
  assert.same({ 1, 2 }, a:totable())
end)

it("an array prints its contents and facts", function()
  local shown = tostring(cu.array({ { 0.1, 2 } }, "float32"))
  assert.matches("[[0.1, 2]], float32, shape (1, 2)", shown, 1, true)
end)

describe("a vector or complex element", function()
  for dtype, parts in pairs { float4 = { 1, 2, 3, 4 }, complex64 = { 1, 2 } } do
    it("cannot be changed in part, since that would change only a copy: " .. dtype, function()
      local a = cu.full(2, parts, dtype)
      support.refused("assign a whole element, as in a[i] = {", function()
        a[1][2] = 9
      end)
      support.refused("read-only", table.insert, a:sub(1, 1):item(), 9)
      assert.same({ parts, parts }, a:totable())
    end)

    it("serves as a sequence: " .. dtype, function()
      local a = cu.zeros(3, dtype)
      a[1] = parts
      a[2] = a[1]
      local element, seen = a[2], {}
      for i, part in ipairs(element) do
        seen[i] = part
      end
      assert.same({ parts, parts, #parts }, { seen, { table.unpack(element) }, #element })
      assert.same({ parts, parts }, cu.array({ element, element }, dtype):totable())
      support.contains(tostring(element), "{1.0, 2.0")
    end)
  end

  it("goes to a kernel, unless that would write to it", function()
    local f = cu.kernel "__global__ void f(int2 v, const int *p, int *to) { *to = v.y + p[0]; }"
    local pair, out = cu.array({ { 1, 2 } }, "int2")[1], { 0 }
    f(pair, 1, pair, pair, out)
    assert.same({ 3 }, out)
    support.refused("got a read-only sequence of 2", f, 1, 1, pair, pair, pair)
  end)
end)
