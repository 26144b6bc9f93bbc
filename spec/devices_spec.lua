-- Several devices in one process. The CPU device can show several, and checks who reaches what.
local support = require "support"
support.check_leaks(before_each, after_each)

describe("a pointer that is stored in an array", function()
  it("must be within reach of that array's device", function()
    local result = support.run_script([[
      local second = cu.device(1)
      local module = cu.compile [=[struct Link { int *to; };
        __global__ void follow(const Link *link, int *out) { *out = *link->to; }]=]
      local x, y = cu.array({ 1 }, "int32"), cu.array({ 2 }, "int32"):to(second)
      local links = cu.array({ { x } }, module:type "Link")
      print(pcall(links.fill, links, { y }))
      print(pcall(links.to, links, second))
      second:enable_peer(0)
      module:kernel("follow")(1, 1, links:to(second), y)
      print("read", y[1])
    ]], { CU_DEVICE = "cpu", CU_CPU_DEVICES = 2 })
    support.contains(result.stdout .. result.stderr,
      "on cpu 0 cannot hold a pointer to an array on cpu 1",
      "on cpu 1 cannot hold a pointer to an array on cpu 0", "read\t1")
  end)
end)
