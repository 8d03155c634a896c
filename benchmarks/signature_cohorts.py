"""`signature` on the real cohorts: basal breast cancer, progression in head and neck cancer, and the demo."""

import numpy as np
from harness import DATA

import oncoweave as ow

COHORTS = DATA / "cohorts"


def tcga(name, **more):
    folder = COHORTS / name
    return ow.read(
        expression=folder / "expression_zscores.tsv.gz",
        copy_number=folder / "cn_gistic.tsv.gz",
        mutations=folder / "mutations.maf.gz",
        clinical=[folder / "clinical.tsv.gz", COHORTS / "pancan/tcga_subtypes.tsv.gz"],
        **more,
    )


def show(title, cohort, **options):
    result = ow.signature(cohort, threads=1, **options)
    summary = result.summary
    rates = " | ".join(
        f"{summary[part]['sensitivity']:.3f} / {summary[part]['specificity']:.3f}" for part in ("in_sample", "held_out")
    )
    print(
        f"| {title} | {summary['held_out']['patients']} | {summary['events']} | {rates} | "
        f"{summary['null']['p'] or np.nan:.3f} | {summary['baseline']['auc']:.2f} | {summary['beats_chance']} |",
        list(result.events["event"][:3]),
        flush=True,
    )
    return result


if __name__ == "__main__":
    breast = tcga("tcga_brca", methylation=COHORTS / "tcga_brca/methylation_hm27_gene.tsv.gz")
    basal = {"outcome": "Subtype_mRNA", "positive": "Basal"}
    result = show("BRCA, basal", breast, **basal)
    print(result.summary["held_out"], result.summary["held_out_fully_assayed"], sep="\n")
    for target in result.trade_off.itertuples():
        print(
            f"  target {target.target}: {target.sensitivity:.3f} / {target.specificity:.3f}, {target.events} events, "
            f"{target.patients} patients; logistic "
            f"{result.baseline.sensitivity[result.baseline.specificity >= target.specificity].max():.3f}"
        )
    others = [ow.signature(breast, seed=seed, permutations=0, **basal).summary["held_out"] for seed in range(1, 5)]
    print("  seeds 1 to 4:", [f"{one['sensitivity']:.3f} / {one['specificity']:.3f}" for one in others])
    show("BRCA, basal, --published", breast, published=True, **basal)
    neck = tcga("tcga_hnsc")
    show("HNSC, progression", neck, outcome="PFI")
    show("HNSC, progression within 2 years", neck, outcome="PFI", horizon=2)
    show("HNSC, progression, --published", neck, outcome="PFI", published=True)
    show("Demo, C1A", ow.demo_cohort(), outcome="C1A.C1B", positive="C1A")
