"""`import` then `prognosis` on the real cohorts, as a user runs them; then GBM with its outcomes shuffled."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA

import oncoweave as ow

COHORTS = DATA / "cohorts"
CDR = COHORTS / "pancan/tcga_cdr.tsv.gz"
RUNS = [(name, COHORTS / name / "expression_rsem.tsv.gz", ()) for name in ("tcga_acc", "tcga_gbm")]
RUNS += [
    (name, COHORTS / f"pancan_zscores/{name}.tsv.gz", flags)
    for name, flags in [("gbmlgg", ()), ("gbmlgg", ("--no-by-cancer",))]
    + [(name, ()) for name in ("kirc", "lihc", "luad", "blca", "coadread")]
]


def oncoweave(*words):
    subprocess.run([sys.executable, "-m", "oncoweave", *words], check=True, stderr=subprocess.DEVNULL)


def external(model):
    for name in ("freije", "phillips"):
        files = {role: COHORTS / f"glioma_external/{name}_{role}.tsv.gz" for role in ("expression", "clinical")}
        prediction = ow.predict(model, ow.read(**files), restandardise=True)
        print(
            f"  {name}: C-index {prediction.summary['validation']['c_index']:.3f}, coverage "
            f"{prediction.scores.coverage.min():.2f}"
        )


def real_outcomes():
    for name, expression, flags in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            start, cohort = time.perf_counter(), Path(folder, name)
            oncoweave("import", "--expression", expression, "--clinical", CDR, "--out", cohort)
            oncoweave("prognosis", cohort, "--out", folder, *flags)
            summary = json.loads(Path(folder, "prognosis/summary.json").read_text())
            c_indices = " | ".join(f"{value:.3f}" for value in summary["held_out"]["c_index"].values())
            print(
                f"| {name} {' '.join(flags)} | {summary['patients']} | {c_indices} | "
                f"{time.perf_counter() - start:.0f} s |",
                flush=True,
            )
            if name == "gbmlgg":
                external(Path(folder, "prognosis/model.json"))


def shuffled_outcomes(times=20):
    cohort = ow.read(expression=RUNS[1][1], clinical=CDR)
    expression, outcomes = cohort.layer("expression").to_frame(), cohort.endpoint().table
    outcomes = outcomes[outcomes.index.isin(cohort.tumours("expression").index)]
    summaries = []
    for seed in range(times):
        drawn = outcomes.sample(frac=1, random_state=seed)
        columns = {"OS.time": drawn.time.to_numpy(), "OS": drawn.event.to_numpy(dtype=int)}
        shuffled = ow.read(expression=expression, clinical=pd.DataFrame(columns, outcomes.index))
        summaries.append(ow.prognosis(shuffled, random_signatures=0).summary)
    print(
        f"Shuffled {times} times: held-out C-index "
        f"{np.mean([one['held_out']['c_index']['molecular'] for one in summaries]):.3f},",
        f"in-sample {np.mean([one['in_sample']['c_index'] for one in summaries]):.3f};",
        f"{sum(one['held_out']['beats_chance'] for one in summaries)} claim to beat chance;",
        f"{sum(one['screen']['significant'] > 0 for one in summaries)} have a gene at FDR 5%.",
    )


if __name__ == "__main__":
    real_outcomes()
    shuffled_outcomes()
