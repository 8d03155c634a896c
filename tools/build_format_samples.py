"""Stores a small simulated cohort, a results folder and a model of each kind, with what they give today.

Run it once for each new format version, and never over an older sample:
python tools/build_format_samples.py tests/formats/version-1.zip
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import oncoweave as ow

target = Path(sys.argv[1]).resolve()
if target.exists():
    sys.exit(f"{target} exists, and later releases must go on opening it.")

with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    ow.simulate(patients=80, genes=150, probes=150, mirnas=10, proteins=60, variants=50).save("cohort")
    cohort = ow.read("cohort")
    ow.prognosis(cohort, screen_only=True).save("results", renew=False)
    reference = {"label": "differentiation_subtype", "stem": cohort.clinical.differentiation_subtype.max()}
    results = {
        "prognosis": ow.prognosis(cohort, splits=5, random_signatures=0),
        "stemness": ow.stemness_train(cohort, **reference),
        "methylmix": ow.methylmix(cohort),
        "signature": ow.signature(cohort, outcome="response", positive="responder", permutations=19),
    }
    for name, result in results.items():
        result.model.save(f"models/{name}.json")
        result.model.predict(cohort).to_csv(f"models/{name}.csv", index=False)
    shutil.make_archive(str(target.with_suffix("")), "zip")
