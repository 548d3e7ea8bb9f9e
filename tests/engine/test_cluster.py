"""The demo through a real one-node SLURM on loopback. Needs root, and Debian's slurm packages."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from snakemake.utils import available_cpu_count

from spoofbench.base.bundle import ROOT
from support.clips import locked_digests, make_corpus, small_config
from support.runs import run_workflow, spoofbench, write_config
from support.service import scoring_service

pytestmark = pytest.mark.cluster
# The executor plugin strips SLURM_CONF, so the config cannot be elsewhere.
SLURM_CONF = Path("/etc/slurm/slurm.conf")
SETTINGS = """ClusterName=spoofbench-test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={state}/munge.socket
StateSaveLocation={state}/controller
SlurmdSpoolDir={state}/node
SlurmctldPidFile={state}/controller.pid
SlurmdPidFile={state}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs=32 RealMemory=64000 State=UNKNOWN
PartitionName=test Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=other Nodes=ALL MaxTime=INFINITE State=UP
"""
THROUGH_SLURM = [
    *("--profile", "slurm", "--slurm-no-account", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", 3, "--seconds-between-status-checks", 2),
]


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"{what} did not happen"
        time.sleep(0.5)


@pytest.fixture
def slurm(tmp_path_factory):
    if (
        SLURM_CONF.exists()
        or Path("/etc/slurm-llnl/slurm.conf").exists()
        or "SLURM_CONF" in os.environ
    ):
        pytest.fail("This machine already has a SLURM config; the test will not touch it.")
    if os.geteuid() or not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"])):
        pytest.fail("Run as root, after: apt-get install slurmctld slurmd slurm-client munge")
    state = tmp_path_factory.mktemp("slurm")
    (state / "munge.key").write_bytes(os.urandom(128))
    (state / "munge.key").chmod(0o400)
    with ExitStack() as stack:

        def start(*command):
            log = stack.enter_context((state / f"{command[0]}.log").open("w"))
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(daemon.terminate)

        SLURM_CONF.parent.mkdir(exist_ok=True)
        SLURM_CONF.write_text(SETTINGS.format(host=socket.gethostname().split(".")[0], state=state))
        stack.callback(SLURM_CONF.unlink)
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "-Ff", *(f"--{flag}={state}/munge.{end}" for flag, end in files.items()))
        wait_until((state / "munge.socket").exists, "munge's start")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(lambda: "idle" in output("sinfo"), "the node's start")
        stack.callback(output, "scancel", "--user=root")
        yield


def test_the_demo_gives_the_local_digests_through_slurm(slurm, tmp_path):
    spoofbench(tmp_path, "run", *THROUGH_SLURM, timeout=3000)
    for benchmark in ("demo", "demo_hsad"):
        assert locked_digests(tmp_path, benchmark) == locked_digests(ROOT, benchmark)
    assert (tmp_path / "results/report.html").exists()
    states = output("squeue", "--noheader", "--states=all", "--format=%T").split()
    jobs = len(list(tmp_path.glob("results/.state/stamps/**/*.json")))
    assert set(states) == {"COMPLETED"} and len(states) < 0.7 * jobs
    print(f"{jobs} jobs in {len(states)} submissions")


def test_a_detector_gets_its_threads_and_the_default_partition(slurm, tmp_path):
    make_corpus(tmp_path, 2)
    command = (
        "echo $SLURM_JOB_PARTITION {threads} > seen; "
        "awk -F, 'NR > 1 {print $1, NR}' {manifest} > {scores}"
    )
    detector = {"name": "d", "command": command, "higher_is": "spoof", "resources": {"threads": 32}}
    write_config(tmp_path, {**small_config(conditions=[]), "detectors": [detector]})
    partition = ["--default-resources", "slurm_partition=other"]
    spoofbench(tmp_path, "run", "scores", *THROUGH_SLURM, *partition, timeout=1000)
    assert "other 32" in output("squeue", "--states=all", "--format=%P %C").splitlines()
    # The node only claims 32 CPUs, and Snakemake lowers the threads to those that the job can use.
    assert (tmp_path / "seen").read_text() == f"other {min(32, available_cpu_count())}\n"


@pytest.mark.parametrize(
    ("resources", "options"),
    [
        ({"gpus": 2, "gpu_model": "a100"}, {"--gpus=a100:2"}),
        ({"gpus": 2, "gres": "gpu:a100:2"}, {"--gres=gpu:a100:2"}),
    ],
)
def test_gpus_are_asked_for_on_one_node(slurm, tmp_path, resources, options):
    """The node has no GPU, so a stand-in records the submission and refuses it."""
    make_corpus(tmp_path, 2)
    detector = {"name": "d", "command": "true {scores}", "higher_is": "spoof"}
    config = {**small_config(conditions=[]), "detectors": [detector | {"resources": resources}]}
    run_workflow(tmp_path, config, "splits")
    (tmp_path / "sbatch").write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/asked; echo No GPU >&2; exit 1'
    )
    (tmp_path / "sbatch").chmod(0o755)
    path = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run = spoofbench(tmp_path, "run", "scores", *THROUGH_SLURM, env=path, check=False, timeout=300)
    assert "No GPU" in run.stdout
    words = (tmp_path / "asked").read_text().split("--wrap")[0].split()
    assert {word for word in words if word.startswith(("--gpus", "--gres"))} == options
    assert "--nodes=1" in words


def test_a_service_is_called_from_the_submitting_host(slurm, tmp_path):
    make_corpus(tmp_path, 2)
    with scoring_service() as service:
        write_config(tmp_path, {**small_config(conditions=[]), "detectors": [service.detector()]})
        spoofbench(tmp_path, "run", "scores", *THROUGH_SLURM, timeout=1000)
    submitted = output("squeue", "--states=all", "--format=%k")
    assert len(service.calls) == 2 and "rule_render" in submitted
    assert "service" not in submitted and "detect" not in submitted
