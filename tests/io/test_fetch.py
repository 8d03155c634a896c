"""`fetch` against a loopback server that behaves as each portal is documented to, faults included."""

import gzip
import hashlib
import io
import json
import tarfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

import pytest

import oncoweave as ow
from oncoweave.errors import DownloadError
from oncoweave.io.fetch import client, gdc
from tests.servers import serving


class Portal:
    """`routes` gives bytes, or a function of the request's body. `faults` are used up one a request."""

    def __init__(self):
        self.routes, self.faults, self.requests = {}, [], []

    def handler(self):
        portal = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def reply(self, status, body=b"", length=None, **headers):
                self.send_response(status)
                for name, value in ({"Content-Length": length or len(body)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def do_GET(self):
                portal.requests.append((unquote(self.path), self.headers["Range"]))
                body = portal.routes.get(unquote(self.path))
                if body is None:
                    return self.reply(403)
                if callable(body):
                    return self.reply(
                        200, json.dumps(body(self.rfile.read(int(self.headers["Content-Length"])))).encode()
                    )
                fault, tag = portal.faults.pop(0) if portal.faults else None, hashlib.sha256(body).hexdigest()
                if isinstance(fault, int):
                    return self.reply(fault, **{"Retry-After": 0})
                if fault in ("page", "corrupt"):
                    return self.reply(200, b"<html>Busy</html>" if fault == "page" else body[::-1])
                if self.headers["Range"] and self.headers["If-Range"] in (None, tag):
                    start = int(self.headers["Range"][6:-1])
                    return self.reply(
                        206, body[start:], ETag=tag, **{"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}
                    )
                return self.reply(200, body[: len(body) // 2] if fault == "cut" else body, len(body), ETag=tag)

            do_POST = do_GET  # noqa: N815

        return Handler


@pytest.fixture
def portal(monkeypatch, tmp_path):
    monkeypatch.setattr(client, "FIRST_WAIT", 0)
    monkeypatch.setattr(client, "_CHUNK", 16)
    monkeypatch.setenv("ONCOWEAVE_CACHE", str(tmp_path / "cache"))
    fake = Portal()
    with serving(fake.handler()) as fake.address:
        yield fake


def study(value):
    files = {
        "meta_rna.txt": "genetic_alteration_type: MRNA_EXPRESSION\ndatatype: CONTINUOUS\ndata_filename: rna.txt",
        "rna.txt": f"Hugo_Symbol\tA\tB\nTP53\t{value}\t6.5\n",
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            info = tarfile.TarInfo(f"acc/{name}")
            info.size = len(text)
            tar.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()


def first_value(cohort):
    return cohort.layer("expression").to_frame().iloc[0, 0]


def test_cbioportal_survives_every_fault_resumes_and_caches(portal, command):
    portal.routes = {"/acc.tar.gz": study(5.5), "/study_list.json": b'["acc", "brca"]'}
    assert command("fetch", "cbioportal", "--list", "--address", portal.address)[1] == "acc\nbrca\n"
    portal.faults = [429, 503, "page", "cut"]
    assert command("fetch", "cbioportal", "acc", "--address", portal.address, "--out", "cohort")[0] == 0
    assert portal.requests[-1][1].startswith("bytes=")
    portal.routes = {}
    assert first_value(ow.fetch("cbioportal", "acc", address=portal.address)) == first_value(ow.read("cohort")) == 5.5
    assert "See --list" in command("fetch", "cbioportal", "other", "--address", portal.address, "--out", "new")[2]


def test_two_versions_of_a_file_are_not_spliced(portal):
    portal.routes, portal.faults = {"/acc.tar.gz": study(5.5)}, ["cut"]
    with pytest.raises(DownloadError, match="Run it again"):
        ow.fetch("cbioportal", "acc", address=portal.address, retries=0)
    portal.routes = {"/acc.tar.gz": study(7.5)}
    assert first_value(ow.fetch("cbioportal", "acc", address=portal.address)) == 7.5


def test_xena_fetches_the_usual_data_sets_with_their_units(portal, command):
    rows = [
        {"name": "TCGA.ACC.sampleMap/HiSeqV2_PANCAN", "text": "{}"},
        {"name": "TCGA.ACC.sampleMap/HiSeqV2", "text": '{"unit": "log2(norm_count+1)"}'},
        {"name": "survival/ACC_survival.txt", "text": "{}"},
    ]
    portal.routes = {
        "/data/": lambda _: [row | {"cohort": "TCGA Adrenocortical Cancer (ACC)"} for row in rows],
        "/download/TCGA.ACC.sampleMap/HiSeqV2.gz": gzip.compress(b"sample\tA\tB\nTP53\t3\t4\n"),
        "/download/TCGA.ACC.sampleMap/HiSeqV2_PANCAN.gz": gzip.compress(b"sample\tA\tB\nTP53\t-1\t1\n"),
        "/download/survival/ACC_survival.txt": b"sample\tOS\tOS.time\nA\t1\t900\nB\t0\t20\n",
    }
    cohort = ow.fetch("xena", "acc", address=portal.address)
    assert (first_value(cohort), cohort.layer("expression").scale, cohort.endpoint().events) == (7, "linear", 1)
    assert (
        ow.fetch("xena", "acc", address=portal.address, dataset=rows[0]["name"]).layer("expression").scale
        == "log-ratio"
    )
    assert command("fetch", "xena", "--list", "--address", portal.address)[1] == "TCGA Adrenocortical Cancer (ACC)\n"


def paged(hits):
    def answer(body):
        query = json.loads(body)
        start, size = query.get("from", 0), query.get("size", 10)
        ordered = hits if "sort" in query else hits[start:] + hits[:start]
        return {"data": {"hits": ordered[start : start + size], "pagination": {"total": len(hits)}}}

    return answer


def test_gdc_pages_in_order_and_checks_each_file(portal, monkeypatch):
    monkeypatch.setattr(gdc, "PAGE", 2)
    files, cases = [], []
    for number in range(5):
        content = gzip.compress(f"ENSG00000141510.1\t{100 + number}\nENSG00000146648.1\t7\n".encode())
        patient = f"TCGA-AA-000{number}"
        sample = {"submitter_id": f"{patient}-01A", "tissue_type": "Tumor", "tumor_descriptor": "Primary"}
        portal.routes[f"/data/id{number}"] = content
        files.append(
            {
                "file_id": f"id{number}",
                "file_name": f"../{number}.htseq.counts.gz",
                "md5sum": hashlib.md5(content).hexdigest(),
                "file_size": len(content),
                "data_type": "Gene Expression Quantification",
                "cases": [{"submitter_id": patient, "samples": [sample]}],
            }
        )
        diagnoses = [
            {"diagnosis_is_primary_disease": primary, "days_to_last_follow_up": days}
            for primary, days in ((False, 5000), (True, 10))
        ]
        cases.append(
            {
                "submitter_id": patient,
                "demographic": {"vital_status": "Alive"},
                "diagnoses": diagnoses,
                "follow_ups": [{"days_to_follow_up": 900}],
            }
        )
    portal.routes |= {"/files": paged(files), "/cases": paged(cases)}
    portal.faults = ["corrupt", "cut", 500]
    cohort = ow.fetch("gdc", "TCGA-ACC", address=portal.address)
    assert cohort.layer("expression").to_frame().loc["TP53"].tolist() == [100, 101, 102, 103, 104]
    assert cohort.endpoint().table.time.tolist() == [900] * 5


def test_a_short_listing_is_refused(portal):
    portal.routes["/files"] = lambda _: {"data": {"hits": [], "pagination": {"total": 3}}}
    with pytest.raises(DownloadError, match="0 of its 3"):
        ow.fetch("gdc", "TCGA-ACC", address=portal.address)
