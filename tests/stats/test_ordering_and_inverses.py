import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from oncoweave.stats.inverse import inverses
from oncoweave.stats.ordering import ascending_order
from tests.support import assert_close

NEARLY_TIED = st.sampled_from([0.1, np.nextafter(0.1, 1), np.nextafter(0.1, 0), 0.0, -0.0, np.nan, -np.nan])


@settings(derandomize=True, deadline=None)
@given(arrays(float, array_shapes(max_dims=2, min_side=0, max_side=20), elements=st.floats() | NEARLY_TIED))
def test_the_order_sorts_each_row_with_its_gaps_last(values):
    order = ascending_order(values)
    np.testing.assert_array_equal(np.take_along_axis(values, order, axis=-1), np.sort(values))
    assert (np.sort(order) == np.arange(values.shape[-1])).all()


def test_inverses_agree_with_lapack():
    rows = np.random.default_rng(0).normal(size=(50, 13, 20))
    products = rows @ rows.swapaxes(1, 2)
    assert_close(inverses(products), np.linalg.inv(products), 1e-10)
    assert inverses(products[:, :0, :0]).shape == (50, 0, 0)
