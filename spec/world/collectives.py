"""One rank's part in every collective. It works in a world of any size."""

import gc
import time
from pathlib import Path

import cu

world = cu.world()
rank, size, on_gpu = world.rank, world.size, world.device.kind == "gpu"
ranks, total = range(size), size * (size + 1) // 2
kernels = cu.load(Path(__file__).with_name("kernels.cu"))
slowly_add, copy = kernels.kernel("slowly_add"), kernels.kernel("copy")


def ints(values):
    return cu.array(values, "int32")


def refused(part, call, *arguments, **options):
    try:
        call(*arguments, **options)
    except cu.ArgumentError as error:
        assert part in str(error), error
    else:
        raise AssertionError(f"{call} was accepted")


def reductions():
    dtypes = ["int8", "uint8", "int32", "uint32", "int64", "uint64", "float32", "float64"]
    for dtype in dtypes + ["float16", "bfloat16"] * on_gpu:
        a = cu.array([rank + 1, 2], dtype)
        assert world.all_reduce(a) is a and a.tolist() == [total, 2 * size], dtype
    for op, expected in {"min": -1, "max": size - 2, "avg": (size - 3) / 2}.items():
        assert world.all_reduce(cu.array([rank - 1.0]), op).item() == expected, op
    assert world.all_reduce(ints([rank - 1]), "min").item() == -1
    assert world.all_reduce(cu.array([2**31 * (rank == 0) + 1], "uint32"), "max").item() > 2**31
    assert world.all_reduce(ints([3]), "prod").item() == 3**size
    assert world.all_reduce(cu.array([1 + 2j])).item() == size * (1 + 2j)
    assert world.all_reduce(cu.array([(1, 2)], "float2")).item() == (size, 2 * size)
    a, out = ints([rank + 1]), ints([0])
    assert world.all_reduce(a.readonly(), out=out) is out
    assert (a.item(), out.item()) == (rank + 1, total)
    rows = ints([[row * (rank + 1), 1] for row in range(2 * size)])
    mine = [[row * total, size] for row in (2 * rank, 2 * rank + 1)]
    assert world.reduce_scatter(rows).tolist() == mine
    assert world.reduce_scatter(rows, out=rows[2 * rank : 2 * rank + 2]).tolist() == mine
    assert world.all_reduce(cu.empty(0)).tolist() == []


def movements():
    for root in ranks:
        a = cu.array([rank, -rank, 7], "int16")
        assert world.broadcast(a.readonly() if rank == root else a, root).tolist() == [
            root,
            -root,
            7,
        ]
    assert world.all_gather(ints([[rank, 9]])).tolist() == [[each, 9] for each in ranks]
    assert world.all_gather(ints(rank)).tolist() == list(ranks)
    slots = cu.full(size, rank, "int32")
    assert world.all_gather(slots[rank : rank + 1], out=slots).tolist() == list(ranks)
    after, before, count = (rank + 1) % size, (rank - 1) % size, 1 << 20 if on_gpu else 100
    got = world.exchange(cu.full(count, rank, "int32"), cu.empty(count, "int32"), after, before)
    assert got.tobytes() == before.to_bytes(4, "little") * count
    got = world.exchange(ints([rank]), ints([-1]), after or None, before if rank else None)
    assert got.item() == rank - 1
    baton = world.recv(ints([0]), before).item() if rank else 0
    if after:
        world.send(ints([baton + 10]), after)
    assert baton == 10 * rank


class Tensor:
    """An array that is known only by DLPack, as another library's is."""

    def __init__(self, values):
        self.array = ints(values)
        self.__dlpack_device__ = self.array.__dlpack_device__

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def other_libraries_arrays():
    a, out, everyone = Tensor([rank + 1]), Tensor([0]), Tensor([0] * size)
    assert world.all_reduce(a, out=out) is out and out.array.item() == total
    assert world.all_gather(a).tolist() == [each + 1 for each in ranks]
    assert world.all_gather(a, out=everyone) is everyone
    assert world.reduce_scatter(everyone).item() == size * (rank + 1)
    assert world.exchange(a, out, (rank + 1) % size, (rank - 1) % size) is out
    assert out.array.item() == (rank - 1) % size + 1
    assert world.broadcast(a) is a and world.all_reduce(a).array.item() == size
    refused("out needs to be int32 of shape (1)", world.all_reduce, a, out=Tensor([0, 0]))


def order_across_streams():
    first, second, third, a, seen = cu.stream(), cu.stream(), cu.stream(), ints([0]), ints([0])
    first.run(lambda: slowly_add(1, 1, a, rank + 1))
    second.run(lambda: world.all_reduce(a))
    third.run(lambda: copy(1, 1, seen, a))
    assert seen.item() == total
    with cu.batch():
        for _ in range(3):
            copy(1, 1, seen, a)
            world.all_reduce(seen, out=a)
    assert a.item() == total * size**3


def graphs():
    a = ints([0])
    graph = cu.graph(lambda: (slowly_add(1, 1, a, 1), world.all_reduce(a)))
    assert a.item() == 0
    graph()
    graph()
    assert a.item() == (size + 1) * size


def barrier():
    world.barrier()
    if rank == 0:
        time.sleep(0.2)
    arrived = time.time()
    world.barrier()
    assert time.time() >= world.broadcast(cu.array([arrived])).item()


def refusals():
    a = cu.zeros(2 * size + 1, "int32")
    refused("read-only", world.broadcast, a.readonly(), (rank + 1) % size)
    refused(f"no first axis that {size} ranks can share", world.reduce_scatter, a)
    refused("own share", world.all_gather, a[1:3], out=a[: 2 * size])
    refused("exchange with itself", world.exchange, a, a.copy(), rank, (rank + 1) % size)


def everything():
    reductions()
    movements()
    other_libraries_arrays()
    order_across_streams()
    barrier()
    if on_gpu or size == 1:  # the stand-in cannot be recorded
        graphs()
    if size > 1:
        refusals()


for kernel, argument in ((slowly_add, 0), (copy, None)):
    kernel(0, 1, None, argument)  # loads it, which makes objects that last
objects = cu._live_objects()
everything()
gc.collect()
cu.sync()
assert cu._live_objects() == objects
print(f"rank {rank} of {size} passed")
