"""The processor time of `survival` and `compare`, on one thread.

python benchmarks/questions.py speed COHORT    on tcga_coadread as imported, beside R scripts that start from its files
"""

import argparse
import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from harness import DATA, HERE, ONCOWEAVE, ONE_THREAD, call, measure

FILES = [DATA / "cohorts/tcga_coadread" / name for name in ("expression_log2_rsem.tsv.gz", "clinical.tsv.gz")]
STAGES = ["--by", "stage", "--groups", "I+II,III+IV"]
# Each with the R script that does the same job, and that script's last arguments.
COMMANDS = [
    (["survival", "--by", "CDKN2A"], ["survival_from_files.R", "CDKN2A", "curve.svg"]),
    (["compare", *STAGES, "--layers", "expression", "--no-pathways"], ["compare_from_files.R", "genes.tsv"]),
    (["compare", *STAGES], None),
]
QUIET = {"env": os.environ | ONE_THREAD}


def command(words, store):
    with TemporaryDirectory() as out:
        return measure(*ONCOWEAVE, words[0], store, *words[1:], "--threads", 1, "--out", out, **QUIET)


def calls(store, analysis, options):
    """Time a function with its figures, from an open cohort: first in its process, and then again."""
    import oncoweave as ow

    cohort, seconds = ow.read(store), []
    for _ in range(4):
        start = time.process_time()
        list(getattr(ow, analysis)(cohort, threads=1, **options).figures)
        seconds.append(time.process_time() - start)
    return seconds[0], median(seconds[1:])


def speed(store, rounds):
    stages = {"by": "stage", "groups": "I+II,III+IV"}
    quick = stages | {"layers": "expression", "pathways": False}
    for analysis, options in [("survival", {"by": "CDKN2A"}), ("compare", quick), ("compare", stages)]:
        _, (first, later) = call("questions.calls", store, analysis, options, **QUIET)
        print(f"ow.{analysis} {options}: the first call {first:.2f} s, later ones {later:.2f} s")
    for words, peer in COMMANDS:
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(command(words, store).processor)
            if peer:
                with TemporaryDirectory() as out:
                    script = ["Rscript", HERE / "peers" / peer[0], *FILES, *peer[1:]]
                    theirs.append(measure(*script, cwd=out, **QUIET).processor)
        print(f"{' '.join(words)}: {median(ours):.2f} s" + (f", and R {median(theirs):.2f} s" if peer else ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed"])
    parser.add_argument("cohort")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    speed(str(Path(given.cohort).resolve()), given.rounds)
