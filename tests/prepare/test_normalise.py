import numpy as np
import pandas as pd
import pytest

import oncoweave as ow
from oncoweave.engine.runner import Runner
from oncoweave.errors import InputError
from oncoweave.prepare.design import design_of
from oncoweave.prepare.normalise import view_of
from tests.support import assert_close, from_r

R = from_r("expression")
COUNTS = pd.DataFrame(R["counts"]).rename(index="row{:03}".format, columns="s{:02}".format)


def normalised(method):
    view = view_of(ow.read(expression=COUNTS).layer("expression")).normalised(method, Runner(block_cells=64))
    return view.rows(np.arange(20))


def test_normalisations_equal_r():
    scaled = R["counts"][:20] / R["upper_quartile"] * 1000
    assert_close(normalised("upper-quartile"), np.log2(scaled + 1), 1e-10)
    assert_close(normalised("z-score"), scaled, 1e-8)
    assert_close(normalised("voom"), R["log_cpm"], 1e-10)
    assert_close(normalised("log"), np.log2(R["counts"][:20] + 1), 1e-10)


def test_m_values_become_betas():
    betas = pd.DataFrame([[0.1, 0.5], [0.9, 0.3]], ["cg00000001", "cg00000002"], ["A", "B"])
    layer = ow.read(methylation=np.log2(betas / (1 - betas))).layer("methylation")
    assert_close(view_of(layer).rows(np.arange(2)), betas, 1e-6)


def test_levels_become_terms_and_gaps_stay_gaps():
    design = design_of(pd.DataFrame({"arm": ["b", "B", "a", None], "dose": [1.0, 2, 3, 4]}))
    assert design.terms == ("arm: a", "dose")
    np.testing.assert_array_equal(design.values[0], [0, 0, 1, np.nan])


def test_a_numeric_column_with_stray_text_is_not_taken_for_levels():
    with pytest.raises(InputError, match="twelve"):
        design_of(pd.DataFrame({"size": ["1", "2", "3", "4", "twelve"]}))
