"""Several ranks, in both languages: on NCCL with a GPU, and otherwise on a stand-in for it."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import ROOT, environment_with, need_cpu_device, need_gpu, raises, run_script

import cu

PROGRAMS = ROOT / "spec" / "world"
STAND_IN = Path(cu.__file__).parents[2] / "spec" / "world" / "libstand_in_nccl.so"
INTERPRETERS = {".lua": "lua5.4", ".py": sys.executable}
SECONDS_ALLOWED = 45
TIMED_OUT = "rank 0 of 2 gave up on the others: a collective did not finish within 1 s"

# NCCL puts two ranks on one GPU only if it takes them for two machines. The launcher never sees a
# rank fail, since it would kill the others before they could notice.
RANK_WRAPPER = """rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$RANK}}
NCCL_HOSTID=rank$rank "$@" >stdout.$rank 2>stderr.$rank; echo $? >status.$rank"""


def torchrun(rank, size):
    return {"RANK": rank, "WORLD_SIZE": size, "LOCAL_RANK": rank, "MASTER_PORT": 29500}


def srun(rank, size):
    place = {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": size, "SLURM_LOCALID": rank}
    return place | {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}


def open_mpi(rank, size):
    place = {"RANK": rank, "SIZE": size, "LOCAL_RANK": rank}
    return {f"OMPI_COMM_WORLD_{name}": place[name] for name in place} | {"PMIX_NAMESPACE": "job"}


def mpich(rank, size):
    place = {"PMI_RANK": rank, "PMI_SIZE": size, "MPI_LOCALRANKID": rank, "MPI_LOCALNRANKS": size}
    return place | {"CU_WORLD_JOB": "job"}


class Job:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.environment = {
            "CU_DEVICE": cu.device().kind,
            "CU_NCCL": STAND_IN if cu.device().kind == "cpu" else None,
            "CU_WORLD_DIR": folder,
            "CU_WORLD_TIMEOUT": 30,
            "STAND_IN_FOLDER": folder,
            "NCCL_SOCKET_IFNAME": "lo",
            "NCCL_IB_DISABLE": 1,
            "NCCL_RAS_ENABLE": 0,
            "OMPI_ALLOW_RUN_AS_ROOT": 1,
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
            "OMPI_MCA_rmaps_base_oversubscribe": 1,
            "OMPI_MCA_hwloc_base_binding_policy": "none",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        }

    def start(self, command, **changes):
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment_with(self.environment | changes),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def start_code(self, code, **changes):
        return self.start([sys.executable, "-c", f"import cu\n{code}"], **changes)

    def run(self, program, *arguments, size=2):
        """Under mpirun, where there is one. Gives each rank's status, stdout and stderr."""
        command = [
            "sh",
            "-c",
            RANK_WRAPPER,
            "sh",
            INTERPRETERS[program.suffix],
            program,
            *arguments,
        ]
        if shutil.which("mpirun"):
            started = [self.start(["mpirun", "-n", str(size), *command])]
        else:
            started = [self.start(command, **torchrun(rank, size)) for rank in range(size)]
        for process in started:
            output = output_of(process)
            assert process.returncode == 0, output
        return [self.outcome(rank) for rank in range(size)]

    def outcome(self, rank):
        status, stdout, stderr = (
            (self.folder / f"{name}.{rank}").read_text() for name in ("status", "stdout", "stderr")
        )
        return SimpleNamespace(status=int(status), stdout=stdout, stderr=stderr)

    def files(self):
        return list(self.folder.glob("cu-world-*/*"))

    def await_file(self):
        deadline = time.monotonic() + SECONDS_ALLOWED
        while not self.files():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return self.files()[0]

    def stop(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)  # which mpirun passes on
                process.communicate(timeout=SECONDS_ALLOWED)


def output_of(process):
    return process.communicate(timeout=SECONDS_ALLOWED)[0]


@pytest.fixture
def job(tmp_path):
    made = Job(tmp_path)
    yield made
    made.stop()


@pytest.fixture
def cpu_job(job):
    """For what happens before NCCL has a part, and is the same on any device."""
    job.environment |= {"CU_DEVICE": "cpu", "CU_NCCL": STAND_IN}
    return job


def several():
    return 2 if cu.device().kind == "gpu" else 3


@pytest.mark.parametrize("program", ["collectives.lua", "collectives.py"])
def test_every_collective(job, program):
    size = several()
    for rank, result in enumerate(job.run(PROGRAMS / program, size=size)):
        assert result.status == 0, result
        assert result.stdout.endswith(f"rank {rank} of {size} passed\n")
    assert job.files() == []


