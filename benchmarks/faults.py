"""Kills, interrupts and starves `import` and `run`, and checks what each leaves and what the rerun gives.

    python benchmarks/faults.py [kill] [interrupt] [disk] [worker] [import] [run]

`disk` mounts small file systems in memory, so it needs root. `worker` needs the cluster extra.
"""

import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from harness import HERE, ONCOWEAVE, measure

sys.path.insert(0, str(HERE.parent))

import oncoweave as ow
from tests.servers import dask_cluster
from tests.support import contents

FAULTS = {"kill", "interrupt", "disk", "worker"}
KILLS, INTERRUPTS, DISKS = 50, 10, 6
QUICK = "--set prognosis.splits=20 --set prognosis.random-signatures=10 --set signature.permutations=19"
# Each has an old output, which the new one replaces.
COMMANDS = {
    "import": "import --expression {new}.tsv --methylation betas.tsv --out out/cohort --replace",
    "run": f"run cohort --out out/results --replace --seed {{new}} --outcome response --positive responder {QUICK}",
}


def outputs(folder):
    """Each cohort, analysis and report under `folder`, without the hidden work in progress."""
    found = {}
    for name, content in contents(folder).items():
        unit = "/".join(name.split("/")[: 1 + name.startswith("results/")])
        if not unit.rpartition("/")[2].startswith("."):
            found.setdefault(unit, {})[name] = content
    return found


class Trial:
    def __init__(self, folder, name):
        self.folder, self.name, self.out = folder, name, folder / "out"
        self.command = [*ONCOWEAVE, *COMMANDS[name].format(new=1).split()]
        shutil.rmtree(self.out, ignore_errors=True)
        measure(*ONCOWEAVE, *COMMANDS[name].format(new=0).split(), cwd=folder)
        self.before, self.old = shutil.copytree(self.out, folder / f"before-{name}"), outputs(self.out)
        self.seconds = measure(*self.command, cwd=folder).wall
        self.new, self.files = outputs(self.out), contents(self.out)

    def reset(self):
        for path in self.out.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(self.before, self.out, dirs_exist_ok=True)

    def start(self):
        return subprocess.Popen(self.command, cwd=self.folder, stderr=subprocess.PIPE, text=True)

    def state(self):
        left = outputs(self.out)
        assert left.keys() == self.old.keys(), left.keys()
        for unit, files in left.items():
            assert files in (self.old[unit], self.new[unit]), f"{unit} is neither old nor new"
        return "old" if left == self.old else "new" if left == self.new else "some analyses new"

    def rerun(self):
        said = measure(*self.command, cwd=self.folder).lines
        assert contents(self.out) == self.files, "the rerun differs, or left something behind"
        return any("Going on" in line for _, line in said)

    def stop_at_random(self, how, times):
        rng, states, resumed, slowest = random.Random(how), Counter(), 0, 0
        while states.total() < times:
            self.reset()
            with self.start() as process:
                time.sleep(rng.uniform(0, self.seconds))
                process.send_signal(how)
                sent = time.perf_counter()
                process.communicate()
            if process.returncode:
                slowest = max(slowest, time.perf_counter() - sent)
                states[self.state()] += 1
                resumed += self.rerun()
        print(f"{self.name}, {how.name}: {dict(states)}; {resumed} resumed; slowest stop {slowest:.2f} s", flush=True)

    def fill_the_disk(self):
        used, states = sum(-(-len(content) // 4096) * 4096 for content in contents(self.before).values()), Counter()
        for number in range(DISKS):
            with small_disk(self.out, used + 4096 + int(used * (number / DISKS) ** 3)) as enlarge:
                self.reset()
                with self.start() as process:
                    said = process.communicate()[1]
                assert "Traceback" not in said, said
                assert process.returncode == 0 or (process.returncode == 1 and "No space left" in said), said
                states[f"{self.state()}, status {process.returncode}"] += 1
                enlarge()
                self.rerun()
        print(f"{self.name}, full disk: {dict(states)}", flush=True)


@contextmanager
def small_disk(folder, size):
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    try:
        yield lambda: subprocess.run(["mount", "-o", "remount,size=2g", folder], check=True)
    finally:
        subprocess.run(["umount", folder], check=True)


def lose_a_worker(folder):
    """Every table, summary and model against a local run's, first with both workers."""
    ow.simulate(patients=300, cancers=2, genes=20_000, probes=20_000).save(folder / "large")

    def run(out, *flags):
        words = f"run large --out {out} --outcome response --positive responder {QUICK}".split()
        seconds, files = measure(*ONCOWEAVE, *words, *flags, cwd=folder).wall, contents(folder / out)
        return seconds, {
            name: files[name] for name in files if name.endswith((".tsv", "summary.json", "model.json", ".svg"))
        }

    seconds, local = run("local")
    with dask_cluster(folder) as (address, workers):
        with_both, spread = run("spread", "--scheduler", address)
        threading.Timer(with_both / 2, workers[0].kill).start()
        with_one, survived = run("survived", "--scheduler", address)
        assert workers[0].poll() == -signal.SIGKILL
    assert local == spread == survived, [name for name in local if not local[name] == spread[name] == survived[name]]
    print(
        f"{len(local)} files are equal: {seconds:.0f} s local, {with_both:.0f} s on Dask, {with_one:.0f} s losing one"
    )


def main(folder, wanted, commands):
    ow.simulate(patients=120, genes=600, probes=600, mirnas=40, proteins=40, variants=200).save(folder / "cohort")
    for seed in (0, 1):
        cohort = ow.simulate(patients=300, genes=10_000, probes=10_000, seed=0, prognostic=20 + seed)
        cohort.layer("expression").to_frame().to_csv(folder / f"{seed}.tsv", sep="\t")
    cohort.layer("methylation").to_frame().round(4).to_csv(folder / "betas.tsv", sep="\t")
    for trial in (Trial(folder, name) for name in commands if wanted != {"worker"}):
        if "kill" in wanted:
            trial.stop_at_random(signal.SIGKILL, KILLS)
        if "interrupt" in wanted:
            trial.stop_at_random(signal.SIGINT, INTERRUPTS)
        if "disk" in wanted:
            trial.fill_the_disk()
    if "worker" in wanted:
        lose_a_worker(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), FAULTS & set(sys.argv) or FAULTS, sorted(COMMANDS.keys() & sys.argv or COMMANDS))
