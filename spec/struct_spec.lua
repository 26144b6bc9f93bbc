local cu = require "cu"
local support = require "support"
support.check_leaks(before_each, after_each)

local refused = support.refused

local function with(fields, changes)
  for name, value in pairs(changes or {}) do
    fields[name] = value
  end
  return fields
end

local function particle(mass)
  return { position = { 1, 2, 3 }, mass = mass, id = -4 }
end

local function scene(changes)
  return with({
    name = "ab",
    particles = { particle(1), { { 0, 1, 2 }, 0.1, 0 } },
    grid = { { 1, 2 }, { 3, 4 } },
    colour = "GREEN",
    visible = true,
  }, changes)
end

local function flags(changes)
  local high = (1 << 40) - 1
  return with({ low = 7, middle = -64, on = true, colour = 6, high = high, after = 9 }, changes)
end

local function load_module()
  return cu.load "spec/structs.cu"
end

describe("a struct", function()
  local function results(name, count, ...)
    local arguments, out = { ... }, cu.zeros(count, "int8"):totable()
    table.insert(arguments, out)
    load_module():kernel(name)(1, 1, table.unpack(arguments))
    return out
  end

  it("arrives by name, in order, or as an array's element", function()
    local s = scene()
    local in_order = { s.name, s.particles, s.grid, s.colour, s.visible }
    for _, value in ipairs { s, in_order, cu.array({ s }, load_module():type "Scene")[1] } do
      assert.same({ ("b"):byte(), 2, 0.1, -4, 3, 5, 1 }, results("read_scene", 7, value))
    end
  end)

  it("is refused with the field's name", function()
    for cause, value in pairs {
      ["missing field particles"] = { name = "" },
      ["unknown field"] = scene { color = 1 },
      ["field name needs a string of at most 6 bytes"] = scene { name = "seven.." },
      ["Colour (RED, GREEN, BLUE)"] = scene { colour = "PINK" },
      ["particles item 2 field mass needs"] = scene { particles = { particle(1), particle "x" } },
      ["fields of Scene"] = { 1, 2 },
    } do
      refused(cause, results, "read_scene", 7, value)
    end
  end)

  it("may have bit fields", function()
    assert.same({ 7, -64, 1, 6, (1 << 40) - 1, 9 }, results("read_flags", 6, flags()))
    local record = cu.array({ flags() }, load_module():type "Flags")[1]
    for name, value in pairs(flags()) do
      assert.equal(value, record[name])
    end
    refused("field low needs an integer from 0 to 7", results, "read_flags", 6, flags { low = 8 })
  end)

  it("takes one member of a union", function()
    local tagged = { tag = 0, real = 2 }
    assert.same({ 0x3f800000, 0x40000000 }, results("read_unions", 2, { real = 1 }, tagged))
    refused("exactly one member", results, "read_unions", 2, { real = 1, bits = 1 }, tagged)
  end)

  it("takes back a union that was read, bit for bit", function()
    local module = load_module()
    for name, words in pairs { Word = { -5, 0x7f800001 }, Lossy = { 0x7f801202, 0x3f80ff00 } } do
      local read = cu.array(words, "int32"):view(module:type(name))
      local written = cu.array({ read[1], read[2] }, read.dtype)
      assert.same(words, written:view("int32"):totable())
    end
    local tagged = cu.array({ { tag = 1, real = 2 } }, module:type "Tagged")
    assert.same({ 0, 0x40000000 }, results("read_unions", 2, { bits = 0 }, tagged[1]))
  end)

  it("has array fields that cannot be changed, at any depth", function()
    local a = cu.full(1, scene(), load_module():type "Scene")
    for _, part in ipairs { a[1].grid, a[1].grid[2], a:item().particles[1].position } do
      refused("assign a whole element", function()
        part[1] = 0
      end)
    end
    assert.same({ { 1, 2 }, { 3, 4 } }, support.plain(a[1].grid))
    assert.same({ { 1, 2 }, { 3, 4 } }, a:totable()[1].grid)
  end)

  it("reads as a record that cannot be changed", function()
    local a = cu.full(2, scene(), load_module():type "Scene")
    a[2] = scene { name = "filled" }
    assert.same({ "ab", "filled", 3 }, { a[1].name, a[2].name, a[2].particles[1].position[3] })
    refused("read-only", function()
      a[1].visible = false
    end)
  end)

  it("is updated in place in a table given for a pointer", function()
    local first, alone = particle(1), particle(5)
    local particles = { first, { { 0, 0, 0 }, 2, 0 }, particle(0.1) }
    local weigh = load_module():kernel "weigh"
    weigh(1, 2, particles)
    assert.same({ particle(2), { { 0, 0, 0 }, 4, 0 }, particle(0.1) }, particles)
    assert.equal(first, particles[1])
    weigh(1, 1, alone)
    assert.same(particle(10), alone)
    refused("two places", weigh, 1, 2, { first, first })
  end)

  it("holds the arrays in its pointer fields, also through copy and set", function()
    local values = cu.array({ 1, 2, 3 }, "float32")
    local first = cu.array({ { values = values, count = 3 } }, load_module():type "Span")
    local second, third = first:copy(), cu.empty(1, first.dtype)
    third:set(second)
    for _, array in ipairs { values, first, second } do
      array:close()
    end
    cu.sync()
    local other <close> = cu.full(3, 100, "float32")
    assert.same({ 6 }, results("sum_spans", 1, third))
    assert.equal(100, other[1])
  end)

  it("holds the arrays behind pointers that came from another's record or from itself", function()
    local nodes = cu.zeros(2, load_module():type "Node")
    nodes:set { { nodes:sub(2), 1 }, { cu.null, 2 } }
    for _, pass_on in ipairs { nodes.copy, function(a) return cu.array({ a[1] }, a.dtype) end } do
      local next_nodes = pass_on(nodes)
      nodes:close()
      nodes = next_nodes
      support.live_objects()
      local other <close> = cu.full(2, { cu.null, 100 }, nodes.dtype)
      assert.same({ { 7 }, 100 }, { results("sum_list", 1, { nodes, 4 }), other[2].value })
    end
  end)

  it("may point into its own array", function()
    local nodes = cu.zeros(2, load_module():type "Node")
    nodes:set { { next = nodes:sub(2), value = 1 }, { next = cu.null, value = 2 } }
    assert.same({ 7 }, results("sum_list", 1, { next = nodes, value = 4 }))
    refused("needs a Node array", results, "sum_list", 1, { next = cu.zeros(1), value = 4 })
  end)
end)
