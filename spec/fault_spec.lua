local cu = require "cu"
local support = require "support"
support.check_leaks(before_each, after_each)

-- A device that is chosen is not announced on stderr.
local quiet = { CU_DEVICE = cu.device().kind }

-- A fault takes a GPU from its process, so each has a process of its own.
describe("a device fault", function()
  local function provoke(statement)
    local result = support.run_script(([[
      local source = "#include <assert.h>\n__global__ void culprit(int *x, long far) { %s }"
      local x = cu.zeros(1, "int32")
      cu.kernel(source, { filename = "bad.cu" })(1, 1, x, 1 << 40)
      print((select(2, pcall(cu.sync)):gsub("\n", " ")))
      print(select(2, pcall(function() return cu.full(1, 7, "int32")[1] end)))
    ]]):format(statement))
    assert.equal(0, result.status, result.stderr)
    local first, later = result.stdout:match("(.-)\n(.-)\n")
    support.contains(first, "cu: device fault: ", "culprit")
    if cu.device().kind == "gpu" then
      support.contains(later, "cu: device fault: ", "earlier fault", "culprit", "restart")
    else
      assert.equal("7", later)
    end
    return first
  end

  it("from an assert gives its expression, file and line", function()
    support.contains(provoke("assert(*x == 42);"), "*x == 42", "bad.cu:2")
  end)

  it("from a trap names the kernel", function()
    support.contains(provoke("__trap();"), "trap")
  end)

  it("from a bad address names the kernel", function()
    provoke("x[far] = 1;")
  end)

  local stray = [[
    local culprit = cu.kernel "__global__ void culprit(int *x) { x[1L << 40] = 1; }"
    local function stray() culprit(1, 1, cu.zeros(1, "int32")) end
  ]]

  for _, ending in ipairs { "stray()", "cu.stream():run(stray) os.exit(0)", "cu.graph(stray)()" } do
    it("that nothing waits for is printed at exit: " .. ending, function()
      local result = support.run_script(stray .. ending, quiet)
      assert.equal(0, result.status)
      support.contains(result.stderr, "cu: device fault in work that nothing waited for", "culprit")
    end)
  end

  it("that was raised is not printed again", function()
    local result = support.run_script(stray .. "stray() assert(not pcall(cu.sync))", quiet)
    assert.same({ status = 0, stdout = "", stderr = "" }, result)
  end)
end)

describe("what kernels print", function()
  local speak = [[
    local speak = cu.kernel('__global__ void speak(int n) { printf("kernel %d\\n", n); }')
  ]]

  it("is in order with what the script prints", function()
    local result = support.run_script(speak .. [[
      io.write("before\n")
      speak(1, 1, 1)
      cu.sync()
      io.write("between\n")
      local stream = cu.stream()
      stream:run(function() cu.graph(function() speak(1, 1, 2) end)() end)
      stream:record():sync()
      io.write("after\n")
    ]])
    assert.equal("before\nkernel 1\nbetween\nkernel 2\nafter\n", result.stdout)
  end)

  for ending, status in pairs { [""] = 0, ["os.exit(3)"] = 3 } do
    it("is not lost at an exit with status " .. status, function()
      local result = support.run_script(speak .. "speak(1, 1, 1)\n" .. ending, quiet)
      assert.same({ status = status, stdout = "kernel 1\n", stderr = "" }, result)
    end)
  end
end)

describe("a script", function()
  local delay = 'local delay = cu.load("spec/kernels/queue.cu"):kernel("delay")\n'

  it("may end with live objects and a kernel in flight", function()
    local result = support.run_script(delay .. [[
      stream, pinned = cu.stream(), cu.zeros(4, "int32", { memory = "pinned" })
      graph = cu.graph(function() delay(1, 1, 100) end)
      stream:run(function() graph() end)
      event = stream:record()
    ]], quiet)
    assert.same({ status = 0, stdout = "", stderr = "" }, result)
  end)

  it("may drop ten times the device's memory without collecting", function()
    local result = support.run_script([[
      collectgarbage("stop")
      local total = cu.device():memory().total
      for _ = 1, 640 do cu.empty(total // 64, "uint8") end
      print(select(2, pcall(cu.empty, 2 * total, "uint8")))
      print(cu.full(1, 7, "int32")[1])
    ]], { CU_CPU_MEMORY = 8 << 20 })
    support.contains(result.stdout .. result.stderr, "cu: out of memory: ", "MiB are free", "\n7\n")
  end)

  it("is stopped by Ctrl-C during a wait", function()
    local result = support.run_script(delay .. [[
      local stream = cu.stream()
      delay:options({ stream = stream })(1, 1, 3000)
      local interrupter = io.popen("sleep 0.2; kill -INT $PPID")
      print(pcall(stream.sync, stream))
      interrupter:close()
      print(cu.full(1, 7, "int32")[1], cu.device().kind == "cpu" or not stream:done())
      os.exit(0)
    ]])
    support.contains(result.stdout, "false", "interrupted", "7\ttrue")
  end)
end)
