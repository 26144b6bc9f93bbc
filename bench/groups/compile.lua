local cu = require "cu"
local support = require "bench.support"

local group = {}
local serial_number = 0

--- As compile.py's.
---@param text string
---@return string
local function edit(text)
  serial_number = serial_number + 1
  text = text:gsub("i < n", "%0 && n != " .. -serial_number)
  return (text:gsub("a %* b", "a == " .. -serial_number .. " ? 0 : %0"))
end

---@param make_kernel fun(): cu.Kernel
---@return Run, Result
local function trial(make_kernel)
  local x, y = support.small_vectors()
  return support.repeated(function()
    make_kernel()(1, 256, 2.0, x, y, 256)
  end), support.contents(y)
end

---@param work {source: string, edited: 0|1}
---@return Run, Result
function group.Compile(work)
  return trial(function()
    return cu.kernel(work.edited == 1 and edit(work.source) or work.source, { name = "saxpy" })
  end)
end

group.SmallCompile = group.Compile

--- Python unloads each kernel as it goes, which takes the driver milliseconds. So Lua must too.
---@param work {source: string}
---@return Run, Result
function group.Cached(work)
  return trial(function()
    collectgarbage()
    return cu.kernel(work.source, { name = "saxpy" })
  end)
end

---@param work {source: string, first: integer}
---@return Run, Result
function group.Template(work)
  local module, instance = cu.compile(work.source), work.first
  return trial(function()
    instance = instance + 1
    return module:kernel(("saxpy<float, %d>"):format(instance))
  end)
end

---@param work {caller: string, callee: string}
---@return Run, Result
function group.Link(work)
  return trial(function()
    return cu.kernel(edit(work.caller), { link = { edit(work.callee) } })
  end)
end

return group
