"""Small downloads written for the purpose, one for each trap."""

import gzip
import json
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import oncoweave as ow
from oncoweave.errors import InputError, OutputError
from oncoweave.io import limits
from oncoweave.io.formats.geo import series_clinical
from tests.support import left_out, matrix, small_tables


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = text.replace("|", "\t").encode()
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder


def meta(kind, datatype, file, stable_id="x", more=""):
    return f"genetic_alteration_type: {kind}\ndatatype:{datatype}\nstable_id: {stable_id}\n{more}data_filename: {file}"


STUDY = {
    "meta_a_zscores.txt": meta("MRNA_EXPRESSION", "Z-SCORE", "z.txt", "rna_seq_v2_mrna_median_Zscores"),
    "z.txt": "Hugo_Symbol|A|B|C\nTP53|-1|0|1\n",
    "meta_rsem.txt": meta("MRNA_EXPRESSION", "CONTINUOUS", "rsem.txt", "rna_seq_v2_mrna"),
    "rsem.txt": "Hugo_Symbol|Entrez_Gene_Id|A|B|C\nTP53|7157|100.5|200.5|300.5\n|1956|1.5|2.5|3.5\n",
    "normals/meta_normal.txt": meta("MRNA_EXPRESSION", "CONTINUOUS", "normal.txt"),
    "normals/normal.txt": "Hugo_Symbol|A\nTP53|999.5\n",
    "meta_methylation.txt": meta("GENERIC_ASSAY", "LIMIT-VALUE", "m.txt", more="generic_assay_type: METHYLATION\n"),
    "m.txt": "ENTITY_STABLE_ID|NAME|DESCRIPTION|TRANSCRIPT_ID|A|B\ncg00000001|TP53|Body|NM_1|0.1|0.9\n",
    "meta_rppa.txt": meta("PROTEIN_LEVEL", "LOG2-VALUE", "p.csv"),
    "meta_mutations.txt": meta("MUTATION_EXTENDED", "MAF", "maf.txt", "mutations"),
    "maf.txt": (
        "Hugo_Symbol|Entrez_Gene_Id|Variant_Classification|Tumor_Sample_Barcode\nMLL2|8085|Nonsense_Mutation|A\n"
    ),
    "case_lists/cases_sequenced.txt": "stable_id: s_sequenced\ncase_list_ids: A|B|D",
    "meta_panels.txt": meta("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", "data_gene_panel_matrix.txt"),
    "data_gene_panel_matrix.txt": "SAMPLE_ID|mutations\nA|WXS\nB|SMALL\n",
    "data_gene_panel_small.txt": "stable_id: SMALL\ngene_list: TP53|EGFR",
}


def packed(folder, archive):
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(folder, "study")
    return archive


def test_a_cbioportal_study(tmp_path):
    folder = write(tmp_path / "study", STUDY)
    cohort = ow.read(folder)
    assert cohort.layer("expression").to_frame().loc["TP53"].to_dict() == {
        "A": 100.5,
        "A (normal)": 999.5,
        "B": 200.5,
        "C": 300.5,
    }
    assert list(cohort.layer("expression").features) == ["EGFR", "TP53"]
    assert cohort.layer("methylation").shape == (1, 2)
    calls = cohort.layer("mutations").to_frame(["KMT2D", "TP53"])
    assert list(calls.columns) == ["A", "B", "D"]
    np.testing.assert_array_equal(calls, [[1, np.nan, 0], [0, 0, 0]])
    assert left_out(cohort)["meta files name a data file that is absent"] == 1
    archive = packed(folder, tmp_path / "study.tar.gz")
    assert ow.read(archive).checksum == cohort.checksum
    assert list(ow.read(methylation=archive).layers) == ["methylation"]