@pytest.mark.parametrize("program", ["collectives.lua", "collectives.py"])
def test_a_world_of_one_needs_no_nccl(job, program):
    path = PROGRAMS / program
    # A batch script has these variables, though it runs alone.
    alone = job.start(
        [INTERPRETERS[path.suffix], path], CU_NCCL=None, SLURM_NTASKS=4, SLURM_PROCID=0
    )
    assert output_of(alone) == "rank 0 of 1 passed\n"


@pytest.mark.parametrize("program", ["heat_ranks.lua", "heat_ranks.py"])
def test_the_example_equals_one_process(job, program):
    results = job.run(ROOT / "examples" / program, size=several())
    assert [result.status for result in results] == [0] * several(), results
    assert f"{several()} ranks" in results[0].stdout


@pytest.mark.parametrize(
    "program", [["killed.lua"], ["losses.py", "killed"]], ids=["lua", "python"]
)
def test_a_killed_rank_is_an_error_for_the_others(job, program):
    survivor, victim = job.run(PROGRAMS / program[0], *program[1:])
    assert (survivor.status, victim.status) == (0, 128 + signal.SIGKILL), (survivor, victim)
    assert "rank 0 of 2 gave up on the others" in survivor.stdout


@pytest.mark.parametrize(
    "wait", ["first_message", "full_queue", "many_collectives", "unseen_wait", "graph"]
)
def test_a_stuck_rank_times_out(job, wait):
    if wait in ("unseen_wait", "graph"):
        need_gpu("the stand-in for NCCL queues no work")
    survivor, _ = job.run(PROGRAMS / "losses.py", wait)
    assert survivor.status == 0 and TIMED_OUT in survivor.stdout, survivor


def test_a_stuck_rank_times_out_at_exit(job):
    survivor, _ = job.run(PROGRAMS / "losses.py", "at_exit")
    assert survivor.status == 0 and TIMED_OUT in survivor.stderr, survivor


def test_ctrl_c_ends_a_call_that_waits_for_a_rank(job):
    survivor, _ = job.run(PROGRAMS / "losses.py", "interrupted")
    assert survivor.status == 0 and "KeyboardInterrupt\n" in survivor.stdout, survivor
    assert "a collective was interrupted" in survivor.stdout


def test_ctrl_c_ends_a_wait_for_a_collective(job):
    need_gpu("the stand-in for NCCL leaves no work to wait for")
    survivor, _ = job.run(PROGRAMS / "losses.py", "interrupted_wait")
    assert survivor.status == 3, survivor


def test_a_last_message_arrives_though_its_sender_has_left(job):
    receiver, sender = job.run(PROGRAMS / "losses.py", "last_message")
    assert (receiver.status, sender.status) == (0, 0), (receiver, sender)
    assert receiver.stdout.endswith("7\n")


def test_a_network_failure_ends_any_wait(job):
    need_cpu_device("only the stand-in for NCCL fails on demand")
    survivor, _ = job.run(PROGRAMS / "losses.py", "network_failure")
    assert survivor.status == 0 and "remote process exited" in survivor.stdout, survivor


def test_work_after_the_last_collective_may_take_any_time(job):
    last, first = job.run(PROGRAMS / "losses.py", "slow_kernel")
    assert (last.status, first.status) == (0, 0) and "finished" in last.stdout, (last, first)


@pytest.mark.parametrize(("rank", "missing"), [(0, "ranks 1, 2 of 3"), (2, "rank 0 of 3")])
def test_missing_ranks_are_named(job, rank, missing):
    alone = job.start_code("cu.world(timeout=0.2)", **torchrun(rank, 3))
    assert f"{missing} did not join within 0.2 s (CU_WORLD_TIMEOUT)" in output_of(alone)
    assert job.files() == []


def test_a_missing_rank_is_named_in_lua(job):
    lua = ["lua5.4", "-e", "require('cu').world()"]
    alone = job.start(lua, CU_WORLD_TIMEOUT=0.2, **torchrun(0, 2))
    assert "rank 1 of 2 did not join within 0.2 s" in output_of(alone)


def test_a_rank_that_dies_while_connecting(cpu_job):
    cpu_job.environment["STAND_IN_DIES_CONNECTING"] = 1
    cpu_job.start_code("cu.world()", **torchrun(1, 2))
    cpu_job.await_file()
    first = cpu_job.start_code("cu.world(timeout=2)", **torchrun(0, 2))
    assert "did not connect the 2 ranks within 2 s" in output_of(first)


SAY_PLACE = "w = cu.world(); print(w.rank, w.size, w.local_rank, cu.zeros(1).device.number)"


