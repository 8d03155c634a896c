import json

import numpy as np
import pandas as pd
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st

import oncoweave as ow
from oncoweave.errors import StoreError
from tests.support import small_tables


@pytest.fixture
def store(small_cohort, tmp_path):
    return small_cohort.save(tmp_path / "cohort")


@pytest.fixture(params=["expression", "copy_number"], ids=["plain", "compressed"])
def stored_layer(request, tmp_path):
    calls = pd.DataFrame(np.arange(2400).reshape(40, 60) % 5 - 2).rename(columns="P{:03}".format, index="G{}".format)
    path = ow.read(expression=small_tables()[0], copy_number=calls).save(tmp_path / "cohort")
    return path, ow.read(path).layer(request.param)


@pytest.fixture(scope="module")
def several_chunks(tmp_path_factory):
    cohort = ow.simulate(patients=1100, genes=1100, probes=0, variants=0)
    whole = {name: cohort.layer(name).to_frame().to_numpy() for name in ("expression", "copy_number")}
    return ow.read(cohort.save(tmp_path_factory.mktemp("chunks"))), whole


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


def test_zarr_reads_the_same_values(stored_layer):
    path, layer = stored_layer
    np.testing.assert_array_equal(zarr.open_array(path / "layers" / layer.name)[:], layer.to_frame())


@given(st.lists(st.integers(0, 1099), max_size=30))
def test_any_rows_can_be_read_in_any_order(several_chunks, rows):
    cohort, whole = several_chunks
    for name, values in whole.items():
        np.testing.assert_array_equal(cohort.layer(name).read(np.array(rows, dtype=int)), values[rows])


def test_a_missing_chunk_is_refused_also_once_the_store_is_open(stored_layer):
    path, layer = stored_layer
    layer.to_frame()
    (path / f"layers/{layer.name}/c/0/0").unlink()
    for read in (layer.to_frame, lambda: ow.read(path)):
        with pytest.raises(StoreError, match=f"cohort is damaged: it lacks layers/{layer.name}/c/0/0"):
            read()


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: old[:-9] + bytes([old[-9] ^ 1]) + old[-8:],
        lambda old: old[:-8],
        lambda old: bytes(len(old)),
        lambda _: bytes(4),
    ],
)
def test_a_corrupt_chunk_is_refused_whichever_row_is_read(stored_layer, damage):
    path, layer = stored_layer
    chunk = path / f"layers/{layer.name}/c/0/0"
    chunk.write_bytes(damage(chunk.read_bytes()))
    with pytest.raises(StoreError, match=f"layers/{layer.name}/c/0/0 is corrupt"):
        layer.read(np.array([0]))


def test_a_changed_digit_in_the_description_is_refused(store):
    (store / "cohort.json").write_text((store / "cohort.json").read_text().replace(".5,", ".7,", 1))
    with pytest.raises(StoreError, match="cohort.json is not as it was written"):
        ow.read(store)


def test_a_store_that_is_replaced_while_open_is_refused(store, small_cohort):
    layer = ow.read(store).layer("expression")
    small_cohort.save(store)
    assert layer.to_frame().shape == (40, 60)
    ow.read(expression=small_tables(seed=1)[0]).save(store, replace=True)
    with pytest.raises(StoreError, match="replaced by another cohort"):
        layer.to_frame()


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