STAR = "# gene-model: GENCODE v36\ngene_id|gene_name|gene_type|unstranded|tpm_unstranded\nN_unmapped|||99|\n"
STAR += "ENSG00000141510.18|TP53|protein_coding|{}|1.5\nENSG00000002586.20|CD99|protein_coding|50|1\n"
STAR += "ENSG00000002586.20_PAR_Y|CD99|protein_coding|0|0\n"
MAF = "#version gdc-1.0.0\nHugo_Symbol|Variant_Classification|Tumor_Sample_Barcode\n"
CART = {
    "gdc_sample_sheet.2025.tsv": "File ID|File Name|Data Type|Project ID|Case ID|Sample ID|Sample Type\n"
    "1|a.star_gene_counts.tsv|x|CPTAC-3|P1|P1-01|Primary Tumor\n2|b.star_gene_counts.tsv|x|CPTAC-3|P1|P1-06|Solid "
    "Tissue Normal\n"
    "3|c.maf.gz|x|CPTAC-3|P1, P1|P1-31, P1-01|Blood Derived Normal, Primary Tumor\n"
    "4|d.maf.gz|x|CPTAC-3|P2, P2|P2-01, P2-31|Primary Tumor, Blood Derived Normal\n"
    "5|e.level3betas.txt|x|CPTAC-3|P1|P1-01|Primary Tumor\n6|f.level3betas.txt|x|CPTAC-3|P2|P2-01|Primary Tumor\n"
    "7|lost.star_gene_counts.tsv|x|CPTAC-3|P2|P2-01|Primary Tumor\n",
    "1/a.star_gene_counts.tsv": STAR.format(700),
    "2/b.star_gene_counts.tsv": STAR.format(300),
    "3/c.maf.gz": MAF + "TP53|Missense_Mutation|an-aliquot\n",
    "4/d.maf.gz": MAF,
    "5/e.level3betas.txt": "cg00000001|NA\ncg00000002|0.25\n",
    "6/f.level3betas.txt": "cg00000001|0.5\ncg00000003|0.75\n",
    "clinical.tsv": "case_id|case_submitter_id|vital_status|days_to_death|days_to_last_follow_up|treatment_type\n"
    "u|P1|Alive|'--|100|Drug\nu|P1|Alive|'--|100|Radiation\nv|P2|Dead|800|'--|Drug\n",
    "follow_up.tsv": "case_submitter_id|days_to_follow_up\nP1|950\nP1|400\n",
}


def test_a_gdc_cart(tmp_path):
    cohort = ow.read(write(tmp_path, CART))
    assert cohort.layer("expression").to_frame().to_dict("list") == {"P1-01": [50, 700], "P1-06": [50, 300]}
    assert list(cohort.normals("expression")) == ["P1-06"]
    assert cohort.layer("mutations").to_frame().to_dict("list") == {"P1-01": [1], "P2-01": [0]}
    np.testing.assert_array_equal(
        cohort.layer("methylation").to_frame(), [[np.nan, 0.5], [0.25, np.nan], [np.nan, 0.75]]
    )
    assert cohort.endpoint().table.to_numpy().tolist() == [[950, False], [800, True]]
    assert left_out(cohort)["files are in the sample sheet but not in the download"] == 1
    (tmp_path / "gdc_sample_sheet.2025.tsv").unlink()
    with pytest.raises(InputError, match="sample sheet"):
        ow.read(tmp_path)


def test_a_death_that_only_the_follow_up_knows(tmp_path):
    head = "bcr_patient_uuid|bcr_patient_barcode|{}|vital_status|last_contact_days_to|death_days_to\n"
    codes = "a|b|c|d|e|f\nCDE_ID:|CDE_ID:1|CDE_ID:|CDE_ID:5|CDE_ID:|CDE_ID:\n"
    files = {
        "nationwidechildrens.org_clinical_patient_x.txt": head.format("gender")
        + codes
        + "u|TCGA-AA-0001|MALE|Alive|2651|[Not Applicable]\n",
        "nationwidechildrens.org_clinical_follow_up_x.txt": head.format("bcr_followup_barcode")
        + codes
        + "u|TCGA-AA-0001|F1|Dead|[Not Available]|6972\n",
    }
    assert ow.read(write(tmp_path, files)).endpoint().table.to_numpy().tolist() == [[6972, True]]


@pytest.mark.parametrize(
    ("unit", "offset", "scale"), [("log2(count+1)", 1, "counts"), ("log2(tpm+0.001)", 0.001, "linear")]
)
def test_xenas_logarithm_is_undone_with_its_own_offset(unit, offset, scale, tmp_path):
    values = pd.DataFrame([[0, 7], [1000, 50]], ["ENSG00000000000.1", "TP53"], ["A", "B"])
    np.log2(values + offset).round(4).to_csv(tmp_path / "data.gz", sep="\t")
    (tmp_path / "data.json").write_text(json.dumps({"unit": unit, "dataSubType": "gene expression RNAseq"}))
    layer = ow.read(write(tmp_path, {"genes.probemap": "id|gene\nENSG00000000000.1|EGFR\n"})).layer("expression")
    np.testing.assert_allclose(layer.to_frame(["EGFR", "TP53"]), values, rtol=1e-4)
    assert layer.scale == scale


def test_firehose_picks_its_measure_by_the_second_row(tmp_path):
    text = "Hybridization REF|A|A|A|B|B|B\nComposite Element REF" + "|Beta_value|Gene_Symbol|Chromosome" * 2
    write(
        tmp_path,
        {"x.methylation.data.txt": text + "\ncg00000001|0.25|TP53|17|NA|TP53|17\ncg00000002|0.5|NA|1|0.75|NA|1\n"},
    )
    np.testing.assert_array_equal(ow.read(tmp_path).layer("methylation").to_frame(), [[0.25, np.nan], [0.5, 0.75]])


