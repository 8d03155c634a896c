"""The gene page and the report at pan-cancer size.

Fitting 33 cancers is not what is measured, so each analysis runs on two small simulated cancers of 20,000 genes,
and one cancer's result is copied 33 times with its evidence shuffled among the genes.
"""

import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import oncoweave as ow
from oncoweave.results.folder import renew_report

CANCERS = 33
OPTIONS = {
    "prognosis": {"splits": 5, "random_signatures": 5},
    "stemness": {},
    "methylmix": {},
    "regulation": {},
    "signature": {"outcome": "response", "permutations": 19},
}


def copies(result, rng):
    """Figures are left out of the copies: a report of this many cancers only links to them."""
    first = next(iter(result.by_cancer.values()), result)
    page = first.page.model_copy(update={"sections": []})
    wanted = {"evidence", *(chart.table for chart in page.gene_charts)} & first.tables.keys()
    for number in range(CANCERS):
        genes = first.evidence.gene.unique()
        renamed = dict(zip(genes, rng.permutation(genes), strict=True))
        tables = {name: first.tables[name].assign(gene=lambda table, to=renamed: table.gene.map(to)) for name in wanted}
        yield f"SIM{number:02}", replace(first, tables=tables, draw=lambda: page, by_cancer={})


def main(results):
    cohort, rng = ow.simulate(genes=20_000, patients=160, cancers=2), np.random.default_rng(0)
    for name, options in OPTIONS.items():
        result = getattr(ow, name)(cohort, **options)
        replace(result, by_cancer=dict(copies(result, rng))).save(results, renew=False)
    report = renew_report(results)
    ow.gene(results, "TP53")
    start = time.perf_counter()
    rows = len(ow.gene(results, "EGFR").table)
    print(f"A gene's page of {rows} results in Python: {time.perf_counter() - start:.2f} s")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("body[data-ready]")
        print(f"The report: {report.stat().st_size / 1e6:.1f} MB, open in {time.perf_counter() - start:.2f} s")
        page.get_by_label("Gene", exact=True).fill("EGFR")
        start = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_selector("#gene .chart svg")
        print(f"A gene's page in the report: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
