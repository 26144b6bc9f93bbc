local cu = require "cu"
local support = require "support"
support.check_leaks(before_each, after_each)

local raises = support.raises

local function counting(length, dtype)
  return cu.map("i + 1", { out = cu.empty(length, dtype) })
end

describe("cu.map", function()
  it("computes an expression of arrays and numbers", function()
    local x, y = cu.array({ 1, 2, 3 }, "float32"), cu.array({ 10, 20, 30 }, "float32")
    local z = cu.map("a * x + y", { a = 2, x = x, y = y })
    assert.equal("float32", z.dtype)
    assert.same({ 12, 24, 36 }, z:totable())
    assert.is_true(rawequal(y, cu.map("a * x + y", { a = 2, x = x, y = y, out = y })))
    assert.same({ 12, 24, 36 }, y:totable())
  end)

  it("keeps integers and floats apart", function()
    local x = cu.array({ 7 }, "int32")
    assert.equal(3, cu.map("x / a", { x = x, a = 2 }):item())
    assert.equal(3.5, cu.map("x / a", { x = x, a = 2.0 }):item())
    assert.equal(math.maxinteger, cu.map("x + a", { x = x, a = math.maxinteger - 7 }):item())
  end)

  it("takes a pair for a complex number", function()
    local x = cu.array({ { 1, 2 } }, "complex64")
    assert.same({ -2, 1 }, support.plain(cu.map("a * x", { a = { 0, 1 }, x = x }):item()))
  end)

  it("takes slices, an overlapping out, and rank 0 for a number", function()
    local x = counting(5000, "float32")
    cu.map("a * x", { a = cu.full({}, 2, "float32"), x = x:sub(1, -2), out = x:sub(2) })
    assert.same({ 1, 2, 4, 9998 }, { x[1], x[2], x[3], x[5000] })
  end)

  it("takes more operands than a call has room for", function()
    local operands, names = { out = cu.empty(1, "int64") }, {}
    for k = 1, 40 do
      names[k] = "n" .. k
      operands[names[k]] = cu.array({ k })
    end
    assert.equal(820, cu.map(table.concat(names, " + "), operands):item())
  end)

  it("does not take floor division for a comment", function()
    support.refused("// starts a comment", cu.map, "x // 2", { x = cu.array { 7 } })
  end)

  it("refuses bad operands by name", function()
    local x, closed = cu.zeros(3), cu.zeros(3)
    closed:close()
    local function refused(operands, ...)
      raises(function() cu.map("x + y", operands) end, ...)
    end
    refused({ x = x, y = { 1, 2 } }, 'cu.map of "x + y": y needs a number or an array made by')
    refused({ x = x, y = closed }, "y needs a number or an array, got a closed array")
    refused({ x = x, y = cu.zeros(4) }, "y has shape (4), but x has (3)")
    refused({ x = x, y = x, z = 1 }, "z is not in the expression")
    refused({ x = x, y = x, [2.5] = 1 }, "a name needs a string")
    refused({ x = x, y = nil }, "compile error", 'identifier "y" is undefined')
  end)
end)

describe("cu.reduce", function()
  it("gives a number of the values' kind", function()
    local x = counting(100000, "int32")
    local total = cu.reduce("sum", "x", { x = x })
    assert.equal("integer", math.type(total))
    assert.equal(5000050000, total)
    assert.equal(0.5, cu.reduce("min", "x / 2.0", { x = x }))
    assert.is_true(cu.reduce("max", "x == 7", { x = x }))
    assert.equal(100000, cu.reduce("a ^ b", "x", { x = x, identity = 0 }))
    assert.equal(0, cu.reduce("sum", "x", { x = x:sub(1, 0) }))
  end)

  it("fills out in a graph and a batch", function()
    local x, total = cu.full(10000, 1.0), cu.empty {}
    local function double()
      assert.is_true(rawequal(total, cu.reduce("sum", "x", { x = x, out = total })))
      cu.map("x + total / 10000", { x = x, total = total, out = x })
    end
    cu.stream():run(cu.graph(double))
    cu.batch(function()
      for _ = 1, 40 do double() end
    end)
    assert.equal(2.0 ^ 41, x[10000])
  end)

  it("refuses an operator with no identity", function()
    raises(function() cu.reduce("a * b", "x", { x = cu.zeros(3) }) end, "the option identity")
  end)
end)

describe("cu.scan", function()
  it("is inclusive", function()
    local sums = cu.scan("sum", "x", { x = counting(100000, "int32") })
    assert.equal("int64", sums.dtype)
    assert.same({ 1, 3, 5000050000 }, { sums[1], sums[2], sums[100000] })
    local products = cu.scan("a * b", "x", { x = counting(5, "float64"), identity = 1 })
    assert.same({ 1, 2, 6, 24, 120 }, products:totable())
  end)
end)

describe("an expression", function()
  it("waits for a kernel that lets the next start early", function()
    local write_late = cu.load("spec/kernels/write_late.cu"):kernel("write_late")
    local x = cu.zeros(20000, "int32")
    for value = 1, 20 do
      write_late(1, 256, x, value, #x)
      assert.equal(2 * value * #x, cu.reduce("sum", "x", { x = cu.map("2 * x", { x = x }) }))
    end
  end)

  it("takes as many operands as it is given", function()
    local operands, names = { out = cu.empty(1, "int32") }, {}
    for count = 1, 16 do
      names[count] = "v" .. count
      operands[names[count]] = count
      if count >= 15 then
        assert.equal(count * (count + 1) // 2, cu.map(table.concat(names, " + "), operands)[1])
      end
    end
  end)
end)
