import numpy as np
import pandas as pd
import pytest

from oncoweave.analyses.stemness.published import mrnasi
from tests.support import DATA


@pytest.fixture(scope="session")
def real():
    """Reads a table of the real stemness data."""
    return lambda name: pd.read_csv(DATA / "stemness" / name, sep="\t", index_col=0)


@pytest.fixture(scope="session")
def transcriptomes():
    """Six simulated tumours with every gene of mRNAsi at about its usual level, unlogged."""
    index, rng = mrnasi(), np.random.default_rng(0)
    logs = 14 * index.typical[:, None] + rng.normal(size=(len(index.typical), 6))
    return pd.DataFrame(2**logs, index.features.rename("gene"), list("ABCDEF"))
