import json

import numpy as np
import pandas as pd
import pytest

import oncoweave as ow
from oncoweave.errors import StoreError


@pytest.fixture
def store(small_cohort, tmp_path):
    return small_cohort.save(tmp_path / "cohort")


@pytest.mark.parametrize("make", [ow.demo_cohort, lambda: ow.simulate(patients=700, genes=1100, probes=10)])
def test_a_cohort_comes_back_whole(make, tmp_path):
    cohort = make()
    again = ow.read(cohort.save(tmp_path / "cohort"))
    assert json.dumps(again.describe()) == json.dumps(cohort.describe())
    assert again.truth == cohort.truth
    pd.testing.assert_frame_equal(again.clinical, cohort.clinical, check_dtype=False)
    pd.testing.assert_frame_equal(again.endpoint().table, cohort.endpoint().table)
    for name, layer in cohort.layers.items():
        pd.testing.assert_frame_equal(again.layer(name).to_frame(), layer.to_frame())
        scattered = np.array([len(layer.features) - 1, 0, 3])
        np.testing.assert_array_equal(again.layer(name).read(scattered), layer.read(scattered))


def test_a_missing_chunk_is_refused(store):
    (store / "layers/expression/c/0/0").unlink()
    with pytest.raises(StoreError, match="lacks layers/expression/c/0/0"):
        ow.read(store)


def test_a_corrupt_chunk_is_refused(store):
    chunk = store / "layers/expression/c/0/0"
    chunk.write_bytes(chunk.read_bytes()[:100] + b"?" + chunk.read_bytes()[101:])
    with pytest.raises(StoreError, match="corrupt"):
        ow.read(store).layer("expression").to_frame()


def test_a_newer_store_is_refused(store):
    manifest = store / "oncoweave.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(StoreError, match="format version 99"):
        ow.read(store)


def test_simulation_follows_its_seed():
    first, again, other = (ow.simulate(patients=30, genes=50, probes=20, seed=seed) for seed in (1, 1, 2))
    assert first.checksum == again.checksum != other.checksum
    assert {layer["normals"] for layer in first.describe()["layers"].values()} == {20}
    assert len(first.layers) == 7
