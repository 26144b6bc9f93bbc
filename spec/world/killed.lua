-- Rank 1 is killed, and rank 0 goes on to wait for it.
local cu = require "cu"

local world, a = cu.world(), cu.zeros(1)
world:all_reduce(a):item()
world:barrier()
-- A death that is noticed at once would otherwise end rank 0's barrier.
if world.rank == 1 then os.execute("until [ -e ready ]; do sleep 0.01; done; kill -KILL $PPID") end
assert(io.open("ready", "w")):close()
cu.world { timeout = 1 }
print(select(2, pcall(function() return world:all_reduce(a):item() end)))
