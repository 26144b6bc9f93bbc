local cu = require "cu"
local support = require "support"
support.check_leaks(before_each, after_each)

describe("streams", function()
  local module, add, delay
  lazy_setup(function()
    module = cu.load("spec/kernels/queue.cu")
    add, delay = module:kernel("add"), module:kernel("delay")
    assert(add.registers) -- loads the module now, or the first test would seem to leak it
  end)

  local function ints(value, memory)
    return cu.full(4, value, "int32", { memory = memory })
  end

  --- Queues out = input + amount on the stream, behind a delay.
  local function slowly_add(stream, out, input, amount)
    stream:run(function()
      delay(1, 1, 20)
      add(1, 4, out, input, amount)
    end)
  end

  local function add_now(stream, out, input, amount)
    add:options({ stream = stream })(1, 4, out, input, amount)
    stream:sync()
  end

  it("are current only inside run, even after an error", function()
    local stream = cu.stream()
    assert.equal(0, cu.current_stream().handle)
    assert.equal(stream.handle, stream:run(function()
      return cu.current_stream().handle
    end))
    support.raises(function()
      stream:run(function()
        error("the script's own")
      end)
    end, "the script's own")
    assert.equal(0, cu.current_stream().handle)
  end)

  it("refuse a yield inside run", function()
    support.raises(coroutine.wrap(function()
      cu.stream():run(coroutine.yield)
    end), "yield")
    assert.equal(0, cu.current_stream().handle)
  end)

  it("order a read after a write", function()
    local x, y, z = ints(1), ints(2), ints(3)
    slowly_add(cu.stream(), y, x, 10)
    add_now(cu.stream(), z, y, 100)
    assert.equal(111, z[1])
  end)

  it("order a write after a read", function()
    local x, y, z = ints(1), ints(2), ints(3)
    local reader = cu.stream()
    slowly_add(reader, y, x, 10)
    add_now(cu.stream(), x, z, 100)
    reader:sync()
    assert.same({ 103, 11 }, { x[1], y[1] })
  end)

  it("order work on an array whose address was taken", function()
    local x, y = ints(1), ints(2)
    slowly_add(cu.stream(), cu.pointer(y.address), x, 10)
    assert.equal(11, y[1])
  end)

  it("order work on a module's variables", function()
    local counter = cu.compile("__device__ int count; __global__ void bump() { count++; }")
    local bump, count = counter:kernel("bump"), counter:variable("count")
    cu.stream():run(function()
      delay(1, 1, 20)
      bump(1, 1)
    end)
    assert.equal(1, count:item())
  end)

  it("do not order readers, nor disjoint slices", function()
    local gate, shared, results = ints(0), ints(0), ints(0)
    local pointer, first, second = cu.pointer(gate.address), cu.stream(), cu.stream()
    local await = module:kernel("await_gate"):options({ stream = first })
    local open = module:kernel("open_gate"):options({ stream = second })
    assert.is_true(open.registers > 0) -- loading a kernel may wait for the device
    cu.sync()
    await(1, 1, pointer, shared, results:sub(1, 2))
    open(1, 1, pointer, shared, results:sub(3, 4))
    second:sync()
    assert.equal(1, results[1])
  end)

  for _, memory in ipairs { "pinned", "managed" } do
    it("make the host wait for " .. memory .. " arrays", function()
      local x, y, stream = ints(1, memory), ints(2, memory), cu.stream()
      slowly_add(stream, y, x, 10)
      assert.equal(11, y[1])
      slowly_add(stream, y, x, 20)
      x[1] = 1000
      stream:sync()
      assert.equal(21, y[1])
    end)
  end

  for _, memory in ipairs { "device", "pinned", "managed" } do
    it("keep a closed " .. memory .. " array until its work ends", function()
      local x, y = ints(1, memory), ints(2)
      slowly_add(cu.stream(), y, x, 10)
      x:close()
      assert.equal(1000, ints(1000, memory)[1])
      assert.equal(11, y[1])
    end)
  end

  it("keep a dropped module until its work ends", function()
    local y = ints(0)
    cu.stream():run(function()
      local set = cu.kernel("__global__ void set(int *y) { *y += 7; }")
      set(1, 1, y)
      delay(1, 1, 20)
      set(1, 1, y)
    end)
    collectgarbage()
    assert.equal(14, y[1])
  end)

  it("wait for events, and time them", function()
    local x, y, z = ints(1), ints(2), ints(3)
    local hidden, first, second = cu.pointer(y.address), cu.stream({ priority = -1 }), cu.stream()
    local start = first:record()
    slowly_add(first, hidden, x, 10)
    local finish = first:record()
    second:wait(finish)
    add_now(second, z, hidden, 100)
    assert.equal(111, z[1])
    assert.is_true(finish:done() and second:done())
    assert.is_true(finish:elapsed(start) > 0.015)
  end)

  it("order a wrapped array both ways with another library's borrowed stream", function()
    local x, y, owner = ints(1), ints(0), cu.stream()
    local theirs = cu.stream({ handle = owner.handle })
    -- Bare addresses keep that library's work out of cu's sight.
    local at_x, at_y = cu.pointer(x.address), cu.pointer(y.address)
    cu.sync()
    slowly_add(owner, at_x, at_x, 10)
    slowly_add(theirs, cu.wrap(at_y, 4, "int32"), cu.wrap(at_x, 4, "int32"), 100)
    add_now(owner, at_y, at_y, 1000)
    assert.equal(1111, y[1])
  end)

  it("can be borrowed by handle", function()
    local x, y, owner = ints(1), ints(2), cu.stream()
    local borrowed = cu.stream({ handle = owner.handle })
    assert.equal(owner.handle, borrowed.handle)
    slowly_add(borrowed, y, x, 10)
    assert.equal(11, y[1])
    support.raises(function()
      cu.stream({ handle = 42 })
    end, "42 is not a stream's handle")
  end)
end)
