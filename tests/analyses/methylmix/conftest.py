import numpy as np
import pandas as pd
import pytest

import oncoweave as ow

GENES = ["BRCA1", "CDH1", "MGMT", "MLH1", "EGFR", "MYC", "TP53", "KRAS"]


@pytest.fixture
def tables():
    """Simulated gene-level tables. The first four genes are silenced in the first 25 of 60 tumours."""
    rng = np.random.default_rng(0)
    patients = [f"P{number:02}" for number in range(60)]
    betas = pd.DataFrame(rng.beta(5, 45, (8, 60)), GENES, patients)
    betas.iloc[:4, :25] = rng.beta(21, 9, (4, 25))
    return {
        "methylation": betas,
        "normal_methylation": pd.DataFrame(rng.beta(5, 45, (8, 10)), GENES, [f"N{number}" for number in range(10)]),
        "expression": 9 - 4 * betas + rng.normal(0, 0.6, betas.shape),
    }


@pytest.fixture
def analyse(tmp_path):
    """A quick run on tables or on cohorts."""
    sets = tmp_path / "sets.gmt"
    sets.write_text("\t".join(["repair", "-", *GENES[:5]]) + "\n")

    def run(*given, **options):
        cohorts = [ow.read(**one) if isinstance(one, dict) else one for one in given]
        return ow.methylmix(
            *cohorts, **{"resamples": 3, "consensus_draws": 20, "threads": 1, "gene_sets": sets} | options
        )

    return run


@pytest.fixture(scope="session")
def simulated():
    return ow.simulate(patients=150, genes=600, probes=900, proteins=200, mirnas=0)


@pytest.fixture(scope="session")
def found(simulated):
    return ow.methylmix(simulated, resamples=5, consensus_draws=100, threads=1)
