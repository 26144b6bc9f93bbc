-- Textures and tensor maps.
local cu = require "cu"
local support = require "support"
local raises = support.raises
support.check_leaks(before_each, after_each)

local function texture_kernel(pending, name)
  support.need_gpu(pending, "textures")
  return cu.load("spec/kernels/texture.cu"):kernel(name)
end

local function read(kernel, texture, at)
  local out = { 0 }
  kernel(1, 1, texture, at, out)
  return out[1]
end

describe("a texture", function()
  it("filters, addresses and normalises", function()
    local sample = texture_kernel(pending, "sample_2d")
    local grid = cu.array({ { 0, 1, 2 }, { 10, 11, 12 } }, "float32")
    for _, case in ipairs {
      { {}, { 2.9, 1.1 }, 12 },
      { {}, { -5, 9 }, 10 },
      { { address = "border" }, { 3.5, 1.5 }, 0 },
      { { filter = "linear" }, { 1, 1 }, 5.5 },
      { { normalized = true, address = "wrap" }, { 1.1, 1.75 }, 10 },
      { { normalized = true, address = { "mirror", "clamp" } }, { 1.5, 1.75 }, 11 },
    } do
      assert.equal(case[3], read(sample, cu.texture(grid, case[1]), case[2]))
    end
  end)

  it("of rank 1 serves tex1D and tex1Dfetch", function()
    local sample = texture_kernel(pending, "sample_1d")
    local halves = cu.array({ 1, 3 }, "float16")
    assert.equal(2, read(sample, cu.texture(halves, { filter = "linear" }), 1))
    local fetch = texture_kernel(pending, "fetch_1d")
    assert.equal(-6, read(fetch, cu.texture(cu.array({ 5, -6, 7 }, "int32")), 1))
  end)

  it("may have rank 3 and two channels, inside a struct", function()
    local sample, out = texture_kernel(pending, "sample_3d"), cu.empty(1, "float2")
    local volume = cu.zeros({ 2, 3, 5 }, "float2")
    volume[2][3][5] = { 7, 8 }
    sample(1, 1, { texture = cu.texture(volume), at = { 4.5, 2.5, 1.5 } }, out)
    assert.same({ { 7, 8 } }, out:totable())
  end)

  it("follows its array and keeps it alive", function()
    local sample, array = texture_kernel(pending, "sample_1d"), cu.zeros(4, "float32")
    local texture = cu.texture(array)
    assert.equal(0, read(sample, texture, 0.5))
    cu.stream():run(function() array:fill(1) end)
    array:close()
    assert.equal(1, read(sample, texture, 0.5))
  end)

  it("is refused bad settings by name", function()
    local floats = cu.empty(4, "float32")
    raises(function() cu.texture(cu.empty(4, "float64")) end, "no format for float64")
    raises(function() cu.texture(cu.empty({ 1, 1, 1, 1 }, "uint8")) end, "rank 4")
    raises(function() cu.texture(floats, { filter = "cubic" }) end, "filter", "cubic")
    raises(function() cu.texture(floats, { address = "wrap" }) end, "normalized")
  end)
end)

describe("a tensor map", function()
  it("reads boxes, and zeros outside the array", function()
    if cu.device().arch ~= "sm_90" then pending("needs a GPU: Hopper's bulk tensor copies") end
    local read_box = cu.load("spec/kernels/tensor_map.cu", { arch = "sm_90a" }):kernel("read_box")
    local data = cu.array({ { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }, "float32")
    local out = cu.empty(8, "float32")
    read_box(1, 128, cu.tensor_map(data, { 2, 4 }), 0, 1, out)
    assert.same({ 5, 6, 7, 8, 0, 0, 0, 0 }, out:totable())
  end)

  it("is refused bad settings by name", function()
    local floats = cu.empty({ 4, 8 }, "float32")
    raises(function() cu.tensor_map(floats, { 1, 3 }) end, "box", "16 bytes, got 12")
    raises(function() cu.tensor_map(floats, { 257, 4 }) end, "1 to 256, got 257")
    raises(function() cu.tensor_map(floats, { 1, 16 }, { swizzle = 32 }) end, "swizzle's 32")
    raises(function() cu.tensor_map(cu.empty(9, "float32"):sub(2, 9), 4) end, "aligned to 16")
  end)
end)

it("the CPU device says what needs the hardware", function()
  support.need_cpu_device(pending, "a device without texture units")
  raises(function() cu.texture(cu.empty(4, "float32")) end, "textures need a GPU")
  raises(function() cu.tensor_map(cu.empty(4, "float32"), 4) end, "tensor maps need a GPU")
end)