SERIES = '!Series_title|"x"\n!Sample_geo_accession|"GSM1"|"GSM2"\n!series_matrix_table_begin\n"ID_REF"|"GSM1"|"GSM2"\n'


def test_a_series_gets_its_genes_from_the_platform(tmp_path):
    gaps = "".join(f"{number}_at||5.5\n" for number in range(1200))
    files = {
        "GSE1_series_matrix.txt.gz": SERIES + gaps + "7157|6.5|7.5\n1956|8.5|9.5\n!series_matrix_table_end\n",
        "GPL1.annot": (
            "^Annotation\n#ID = x\n!platform_table_begin\nID|Gene symbol\n7157|MYC\n1956|A1BG /// "
            "A2M\n!platform_table_end\n"
        ),
    }
    values = ow.read(write(tmp_path, files)).layer("expression").to_frame()
    assert values.dropna().T.to_dict("list") == {"1956": [8.5, 9.5], "MYC": [6.5, 7.5]}


@given(st.lists(st.permutations(["age: 1", "time: 2:30", "sex: m"]), min_size=1, max_size=4))
def test_characteristics_are_read_by_key_in_any_order(tmp_path_factory, samples):
    lines = [
        "|".join(["!Sample_characteristics_ch1", *(f'"{cell}"' for cell in row)]) for row in zip(*samples, strict=True)
    ]
    text = "\n".join(["!Sample_geo_accession" + "|GSM" * len(samples), *lines, "!series_matrix_table_begin\n"])
    table = series_clinical(write(tmp_path_factory.mktemp("geo"), {"s.txt": text}) / "s.txt")
    assert table[["age", "time", "sex"]].drop_duplicates().to_numpy().tolist() == [["1", "2:30", "m"]]


