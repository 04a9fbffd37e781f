"""A suite spread over a real Slurm cluster of one node, and over GNU parallel, then merged."""

import collections
import contextlib
import json
import os
from pathlib import Path

import pytest
from servers import free_port, serving, wait_until
from support import ASSAY, ROOT, assay, need, need_root, run, runs_of

JOB_SCRIPT = ROOT / "scripts" / "suite.sbatch"
EXPECTED = {f"b{i}": 1 + i % 2 for i in range(7)}


@pytest.fixture
def suite():
    benchmarks = [{"name": name, "command": ["true"], "runs": runs} for name, runs in EXPECTED.items()]
    Path("suite.json").write_text(json.dumps({"benchmarks": benchmarks}))
    return "suite.json"


def merged_counts(*inputs):
    assay("merge", "--strict", "--force", "-o", "all.assay", *inputs)
    return collections.Counter(found["name"] for found in runs_of("all.assay"))


def slurm_configuration(folder):
    # Slurm listens on every address unless it is told to bind to that of its host name.
    return f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=localhost Default=YES State=UP
"""


@pytest.fixture(scope="module")
def slurm(scratch):
    """The environment in which Slurm's commands reach the test's own cluster."""
    need_root()
    folder = scratch / "slurm"
    folder.mkdir(mode=0o755)
    (folder / "slurm.conf").write_text(slurm_configuration(folder))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    env = {"SLURM_CONF": str(folder / "slurm.conf"), "ASSAY": str(ASSAY)}
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    munged = [need("munged"), "--foreground", *(f"--{o}={folder}/munge.{name}" for o, name in files.items())]
    # In a namespace of their own the daemons' host is called localhost, so they bind to loopback.
    as_localhost = [need("unshare"), "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
    with contextlib.ExitStack() as servers:
        servers.enter_context(serving(folder / "munged.log", *munged))
        wait_until((folder / "munge.socket").exists, "munged")
        for daemon in ("slurmctld", "slurmd"):
            command = [*as_localhost, need(daemon), "-D"]
            servers.enter_context(serving(folder / f"{daemon}.log", *command, env={**os.environ, **env}))
        wait_until(lambda: "idle" in run(need("sinfo"), "-ho%T", env=env, check=False).stdout, "the node")
        yield env


def submit(slurm, *arguments):
    job = run("sbatch", "--parsable", *arguments, env=slurm).stdout.strip()
    wait_until(lambda: not run("squeue", "-hj", job, env=slurm).stdout, "the job")


def test_a_slurm_array_runs_each_benchmark_once_and_a_second_submission_fills_the_gap(slurm, suite):
    array = ["--array=2-6:2", JOB_SCRIPT, suite, "the shards", "--tag", "fleet=slurm"]
    submit(slurm, *array)
    assert merged_counts("the shards") == EXPECTED
    assert {found["tags"]["fleet"] for found in runs_of("all.assay")} == {"slurm"}

    Path("the shards/shard-4.assay").unlink()
    finished = Path("the shards/shard-2.assay").read_bytes()
    refused = assay("merge", "--strict", "-o", "gap.assay", "the shards", check=False)
    assert refused.returncode == 1 and "shard 1/3 is missing" in refused.stderr
    submit(slurm, *array)
    assert merged_counts("the shards") == EXPECTED
    assert Path("the shards/shard-2.assay").read_bytes() == finished


def test_the_job_script_explains_itself_outside_an_array(suite):
    result = run(JOB_SCRIPT, suite, "shards", check=False)
    assert result.returncode == 2 and "sbatch --array" in result.stderr


def test_gnu_parallel_runs_each_benchmark_once(suite, here):
    shard = [ASSAY, "suite", "--shard", "{}/9", "-o", "shard-{}.assay", suite]
    run(need("parallel"), "--will-cite", "-j2", *shard, ":::", *range(9), env={"PARALLEL_HOME": here})
    assert merged_counts(*here.glob("shard-*.assay")) == EXPECTED
