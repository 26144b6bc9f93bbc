local cu = require "cu"
local support = require "bench.support"

local group = {}

---@param work {in_place: 0|1}
---@return Run, Result
function group.AllReduce(work)
  local world, x, y = cu.world(), cu.full(256, 1, "float32"), cu.zeros(256, "float32")
  if work.in_place == 1 then
    return function(repeats)
      for _ = 1, repeats do
        world:all_reduce(x, "avg")
      end
    end, support.contents(x)
  end
  local options = { out = y }
  return function(repeats)
    for _ = 1, repeats do
      world:all_reduce(x, "avg", options)
    end
  end, support.contents(y)
end

---@param work {source: string}
---@return Run, Result
function group.LaunchAndAllReduce(work)
  local world, kernel, x, y = cu.world(), cu.kernel(work.source), support.small_vectors()
  return function(repeats)
    for _ = 1, repeats do
      kernel(1, 256, 2.0, x, y, 256)
      world:all_reduce(y, "avg")
    end
  end, support.contents(y)
end

return group
