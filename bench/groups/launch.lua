local cu = require "cu"
local support = require "bench.support"

local group = {}

---@param kernel function
---@param x userdata
---@param y userdata
---@return Run
local function launch_saxpy(kernel, x, y)
  return function(repeats)
    for _ = 1, repeats do
      kernel(1, 256, 2.0, x, y, 256)
    end
  end
end

---@param work {source: string, library: string, handle: integer, x: integer, y: integer}
---@param bare boolean whether to launch through native/bare_binding.c, and not cu
---@return Run, Result
function group.Saxpy(work, bare)
  if bare then
    local open = assert(package.loadlib(work.library, "bare_binding_open"))
    local kernel, x, y, contents = open(work.handle, work.x, work.y)
    return launch_saxpy(kernel, x, y), function()
      return contents(y)
    end
  end
  local x, y = support.small_vectors()
  return launch_saxpy(cu.kernel(work.source), x, y), support.contents(y)
end

---@param work {source: string, count: integer}
---@return Run, Result
function group.Arguments(work)
  local arguments, names = { cu.zeros(1, "float32") }, { "a1" }
  for i = 2, work.count do
    arguments[i] = i % 2 == 0 and 1 or cu.zeros(256, "float32")
    names[i] = "a" .. i
  end
  -- The call is written out, as a program would have it, so that table.unpack is not timed.
  local list = table.concat(names, ", ")
  local make_run = assert(load(([[
    local kernel, %s = ...
    return function(repeats)
      for _ = 1, repeats do kernel(1, 1, %s) end
    end]]):format(list, list)))
  return make_run(cu.kernel(work.source), table.unpack(arguments)), support.contents(arguments[1])
end

---@param work {source: string}
---@return Run, Result
function group.Struct(work)
  local kernel, x, y = cu.kernel(work.source), support.small_vectors()
  local settings = { a = 2.0, n = 256, x = x }
  return function(repeats)
    for _ = 1, repeats do
      kernel(1, 256, settings, y)
    end
  end, support.contents(y)
end

---@param work {source: string}
---@return Run, Result
function group.LaunchAndRead(work)
  local kernel, x, y = cu.kernel(work.source), support.small_vectors()
  return support.repeated(function()
    kernel(1, 256, 2.0, x, y, 256)
    return y[1]
  end), support.contents(y)
end

return group
