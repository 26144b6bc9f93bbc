local cu = require "cu"
local support = require "support"
support.check_leaks(before_each, after_each)

local SOURCE = support.read_file "spec/kernels/tuned.cu"

describe("cu.time", function()
  it("gives one record, whatever the function returns", function()
    local kernel, x = cu.kernel(SOURCE, { defines = { WORK = 1 } }), cu.zeros(32, "uint32")
    local results = table.pack(cu.time(function()
      kernel(1, 32, x)
      return 1, 2, 3
    end))
    assert.equal(1, results.n)
    local timing = results[1]
    assert.is_true(0 < timing.min and timing.min <= timing.median and timing.median <= timing.max)
  end)

  it("passes the function's error on", function()
    support.raises(function() cu.time(function() error "mine" end) end, "mine")
  end)
end)

describe("cu.tune", function()
  it("gives the fastest kernel, its choice and every row", function()
    local x = cu.zeros(32, "uint32")
    local space = { WORK = { 200, 0, 1 }, BLOCK = { 2048, "32" } }
    local best, choice, rows = cu.tune(SOURCE, space, function(kernel, each)
      kernel(1, tonumber(each.BLOCK), x)
    end, { name = "spin" })
    assert.equal("spin", best.name)
    assert.same({ WORK = 1, BLOCK = "32" }, choice)
    assert.equal(6, #rows)
    assert.is_true(rows[1].seconds < rows[2].seconds)
    assert.is_nil(rows[3].seconds)
    support.contains(rows[3].error, "the block has 2048 threads")
    support.contains(rows[4].error, "there is no work")
  end)

  it("skips a candidate that runs out of memory", function()
    local _, choice, rows = cu.tune(SOURCE, { WORK = { 1 }, BITS = { 38, 5 } }, function(k, each)
      k(1, 32, cu.empty(1 << each.BITS, "uint32"))
    end)
    assert.equal(5, choice.BITS)
    support.contains(rows[2].error, "cannot allocate")
  end)

  it("fails if no candidate works, or the function is wrong", function()
    support.raises(function() cu.tune(SOURCE, { WORK = { 0 } }, print) end, "no candidate works")
    support.raises(function()
      cu.tune(SOURCE, { WORK = { 1 } }, function() error "mine" end)
    end, "mine")
    support.raises(function()
      cu.tune(SOURCE, { WORK = { 1, 1.5 } }, print)
    end, "entry WORK item 2 needs an integer")
  end)
end)
