"""Mixtures, consensus clustering, ComBat and imputation against R, on one thread.

RPMM is not in Debian: set RPMM_RSCRIPT to the Rscript of an environment with conda-forge's r-rpmm and r-jsonlite.
Name some of the tasks to run only those.
"""

import os
import sys

import numpy as np
import pandas as pd
from harness import DATA, report, run_r, timed

import oncoweave as ow
from oncoweave.stats.beta_mixture import MixtureRules, fit_beta_mixtures
from oncoweave.stats.consensus import consensus, draw_samples


def table(name):
    return pd.read_csv(DATA / name, sep="\t", index_col=0)


def mixtures():
    betas = table("methylmix/gbm/meth_tumor.tsv.gz").to_numpy()
    fit, seconds = timed(lambda: fit_beta_mixtures(betas, MixtureRules()), repeats=5)
    peer = run_r("methylmix.R", "mixtures", rscript=os.environ.get("RPMM_RSCRIPT", "Rscript"), x=betas)
    agreement = f"{np.sum(fit.components == peer['answer'])} of {len(betas)} component counts"
    report("Mixtures, 14 genes x 251 tumours", seconds, "`RPMM::blc`", peer["seconds"], agreement)


def clustering():
    dm = table("methylmix/expected/brca27_chr17_ge/dm_values.tsv.gz").to_numpy()

    def pac():
        draws = draw_samples(dm, 500, np.random.default_rng(0))
        return np.array([consensus(draws, k).pac for k in range(2, 7)])

    ours, seconds = timed(pac)
    peer = run_r("methylmix.R", "consensus", x=dm)
    agreement = f"PAC within {np.abs(ours - peer['answer']).max():.3f}"
    report("Consensus, 18 drivers x 292 tumours", seconds, "ConsensusClusterPlus", peer["seconds"], agreement)


def combat():
    bladder = run_r("methylmix.R", "bladder")
    batch, cancer = bladder["batch"], bladder["cancer"]
    for prior, rows in (("parametric", None), ("non-parametric", 2000)):
        values, options = pd.DataFrame(bladder["x"][:rows]), {"protect": cancer, "parametric": prior == "parametric"}
        ours, seconds = timed(lambda values=values, options=options: ow.combat(values, batch, **options).values)
        peer = run_r("methylmix.R", prior, x=values, batch=batch, cancer=pd.factorize(np.array(cancer))[0])
        agreement = f"within {np.abs(ours.to_numpy() - peer['answer']).max():.0e}"
        report(f"ComBat, {prior}, {len(values):,} x 57", seconds, "sva", peer["seconds"], agreement)


def imputation():
    protein = ow.drop_missing(table("methylmix/brca_cptac/protein.tsv.gz"), features=0.5, samples=1).sort_index()
    betas = ow.drop_missing(table("methylmix/brca27_chr17/meth_tumor.tsv.gz")).sort_index()
    whole = table("methylmix/brca450/meth_tumor.tsv.gz").sort_index()
    masked = whole.mask(np.random.default_rng(0).random(whole.shape) < 0.01)
    for name, values in (("probes", betas), ("proteins", protein[:1500]), ("proteins", protein), ("genes", masked)):
        filled, seconds = timed(lambda values=values: ow.impute_knn(values))
        peer, gaps = run_r("methylmix.R", "impute", x=values), values.isna().to_numpy().T
        both = filled.to_numpy().T[gaps], np.array(peer["answer"])
        agreement = f"within {np.abs(both[0] - both[1]).max():.0e}" if len(values) <= 1500 else "both approximate"
        if values is masked:
            errors = (np.sqrt(np.mean((one - whole.to_numpy().T[gaps]) ** 2)) for one in both)
            agreement = "RMS error {:.4f} and {:.4f}".format(*errors)
        report(
            f"Imputation, {len(values):,} {name} x {values.shape[1]}",
            seconds,
            "`impute.knn`",
            peer["seconds"],
            agreement,
        )


if __name__ == "__main__":
    for task in (mixtures, clustering, combat, imputation):
        if task.__name__ in sys.argv[1:] or not sys.argv[1:]:
            task()