@pytest.mark.parametrize("launcher", [torchrun, srun, open_mpi, mpich])
def test_each_launcher_gives_the_place_and_the_device(cpu_job, launcher):
    # Any of the others may itself have been started by srun.
    cpu_job.environment |= srun(0, 1) | {"CU_CPU_DEVICES": 2}
    ranks = [cpu_job.start_code(SAY_PLACE, **launcher(rank, 3)) for rank in range(3)]
    assert [output_of(rank) for rank in ranks] == ["0 3 0 0\n", "1 3 1 1\n", "2 3 2 0\n"]


@pytest.mark.parametrize("leftover", [b"", b"stale".ljust(128, b"\0")], ids=["ask", "answer"])
def test_an_earlier_runs_leftovers_do_no_harm(cpu_job, leftover):
    earlier = cpu_job.start_code("cu.world()", **torchrun(1, 2))
    file = cpu_job.await_file()
    earlier.kill()
    output_of(earlier)
    file.write_bytes(leftover)
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    ranks = [cpu_job.start_code(SAY_PLACE, **torchrun(rank, 2)) for rank in (1, 0)]
    assert [output_of(rank) for rank in ranks] == ["1 2 1 0\n", "0 2 0 0\n"]


def test_another_job_gets_no_answer_and_ctrl_c_ends_its_wait(cpu_job):
    other = cpu_job.start_code("cu.world()", **torchrun(1, 2) | {"MASTER_PORT": 1})
    cpu_job.await_file()
    first = cpu_job.start_code("cu.world(timeout=0.2)", **torchrun(0, 2))
    assert "rank 1 of 2 did not join" in output_of(first)
    other.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in output_of(other)
    assert cpu_job.files() == []


def test_a_folder_that_others_can_open_is_refused(cpu_job):
    folder = cpu_job.folder / f"cu-world-{os.geteuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert "is not private" in output_of(cpu_job.start_code("cu.world()", **torchrun(1, 2)))


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"CU_NCCL": None}, "NCCL needs a GPU, and the device is the CPU device"),
        ({"CU_NCCL": "./absent.so"}, "pip install nvidia-nccl-cu1"),
        ({"RANK": 2}, 'RANK is "2", but must be a number from 0 to 1'),
        ({"WORLD_SIZE": "two"}, 'WORLD_SIZE is "two"'),
        ({"LOCAL_RANK": None}, "but LOCAL_RANK is not"),
        ({"MASTER_PORT": None}, "Set CU_WORLD_JOB"),
        ({"CU_WORLD_TIMEOUT": "soon"}, "must be a positive number of seconds"),
        ({"CU_WORLD_DIR": None, "HOME": None}, "set CU_WORLD_DIR"),
    ],
)
def test_bad_settings_say_what_to_do(cpu_job, changes, part):
    assert part in output_of(cpu_job.start_code("cu.world()", **torchrun(0, 2) | changes))


def test_there_is_one_world():
    world = cu.world()
    assert (world.rank, world.size, world.local_rank, world.device) == (0, 1, 0, cu.device())
    assert cu.world() == world and "rank 0 of 1" in repr(world)
    timeouts = run_script("print(cu.world().timeout, cu.world(timeout=2.5).timeout)")
    assert timeouts.stdout == "600.0 2.5\n"


def test_bad_arguments_are_refused_by_name():
    world, a = cu.world(), cu.zeros(4, "int32")
    for part, call in {
        'no operator "xor"': lambda: world.all_reduce(a, "xor"),
        "no sum of int16": lambda: world.all_reduce(a.view("int16")),
        "no max of bool": lambda: world.reduce_scatter(a.view("bool"), "max"),
        "no prod of complex64": lambda: world.all_reduce(a.view("complex64"), "prod"),
        "read-only": lambda: world.all_reduce(a.readonly()),
        "int32 of shape (4), got int32 of shape (2)": lambda: world.all_gather(a, out=a[:2]),
        "got float64": lambda: world.all_reduce(a, out=cu.zeros(4)),
        "out overlaps": lambda: world.all_reduce(a[:2], out=a[1:3]),
        "no first axis": lambda: world.reduce_scatter(cu.array(1)),
        "there is no rank 1": lambda: world.broadcast(a, 1),
        "rank 0 is this one": lambda: world.send(a, 0),
        "arrays overlap": lambda: world.exchange(a, a, 0, 0),
        "4 bytes, but receives 8": lambda: world.exchange(a[:1], a[2:], 0, 0),
        "a positive number of seconds": lambda: cu.world(timeout=0),
    }.items():
        with raises(cu.ArgumentError, part):
            call()
    with raises(cu.Error, "a barrier is not possible while a graph is being recorded"):
        cu.graph(world.barrier)
