-- How Lua calls cu: options, errors, closing, and functions that cu calls back.
local cu = require "cu"
local support = require "support"
support.check_leaks(before_each, after_each)
local raises = support.raises

describe("options", function()
  it("are a table in last place, after any arguments that were left out", function()
    assert.equal("pinned", cu.empty(1, { memory = "pinned" }).memory)
    assert.equal("pinned", cu.empty(1, nil, { memory = "pinned" }).memory)
    assert.equal("int8", cu.empty(1, { dtype = "int8" }).dtype)
    assert.same({ 2, 3 }, cu.empty({ shape = { 2, 3 } }).shape)
    assert.same({}, cu.empty({}).shape)
    assert.equal("int8", cu.empty(1, "int8", nil).dtype)
  end)

  it("are not confused with a struct", function()
    local Box = cu.compile("struct Box { int value, memory; };"):type("Box")
    local boxes = cu.full(1, { value = 1, memory = 2 }, Box)
    boxes:fill({ value = 3, memory = 4 })
    assert.same({ value = 3, memory = 4 }, support.plain(boxes[1]))
  end)

  it("must be known, and given once", function()
    local takes = "; it takes the arguments shape, dtype and the option memory"
    raises(function() cu.empty(1, { memroy = 1 }) end, "cu.empty: unknown option memroy" .. takes)
    raises(function() cu.empty(1, "int8", "pinned") end, "too many arguments (3)" .. takes)
    raises(function() cu.empty(1, "int8", { dtype = "int8" }) end, "dtype is given twice")
    raises(cu.empty, "cu.empty: argument 1 (shape) is missing")
  end)

  it("carry defines as integers, booleans and text", function()
    local kernel = cu.kernel(
      "__global__ void f(long long *x) { x[0] = A; x[1] = B; x[2] = C; x[3] = D; x[4] = E; }",
      { defines = { A = math.maxinteger, B = true, C = false, D = "(1 + 2)", E = 2 ^ 20 } })
    local x = cu.zeros(5, "int64")
    kernel(1, 1, x)
    assert.same({ math.maxinteger, 1, 0, 3, 1 << 20 }, x:totable())
    raises(function() cu.compile("", { defines = { A = 0.5 } }) end, "defines entry A", "got 0.5")
  end)
end)

describe("an error", function()
  it("is a string at the caller's line", function()
    local array = cu.zeros(1)
    for _, fn in ipairs {
      function() cu.empty("x") end,
      function() array:fill("x") end,
      function() return array[5] end,
      function() array.size = 5 end,
    } do
      local place = ("calling_spec.lua:%d: cu: "):format(debug.getinfo(fn).linedefined)
      raises(fn, place .. "argument error: ")
    end
  end)
end)

describe("a function that cu calls", function()
  local function runners()
    return {
      function(fn) return cu.stream():run(fn) end,
      function(fn) return cu.device():run(fn) end,
      cu.batch,
    }
  end

  it("gives back all of its results", function()
    for _, run in ipairs(runners()) do
      local token = {}
      local results = table.pack(run(function() return token, nil, 3 end))
      assert.same({ n = 3, token, nil, 3 }, results)
      assert.equal(token, results[1])
      assert.equal(0, select("#", run(function() end)))
    end
  end)

  it("raises its own error value, and the state is put back", function()
    local before, token = cu.current_stream(), {}
    for _, run in ipairs { cu.graph, table.unpack(runners()) } do
      assert.equal(token, select(2, pcall(run, function() error(token) end)))
      assert.equal(before, cu.current_stream())
    end
  end)

  it("cannot yield", function()
    local before = cu.current_stream()
    for _, run in ipairs { cu.graph, table.unpack(runners()) } do
      raises(coroutine.wrap(function() run(coroutine.yield) end), "the function cannot yield")
      assert.equal(before, cu.current_stream())
    end
  end)

  it("may use cu from a coroutine of its own", function()
    local stream = cu.stream()
    assert.equal(stream, stream:run(function() return coroutine.wrap(cu.current_stream)() end))
  end)

  it("gets an error when it recurses without end", function()
    local function recurse() cu.batch(recurse) end
    raises(recurse, "nest more than 128 deep")
  end)
end)

describe("a handle", function()
  it("closes at once, and more than once", function()
    local before = support.live_objects()
    local outlived
    do
      local array <close> = cu.empty(4)
      outlived = array
    end
    assert.equal(before, cu._live_objects())
    outlived:close()
    assert.equal("cu.array (closed)", tostring(outlived))
    raises(function() cu.array(outlived) end, "a closed array")
  end)

  it("may be closed by a finalizer in the middle of a call", function()
    local array = cu.zeros({ 20000, 1 }, "int32")
    collectgarbage()
    collectgarbage("step") -- or Lua puts off the next collection by as much as that one freed
    setmetatable({}, { __gc = function() array:close() end })
    local rows = array:totable()
    assert.equal("cu.array (closed)", tostring(array))
    assert.same({ 0 }, rows[20000])
  end)

  it("of a device or stream is one table key", function()
    local stream = cu.stream()
    local names = { [cu.device()] = "device", [stream] = "stream" }
    assert.equal("device", names[cu.zeros(1).device])
    assert.equal("stream", names[stream:run(cu.current_stream)])
    assert.not_equal(stream, cu.stream())
  end)

  it("of a type or pointer equals another for the same thing", function()
    local source = "struct A { int x; }; struct B { float x; };"
    assert.equal(cu.compile(source):type("A"), cu.compile(source):type("A"))
    assert.not_equal(cu.compile(source):type("A"), cu.compile(source):type("B"))
    assert.equal(cu.null, cu.pointer(0))
    assert.not_equal(cu.null, cu.pointer(8))
  end)

  it("tells the collector of its memory", function()
    local before, most = support.live_objects(), 0
    for _ = 1, 40 do
      cu.empty(16 << 20, "uint8")
      most = math.max(most, cu._live_objects() - before)
    end
    assert.is_true(most < 40, "each array is two objects, and most must have been collected")
  end)

  it("is collected even in a loop that makes nothing else", function()
    local array, mode = cu.zeros(2), collectgarbage("incremental")
    local before, most = support.live_objects(), 0
    for _ = 1, 1000000 do
      array:sub(1)
      most = math.max(most, cu._live_objects() - before)
    end
    collectgarbage(mode)
    assert.is_true(most < 50000, most .. " views piled up")
  end)

  it("keeps an owner alive just as long as the memory is used", function()
    local memory = cu.array({ 1, 2 }, "int32")
    local owners = setmetatable({ { "owner" } }, { __mode = "v" })
    local view = cu.wrap(memory.address, 2, "int32", { owner = owners[1] }):sub(2)
    support.live_objects()
    assert.same({ "owner" }, owners[1])
    assert.equal(2, view:item())
    view:close()
    support.live_objects()
    assert.is_nil(owners[1])
  end)
end)

describe("a record", function()
  it("can be read, walked, printed and passed back, but not changed", function()
    local Point = cu.compile("struct Point { int2 at; };"):type("Point")
    local points = cu.array({ { at = { 1, 2 } }, { at = { 3, 4 } } }, Point)
    points[2] = points[1]
    assert.same({ at = { 1, 2 } }, support.plain(points[2]))
    assert.equal("{at = {1, 2}}", tostring(points[2]))
    raises(function() points[1].at = { 0, 0 } end, "read-only")
    assert.equal(32, cu.device().limits.warp_size)
  end)
end)
