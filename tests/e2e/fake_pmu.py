"""Machines with hardware counters: fixtures/programs/fake_pmu.c, under the sysfs tree of each."""

import os
from pathlib import Path

from support import missing, need, need_root, run

DEVICES = Path("/sys/bus/event_source/devices")
JOULES_A_COUNT = 2**-32
POWER = {
    "type": 102,
    "cpumask": 0,
    "events/energy-pkg": "config=2",
    "events/energy-pkg.scale": "2.3283064365386962890625e-10",
    "events/energy-pkg.unit": "Joules",
}


def core(number, cpus, **events):
    files = {"type": number, "format/event": "config:0-7", **({"cpus": cpus} if cpus else {})}
    return {**files, **{f"events/{name}": f"event={code:#x}" for name, code in events.items()}}


def pmus_of(machine):
    others = f"1-{os.cpu_count() - 1}"
    arm = {"cpu_cycles": 0x11, "inst_retired": 0x08, "br_mis_pred": 0x10}
    return {
        "plain": {"cpu": core(4, None)},
        "intel": {"cpu_core": core(4, "0", slots=0x40), "cpu_atom": core(101, others)},
        "arm": {
            "armv8_cortex_a76": core(100, "0", l1d_cache_refill=0x03, **arm),
            "armv8_cortex_a55": core(101, others, **arm),
        },
        "apple": {
            "apple_firestorm_pmu": core(100, "0", cycles=0x02, instructions=0x8C),
            "apple_icestorm_pmu": core(101, others, cycles=0x02, instructions=0x8C),
        },
    }[machine.partition("-")[0]]


def within(build, machine, user=None):
    """The words that run a command on the machine, starting on CPU 0. `opened` then gives its events."""
    need_root()
    if not {0, 1} <= os.sched_getaffinity(0) or run(need("unshare"), "-m", "true", check=False).returncode:
        missing("CPUs 0 and 1, and mount namespaces")
    for pmu, files in {**pmus_of(machine), "power": POWER}.items():
        for name, text in files.items():
            path = Path(machine, pmu, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
    script = f'mount --bind {machine} {DEVICES} && FAKE_PMU_LOG=opened exec "$@"'
    as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else []
    fake = build("programs/fake_pmu.c")
    return ["unshare", "-m", "sh", "-c", script, "sh", *as_user, fake, machine, "taskset", "-c", "0"]


def opened():
    """The (thread, CPU, "leader" or "member") of each hardware event that the last command opened."""
    return [
        (int(tid), int(cpu), role)
        for tid, cpu, role in map(str.split, Path("opened").read_text().splitlines())
    ]
