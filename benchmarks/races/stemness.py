"""Training, scoring and single cells on one thread, on simulated data. Memory is each task's own process's peak."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import report, run_r, timed

import oncoweave as ow
from oncoweave.analyses.stemness.published import mrnasi


def peak_megabytes():
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def train():
    from oncoweave.stats.one_class import fit_one_class

    rng = np.random.default_rng(0)
    stem = np.arange(229) < 78
    values = rng.normal(8, 1, (12_945, 229)) + np.outer(rng.normal(0, 0.5, 12_945), stem)
    x = (values - values.mean(axis=1, keepdims=True)).T[stem]
    seconds = timed(lambda: fit_one_class(x))[1]
    print(f"Fit, 78 x 12,945: {seconds:.3f} s, {peak_megabytes():.0f} MB")
    ids = [f"S{number}" for number in range(229)]
    expression = pd.DataFrame(values, [f"G{number}" for number in range(12_945)], ids)
    cohort = ow.read(
        expression=expression, clinical=pd.DataFrame({"patient": ids, "state": np.where(stem, "SC", "EB")})
    )
    for trees in (0, 500):
        seconds = timed(
            lambda trees=trees: ow.stemness_train(cohort, label="state", stem="SC", trees=trees, threads=1), 1
        )[1]
        print(f"All of stemness-train with {trees} trees: {seconds:.2f} s, {peak_megabytes():.0f} MB")


def score():
    index, rng = mrnasi(), np.random.default_rng(0)
    values = np.round(2 ** (14 * index.typical[:, None] + rng.normal(size=(len(index.typical), 1000))), 1)
    raw, seconds = timed(lambda: index.raw(values))
    peer = run_r("stemness.R", x=values, weights=index.weights)
    agreement = f"within {np.abs(raw - peer['answer']).max():.0e}"
    report("Scoring 11,624 genes x 1,000 samples", seconds, "`cor`", peer["seconds"], agreement)
    cohort = ow.read(expression=pd.DataFrame(values, index.features, [f"S{number}" for number in range(1000)]))
    seconds = timed(lambda: ow.stemness(cohort, scores_only=True, threads=1), 1)[1]
    print(f"All of stemness --scores-only: {seconds:.2f} s")


def write_cells(path):
    """100,000 cells by 20,000 genes, with about 2,000 detected in each. A block of cells is repeated."""
    import anndata
    import h5py
    from scipy import sparse

    from oncoweave.reference.genes import coding_symbols

    rng, cells = np.random.default_rng(0), [f"cell{number}" for number in range(100_000)]
    block = sparse.csr_matrix(rng.poisson(rng.lognormal(-3.2, 1.6, 20_000), (1000, 20_000)).astype(np.float32))
    anndata.AnnData(obs=pd.DataFrame(index=cells), var=pd.DataFrame(index=coding_symbols()[:20_000])).write_h5ad(path)
    with h5py.File(path, "a") as file:
        file.pop("X", None)
        anndata.io.write_elem(file, "X", block)
        for _ in range(99):
            anndata.io.sparse_dataset(file["X"]).append(block)


def cells(path):
    start = time.process_time()
    scores = ow.stemness_cells(cells=path, threads=1).cells
    size = f"{scores['raw'].count():,} cells, {scores['genes_detected'].sum() / 1e6:.0f} million values"
    print(f"{size}: {time.process_time() - start:.1f} s, {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    if sys.argv[1:]:
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as folder:
            file = f"{folder}/cells.h5ad"
            for task in (["train"], ["score"], ["write_cells", file], ["cells", file]):
                subprocess.run([sys.executable, __file__, *task], check=True)
