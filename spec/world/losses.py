"""Ways to lose rank 1, chosen by name. Rank 0 prints the error that it gets."""

import ctypes
import os
import signal
import sys
import threading
import time
from pathlib import Path

import cu

LAST_MESSAGE = 1 << 18

world, a, out = cu.world(), cu.zeros(1, "int32"), cu.zeros(1, "int32")
kernels = cu.load(Path(__file__).with_name("kernels.cu"))
copy, wait_while = kernels.kernel("copy"), kernels.kernel("wait_while")
flag = cu.full(1, 1, "int32", memory="pinned")
copy(1, 1, a, a)
world.all_reduce(a)
world.exchange(a, out, world.rank, world.rank)
world.barrier()


def killed():
    Path("ready").touch()
    world.all_reduce(a).item()


def first_message():
    world.recv(a, 1).item()


def full_queue():
    world.all_reduce(a)
    while True:
        copy(1, 1, a, a)


def many_collectives():
    while True:
        world.all_reduce(a)


def unseen_wait():
    """As another library would wait, in the driver."""
    world.all_reduce(a)
    ctypes.CDLL("libcuda.so.1").cuCtxSynchronize()
    cu.sync()


def graph():
    recorded = cu.graph(lambda: world.all_reduce(a))
    recorded()
    cu.sync()


def at_exit():
    world.all_reduce(a)


def interrupted():
    cu.world(timeout=60)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        first_message()
    except KeyboardInterrupt:
        print("KeyboardInterrupt")
    cu.sync()


def interrupted_wait():
    cu.world(timeout=10)
    world.all_reduce(a)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        a.item()
    except KeyboardInterrupt:
        sys.exit(3)


def network_failure():
    cu.world(timeout=60)
    wait_while(1, 1, flag)
    threading.Timer(0.1, Path(os.environ["STAND_IN_FOLDER"], "broken").touch).start()
    cu.sync()


def slow_kernel():
    """Rank 1 has finished, and rank 0 works for longer than the timeout, which is no loss."""
    in_place = ctypes.c_int.from_address(flag.address)
    world.exchange(a, out, 0, 0)
    wait_while(1, 1, flag)
    time.sleep(2)
    in_place.value = 0
    cu.sync()
    print("finished")


def last_message():
    cu.world(timeout=10)
    world.recv(a, 1)
    time.sleep(1)
    print(world.recv(cu.empty(LAST_MESSAGE, "int32"), 1)[-1])


def await_file(name):
    while not Path(name).exists():
        time.sleep(0.02)


scenario = sys.argv[1]
if world.rank == 0:
    cu.world(timeout=1)
    try:
        globals()[scenario]()
    except cu.DeviceFault as error:
        print(error)
elif scenario == "killed":
    await_file("ready")  # or a death that is noticed at once would end rank 0's barrier
    os.kill(os.getpid(), signal.SIGKILL)
elif scenario == "last_message":
    world.send(a, 0)
    world.send(cu.full(LAST_MESSAGE, 7, "int32"), 0)
elif scenario != "slow_kernel":
    await_file("status.0")
