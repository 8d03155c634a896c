"""REML against glimix-core, and a whole transcriptome's time and memory, on one thread.

Usage: regulation.py [PYTHON], where PYTHON is an interpreter that has glimix-core.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import HERE, report, timed

from oncoweave.stats.projection import orthonormal_basis
from oncoweave.stats.relationship import Relationship
from oncoweave.stats.reml import Spectrum, fit_reml

PATIENTS, COVARIATES, VARIANTS, GENES, SHARED_GENES = 500, 13, 700, 40, 2000
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def reml(python, folder):
    rng = np.random.default_rng(0)
    covariates = np.vstack([np.ones(PATIENTS), rng.normal(size=(COVARIATES, PATIENTS))])
    dosages = rng.binomial(2, rng.uniform(0.05, 0.5, (GENES, VARIANTS, 1)), (GENES, VARIANTS, PATIENTS))
    matrices = np.array([Relationship.of(window.astype(float)).matrix for window in dosages])

    def expression(window, count):
        return rng.normal(0, 0.04, (count, VARIANTS)) @ window + rng.normal(size=(count, PATIENTS))

    shared, cis = expression(dosages[0], SHARED_GENES), np.vstack([expression(window, 1) for window in dosages])

    def fit(matrix, genes, basis, terms):
        spectrum = Spectrum.of(matrix, basis)
        rows = (np.vstack([terms, gene]) for gene in genes) if len(terms) else None
        rotated = map(spectrum.rotate, rows) if rows else spectrum.rotate(genes)[:, None]
        return [fit_reml(spectrum, one).heritability for one in rotated]

    np.savez(folder / "data.npz", covariates=covariates, matrices=matrices, shared=shared, cis=cis)
    command = [python, HERE / "peers/regulation.py", folder / "data.npz"]
    peer = json.loads(subprocess.run(command, env=ONE_THREAD, check=True, capture_output=True).stdout)
    basis, none = orthonormal_basis(covariates), covariates[:0]
    tasks = [
        ("one shared matrix", "shared", lambda: fit(matrices[0], shared, basis, none)),
        (
            "the same, covariates refitted for each gene",
            "shared",
            lambda: fit(matrices[0], shared, orthonormal_basis(covariates[:1]), covariates[1:]),
        ),
        (
            "a cis matrix for each gene",
            "cis",
            lambda: [fit(matrices[n], cis[[n]], basis, none)[0] for n in range(GENES)],
        ),
    ]
    for title, kind, work in tasks:
        answer, seconds = timed(work, repeats=2)
        agreement = f"within {np.abs(np.subtract(answer[:GENES], peer[kind]['answer'])).max():.0e}"
        report(f"REML a gene, {title}", seconds / len(answer), "glimix-core", peer[kind]["seconds"], agreement)


def whole_transcriptome(folder):
    oncoweave = [sys.executable, "-m", "oncoweave"]
    sizes = ["--patients", "500", "--genes", "20000", "--probes", "20000", "--mirnas", "800", "--variants", "0"]
    subprocess.run([*oncoweave, "simulate", *sizes, "--out", folder / "cohort"], check=True, capture_output=True)
    command = [*oncoweave, "regulation", folder / "cohort", "--out", folder / "results", "--threads", "1"]
    process = subprocess.Popen(command, env=ONE_THREAD, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"20,000 genes x 500 patients, five sources, with the report: {seconds:.0f} s, {usage.ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # First, since a child's peak memory counts what its parent held.
        whole_transcriptome(Path(scratch))
        reml(sys.argv[1] if len(sys.argv) > 1 else sys.executable, Path(scratch))
