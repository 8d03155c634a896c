"""Germline genotypes from PLINK's bed or a VCF, as counts of one allele."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.cohort.layer import Stored
from oncoweave.cohort.variants import variant_name
from oncoweave.engine.extras import optional_library
from oncoweave.engine.runner import block_rows, spans
from oncoweave.errors import InputError
from oncoweave.io.formats.genome_build import settle_build
from oncoweave.io.matrices.raw import RawMatrix, ScratchRows
from oncoweave.io.tables.text import reading
from oncoweave.reference.positions import plain_chromosome
from oncoweave.vocabulary import Build

_Variant = tuple[str, int, str]


def read_genotypes(path: Path, build: Build | None, account: Account) -> RawMatrix:
    is_plink = path.suffix.lower() == ".bed"
    if not is_plink and not path.name.lower().endswith((".vcf", ".vcf.gz", ".bcf")):
        raise InputError(f"{path} is not PLINK's .bed or a .vcf, .vcf.gz or .bcf. Give --genotypes one of those.")
    with reading(path):
        variants, labels, values = _plink(path) if is_plink else _vcf(path, account)
    if not variants or not labels:
        raise InputError(f"{path} holds no genotypes.")
    plain = {chromosome: plain_chromosome(chromosome) for chromosome in {variant[0] for variant in variants}}
    places = pd.DataFrame({"chromosome": [plain[one[0]] for one in variants], "position": [one[1] for one in variants]})
    # Each variant is freed as it is named, since there may be millions.
    backwards = (variants.pop() for _ in range(len(variants)))
    names = [variant_name(plain[chromosome], position, name) for chromosome, position, name in backwards][::-1]
    raw = RawMatrix(str(path), "variant", names, [""] * len(names), labels, values, scale="dosage")
    return replace(raw, build=settle_build(places, build, str(path), account))


def _plink(path: Path) -> tuple[list[_Variant], list[str], Stored]:
    reader = optional_library("bed_reader", "genotypes", "Reading PLINK files")
    for companion in (path.with_suffix(".bim"), path.with_suffix(".fam")):
        if not companion.is_file():
            raise InputError(f"{path} needs {companion.name} beside it.")
    try:
        with reader.open_bed(path, num_threads=1) as bed, ScratchRows(bed.iid_count) as rows:
            for block in spans(bed.sid_count, block_rows(bed.iid_count)):
                rows.add(bed.read(np.s_[:, block], dtype="float32").T)
            ids = zip(bed.chromosome.tolist(), bed.bp_position.tolist(), bed.sid.tolist(), strict=True)
            return list(ids), bed.iid.tolist(), rows.array()
    except (ValueError, IndexError) as error:
        raise InputError(f"{path} is not a whole PLINK file set ({error}).") from error


def _vcf(path: Path, account: Account) -> tuple[list[_Variant], list[str], Stored]:
    library = optional_library("cyvcf2", "genotypes", "Reading a VCF")
    variants, others = [], 0
    # The count of alternative alleles, or 3 for a call that is missing in whole or in part.
    dosage = np.array([0, 1, 2, np.nan], dtype=np.float32)
    try:
        vcf = library.VCF(str(path.resolve()), gts012=True, strict_gt=True)
        with ScratchRows(len(vcf.samples)) as rows:
            for record in vcf if vcf.samples else ():
                if len(record.ALT) != 1 or record.FILTER:
                    others += 1
                    continue
                variants.append((sys.intern(record.CHROM), record.POS, record.ID or f"{record.REF}>{record.ALT[0]}"))
                rows.add(dosage[record.gt_types][None])
            account.count_out("variants", "are not biallelic or failed a filter", others)
            return variants, list(vcf.samples), rows.array()
    except Exception as error:  # cyvcf2 raises bare Exceptions.
        raise InputError(f"{path} is not a whole VCF ({error}).") from error
