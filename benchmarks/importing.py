"""Import's speed against pandas, its memory on a whole array, and how many planted swaps the checks name."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, timed

import oncoweave as ow
from oncoweave.reference.genes import coding_symbols


def write_matrix(path, features, samples, scale):
    """Simulated values. Lines repeat in a cycle, which saves time here and none in the reader."""
    rng = np.random.default_rng(0)
    lines = ["\t".join(map("{:.4f}".format, rng.random(samples) * scale)) for _ in range(2000)]
    with path.open("w") as file:
        file.write("\t".join(["id", *(f"sample{number}" for number in range(samples))]) + "\n")
        file.writelines(f"{feature}\t{lines[number % len(lines)]}\n" for number, feature in enumerate(features))


def speed(folder):
    path = folder / "expression.tsv"
    write_matrix(path, np.random.default_rng(0).permutation(coding_symbols())[:20_000], 1000, 16)
    _, theirs = timed(lambda: pd.read_csv(path, sep="\t", index_col=0))
    _, ours = timed(lambda: ow.read(expression=path).save(folder / "cohort"))
    print(f"20,000 x 1,000: read and saved in {ours:.2f} s, pandas.read_csv {theirs:.2f} s: {ours / theirs:.2f}x")


def memory(folder):
    path = folder / "betas.tsv"
    write_matrix(path, [f"cg{number:08}" for number in np.random.default_rng(0).permutation(485_000)], 500, 1)
    words = ["import", "--methylation", path, "--out", folder / "array"]
    subprocess.run([sys.executable, "-m", "oncoweave", *words], check=True, stderr=subprocess.DEVNULL)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"485,000 x 500: {usage.ru_maxrss / 1e6:.2f} GB at most, {usage.ru_utime + usage.ru_stime:.0f} s")


def swaps(rounds=20, pairs=5):
    folder = DATA / "cohorts/tcga_gbm"
    cohort = ow.read(expression=folder / "expression_rsem.tsv.gz", copy_number=folder / "cn_gistic.tsv.gz")
    untouched = ow.quality(cohort).swaps
    print("Untouched GBM:", untouched.status.value_counts().to_dict())
    expression = cohort.layer("expression").to_frame()
    copy_number = cohort.layer("copy_number").to_frame()[untouched["sample"]]
    rng, named, wrong = np.random.default_rng(0), 0, 0
    for _ in range(rounds):
        drawn = rng.choice(untouched["sample"], (pairs, 2), replace=False)
        exchanged = dict(drawn) | dict(drawn[:, ::-1])
        found = ow.quality(ow.read(expression=expression.rename(columns=exchanged), copy_number=copy_number)).swaps
        flagged = found.query("status == 'likely swap'")
        claims = [set(pair) for pair in zip(flagged["sample"], flagged.fits_better, strict=True)]
        named += sum(set(pair) in claims for pair in drawn)
        wrong += len(
            set(flagged["sample"]) - exchanged.keys() - set(untouched.query("status == 'likely swap'")["sample"])
        )
    print(f"Planted swaps named: {named} of {rounds * pairs}; other samples newly flagged: {wrong}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # First, since a child process starts with its parent's peak.
        memory(Path(scratch))
        speed(Path(scratch))
    swaps()
