"""How many swaps, planted in TCGA GBM, the quality checks name."""

import numpy as np
from harness import DATA

import oncoweave as ow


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
    swaps()
