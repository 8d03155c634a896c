"""limma over a whole layer, with voom's weights where the layer was normalised for them."""

import numpy as np
import pandas as pd

from oncoweave.engine.runner import Runner
from oncoweave.prepare.normalise import PatientMatrix
from oncoweave.stats.arrays import Floats, Ints
from oncoweave.stats.limma import LinearFits, fit_linear, moderate
from oncoweave.stats.multiple_testing import benjamini_hochberg
from oncoweave.stats.voom import variance_trend


def differential(matrix: PatientMatrix, design: Floats, runner: Runner) -> pd.DataFrame:
    """Test the last column of `design` (patients x terms). Rows run from the smallest p."""
    if matrix.method == "z-score":
        matrix = matrix.normalised("upper-quartile", runner)
    label = "Comparing groups"
    fits = LinearFits.join(list(runner.map_blocks(lambda values, _: fit_linear(values, design), matrix, label)))
    if matrix.method == "voom" and np.count_nonzero(fits.df > 0) > 1:
        trend = variance_trend(fits, matrix.depth)

        def weighted(values: Floats, _: Ints) -> LinearFits:
            return fit_linear(values, design, trend.weights(values, design))

        fits = LinearFits.join(list(runner.map_blocks(weighted, matrix, label)))
    tests = moderate(fits)
    table = pd.DataFrame(
        {
            "feature": matrix.features,
            "difference": tests.effect,
            "mean": fits.mean,
            "t": tests.t.round(10),
            "p": tests.p,
            "q": benjamini_hochberg(tests.p),
            "gene": matrix.genes,
        }
    )
    return table.sort_values("t", key=abs, ascending=False, kind="stable", ignore_index=True)