def test_two_genes_that_became_one_date_are_both_kept():
    cohort = ow.read(expression=matrix("AB", ["1-Mar", "1-Mar", "2024-09-09", "Mar-07"]))
    assert list(cohort.layer("expression").features) == ["1-Mar", "1-Mar (2)", "MARCHF7", "SEPTIN9"]
    assert "are ambiguous (1-Mar)" in " ".join(cohort.account.notes)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("rna.tsv", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"),
        ("study.tar.gz.zip", "<!DOCTYPE html><html>404</html>", "error page"),
        ("clinical.xlsx", "<?xml version='1.0'?><Error>AccessDenied</Error>", "error page"),
        ("GSE1_series_matrix.txt", SERIES + "1_at|5|6\n", "cut short"),
        ("GSE1_series_matrix.txt", SERIES + "!series_matrix_table_end\n", "supplementary"),
        ("mystery.txt", "a|b\n1|2\n", "not clear what"),
    ],
)
def test_what_is_not_data_is_named(name, text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        ow.read(write(tmp_path, {name: text}) / name)


@given(st.floats(0.01, 0.97))
def test_an_archive_cut_anywhere_is_refused(tmp_path_factory, share):
    folder = tmp_path_factory.mktemp("cut")
    archive = packed(write(folder / "study", STUDY), folder / "study.tar.gz")
    archive.write_bytes(archive.read_bytes()[: int(share * archive.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        ow.read(archive)


def test_no_member_lands_outside(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../escaped.tsv", "x")
    with pytest.raises(InputError, match="outside its folder"):
        ow.read(tmp_path / "a.zip")
    matrix("AB").to_csv(tmp_path / "private.csv")
    link = tarfile.TarInfo("expression.csv")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.csv")
    with tarfile.open(tmp_path / "b.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InputError, match="not clear what"):
        ow.read(tmp_path / "b.tar")


def test_limits_refuse_before_reading(tmp_path):
    huge = tarfile.TarInfo("rna.tsv")
    huge.size = limits.UNPACKED_BYTES + 1
    (tmp_path / "huge.tar").write_bytes(huge.tobuf(tarfile.GNU_FORMAT) + bytes(1024))
    write(tmp_path, {"long_rna.gz": "x" * (limits.LINE_CHARACTERS + 1), "wide_rna.gz": "x|" * limits.COLUMNS})
    for name, cause in (("huge.tar", "GB unpacked"), ("long_rna.gz", "characters"), ("wide_rna.gz", "columns")):
        with pytest.raises(InputError, match=f"limit.*{cause}"):
            ow.read(tmp_path / name)


def test_too_many_members_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MEMBERS", 5)
    with pytest.raises(InputError, match="5 members"):
        ow.read(packed(write(tmp_path / "study", STUDY), tmp_path / "study.tar.gz"))


def test_a_failed_import_leaves_the_cohort_whole(command, tmp_path):
    write(tmp_path, {"rna.tsv": "gene|A|B\nTP53|5.5|6.5\n", "bad_rna.tsv": "gene|A|B\nTP53|5.5|six\n"})
    assert command("import", "rna.tsv", "--out", "cohort")[0] == 0
    assert command("import", "bad_rna.tsv", "--out", "cohort", "--replace")[0] == 1
    assert ow.read("cohort").layer("expression").to_frame().to_numpy().tolist() == [[5.5, 6.5]]


@pytest.mark.parametrize("name", ["tables", "cohort.h5mu"])
def test_an_export_imports_as_it_was(name, tmp_path):
    if name != "tables":
        pytest.importorskip("mudata")
    cohort = ow.demo_cohort()
    again = ow.read(ow.export(cohort, tmp_path / name))
    assert again.describe()["layers"].keys() == cohort.layers.keys()
    for layer in cohort.layers:
        pd.testing.assert_frame_equal(again.layer(layer).to_frame(), cohort.layer(layer).to_frame())
        assert again.layer(layer).scale == cohort.layer(layer).scale
    pd.testing.assert_frame_equal(again.endpoint().table, cohort.endpoint().table)
    with pytest.raises(OutputError):
        ow.export(ow.read(expression=matrix("AB")), tmp_path / name)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_an_h5ad_file_is_read_in_blocks_and_closed(form, tmp_path, monkeypatch):
    anndata = pytest.importorskip("anndata")
    monkeypatch.setattr("oncoweave.io.sources.annotated.block_rows", lambda _: 7)
    values, path = small_tables()[0], tmp_path / "x.h5ad"
    names = {"obs": pd.DataFrame(index=values.columns), "var": pd.DataFrame(index=values.index)}
    anndata.AnnData(form(values.T.to_numpy()), **names).write_h5ad(path)
    assert ow.read(path).checksum == ow.read(expression=values).checksum
    # A file that was left open could not be written again.
    anndata.AnnData(**names).write_h5ad(path)
    with pytest.raises(InputError, match="have no X"):
        ow.read(path)


def test_anndata_and_parquet(tmp_path):
    anndata = pytest.importorskip("anndata")
    values = matrix("AB")
    data = anndata.AnnData(values.T, obs=pd.DataFrame({"age": [50, 60]}, ["A", "B"]))
    data.write_h5ad(tmp_path / "x.h5ad")
    values.to_parquet(tmp_path / "x.parquet")
    assert ow.read(data).checksum == ow.read(tmp_path / "x.h5ad").checksum
    assert list(ow.read(data).clinical.age) == [50, 60]
    assert {ow.read(protein=one, protein_ids="genes").checksum for one in (data, tmp_path / "x.parquet", values)} == {
        ow.read(protein=values, protein_ids="genes").checksum
    }


def test_illuminas_own_sheet_and_manifest(tmp_path, monkeypatch):
    """Simulated scans stand in for the parser, so that this runs without the extra."""
    rng, truth = np.random.default_rng(0), np.tile([0.1, 0.5, 0.9], 200)
    colours = np.repeat(["Grn", "Red", ""], 200)
    scans = {"Grn": rng.normal(300, 40, (2, 600)), "Red": rng.normal(500, 60, (2, 600))}
    signal = rng.uniform(4000, 9000, 600) * np.array([1 - truth, truth])
    signal[:, 0] = -100
    scans["Grn"][:, :200] += signal[:, :200]
    scans["Red"][:, 200:400] += 2 * signal[:, 200:400]
    scans["Red"][0, 400:] += 2 * signal[0, 400:]
    scans["Grn"][0, 400:] += signal[1, 400:]
    monkeypatch.setattr(
        "oncoweave.io.sources.idat._intensities", lambda path, addresses: scans[path.stem[-3:]].ravel()[addresses]
    )
    rows = [f"cg{n:08},{n},{600 + n if colour else ''},{colour}" for n, colour in enumerate(colours)]
    files = {
        "manifest.csv": (
            "Illumina, Inc.\n[Heading]\nLoci Count,600\n[Assay]\nIlmnID,AddressA_ID,AddressB_ID,Color_Channel\n"
        )
        + "\n".join(rows)
        + "\n[Controls]\n1,STAINING\n",
        "SampleSheet.csv": (
            "[Header],,,\nDate,2024,,\n[Data],,,\nSample_Name,Sentrix_ID,Sentrix_Position,age\nT1,123,R01C01,50\n"
        ),
        "123/123_R01C01_Grn.idat": "",
        "123/123_R01C01_Red.idat": "",
    }
    betas = ow.read(write(tmp_path, files)).layer("methylation").to_frame()["T1"]
    assert betas.isna().tolist() == [True] + [False] * 599
    assert np.abs(betas - truth).mean() < 0.015
