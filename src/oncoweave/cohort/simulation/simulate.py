"""Simulated cohorts with planted truth. Values are drawn when read, so any size fits in memory."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from oncoweave.cohort.account import Account
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.endpoint import Endpoint
from oncoweave.cohort.layer import Layer, Stored
from oncoweave.cohort.simulation import plantings
from oncoweave.cohort.simulation.options import SimulationOptions
from oncoweave.cohort.simulation.world import Samples, World
from oncoweave.cohort.variants import variant_name
from oncoweave.engine.folds import random_stream
from oncoweave.engine.runner import block_rows
from oncoweave.reference.gene_sets import hallmark_sets
from oncoweave.reference.genes import coding_symbols
from oncoweave.reference.positions import gene_positions
from oncoweave.stats.arrays import Floats, Ints
from oncoweave.vocabulary import LayerName, Scale

RISK_PATHWAY = "HALLMARK_E2F_TARGETS"
_RISK_CORRELATION = 0.7
_SHARES = ("stemness", "methylmix", "regulation", "signature")
_MUTATED_GENES = 500
_VARIANTS_A_GENE = 50
_MEDIAN_DAYS = 1200
_FOLLOW_UP_DAYS = 3650

Draw = Callable[[Floats, np.random.Generator], Floats]


def simulate(**options: Any) -> Cohort:
    """A simulated cohort with every layer, normals, survival, and what was planted in `truth`."""
    chosen = SimulationOptions.parse(options)
    rng = random_stream(chosen.seed, "patients")
    digits = len(str(chosen.patients))
    patients = pd.Index([f"SIM{chosen.seed}-{n + 1:0{digits}}" for n in range(chosen.patients)], name="patient")
    cancer, risk = np.arange(len(patients)) % chosen.cancers, rng.normal(size=len(patients))
    clinical, endpoints = _clinical(patients, cancer, risk * (chosen.prognostic > 0), rng)

    normals = pd.DataFrame({"patient": patients[: chosen.normals], "kind": "normal"})
    table = pd.concat([normals, pd.DataFrame({"patient": patients, "kind": "primary"})])
    table.index = pd.Index(table["patient"] + table["kind"].map({"normal": "-N", "primary": "-T"}), name="sample")
    table = table.sort_index()
    owner, is_tumour = (
        patients.get_indexer(pd.Index(table["patient"])),
        (table["kind"] == "primary").to_numpy(),
    )
    samples = Samples(
        table.index.rename(None),
        owner,
        is_tumour,
        cancer[owner],
        risk[owner] * is_tumour,
        rng.lognormal(0, 0.3, len(owner)),
    )

    genes, real = _gene_names(chosen)
    layers, planted = _layers(chosen, samples, genes, real)
    layers |= _genotypes(chosen, samples, genes)
    truth = {"options": chosen.model_dump(), "prognosis": {"features": planted, "pathway": RISK_PATHWAY}}
    truth |= _plant(chosen, samples, genes, layers, clinical)
    account = Account(["This cohort is simulated."])
    return Cohort(f"simulated-{chosen.seed}", layers, table, clinical, endpoints, account, truth=truth)


def _genotypes(options: SimulationOptions, samples: Samples, genes: list[str]) -> dict[LayerName, Layer]:
    places = gene_positions("hg38").reindex(genes).dropna()
    places = places[places["chromosome"].str.isdigit()]
    if not options.variants or places.empty:
        return {}
    near = places.iloc[np.arange(options.variants) // _VARIANTS_A_GENE % len(places)]
    offsets = random_stream(options.seed, "variants").integers(-(10**6), 10**6, len(near))
    positions = np.abs(near["tss"].to_numpy(dtype=np.int64) + offsets).tolist()
    pairs = enumerate(zip(near["chromosome"], positions, strict=True))
    features = pd.Index(sorted(variant_name(*place, f"sim{number}") for number, place in pairs))

    def dosages(signal: Floats, rng: np.random.Generator) -> Floats:
        drawn = rng.binomial(2, rng.uniform(0.05, 0.5, (len(signal), 1)), (len(signal), options.patients))
        return np.asarray(drawn[:, samples.patient], dtype=float)

    read = partial(_read, options, "genotypes", samples, np.zeros(len(features)), dosages)
    no_genes = pd.Index([""] * len(features))
    layer = Layer("genotypes", "dosage", "simulated", features, no_genes, samples.ids, samples.ids, read, build="hg38")
    return {"genotypes": layer}


def _plant(
    options: SimulationOptions,
    samples: Samples,
    genes: list[str],
    layers: dict[LayerName, Layer],
    clinical: pd.DataFrame,
) -> dict[str, Any]:
    """Run every planting on its share of the genes that do not follow the risk."""
    truth = {}
    for name in sorted(module.name for module in iter_modules(plantings.__path__)):
        share = slice(options.prognostic + _SHARES.index(name), None, len(_SHARES))
        rng = random_stream(options.seed, name)
        world = World(options, samples, rng, genes[share], _mirna_names(options)[share], layers, clinical)
        import_module(f"{plantings.__name__}.{name}").plant(world)
        truth[name] = world.truth
    return truth


def _mirna_names(options: SimulationOptions) -> list[str]:
    return [f"sim-mir-{number + 1}" for number in range(options.mirnas)]


def _clinical(
    patients: "pd.Index[str]", cancer: Ints, risk: Floats, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, Endpoint]]:
    count = len(patients)
    age, stage = rng.normal(61, 11, count).clip(20, 90).round(), rng.integers(1, 5, count)
    hazard = np.exp(0.9 * risk + 0.025 * (age - 61) + 0.25 * (stage - 2.5) + 0.5 * np.sin(2.0 * cancer))
    death = np.ceil(rng.exponential(_MEDIAN_DAYS / np.log(2) / hazard))
    progression = np.minimum(death, np.ceil(rng.exponential(_MEDIAN_DAYS / np.log(2) / hazard)))
    last_seen = np.ceil(rng.uniform(30, _FOLLOW_UP_DAYS, count))
    columns = {
        "cancer_type": [f"SIM{number + 1:02}" for number in cancer],
        "age": age,
        "sex": rng.choice(["female", "male"], count),
        "stage": np.array(["Stage I", "Stage II", "Stage III", "Stage IV"])[stage - 1],
    }
    endpoints = {}
    for name, time in (("OS", death), ("PFI", progression)):
        table = pd.DataFrame({"time": np.minimum(time, last_seen), "event": time <= last_seen}, index=patients)
        endpoints[name] = Endpoint(name, table, "days", (f"{name}.time", name))
        columns |= {name: table["event"].to_numpy(dtype=float), f"{name}.time": table["time"].to_numpy()}
    return pd.DataFrame(columns, index=patients), endpoints


def _gene_names(options: SimulationOptions) -> tuple[list[str], set[str]]:
    """Real symbols, Hallmark genes first, so that pathway steps have something to find."""
    rng = random_stream(options.seed, "genes")
    sets, coding = hallmark_sets(), coding_symbols()
    pathway = sorted(sets[RISK_PATHWAY].intersection(coding))[: options.prognostic]
    in_sets = frozenset[str]().union(*sets.values()).intersection(coding)
    rest = [*rng.permutation(sorted(in_sets)), *rng.permutation(sorted(set(coding) - in_sets))]
    ordered = list(dict.fromkeys([*pathway, *map(str, rest)]))
    ordered += [f"SIMGENE{number}" for number in range(options.genes - len(ordered))]
    return ordered[: options.genes], set(coding)


def _layers(
    options: SimulationOptions, samples: Samples, genes: list[str], real: set[str]
) -> tuple[dict[LayerName, Layer], dict[str, Any]]:
    def counts(signal: Floats, rng: np.random.Generator) -> Floats:
        level = rng.normal(6, 1.5, (len(signal), 1))
        return np.asarray(rng.poisson(samples.depth * np.exp(level + 0.6 * signal)), dtype=float)

    def betas(signal: Floats, rng: np.random.Generator) -> Floats:
        return np.asarray(expit(rng.normal(0, 1.8, (len(signal), 1)) + 0.6 * signal))

    def calls(signal: Floats, _: np.random.Generator) -> Floats:
        return (np.digitize(signal, [-2.3, -1, 1, 2.3]) - 2.0) * samples.is_tumour

    def mutations(signal: Floats, rng: np.random.Generator) -> Floats:
        return (signal > rng.uniform(0.5, 2, (len(signal), 1))) * 1.0 * samples.is_tumour

    probes = {f"cgSIM{number:07}": genes[number % len(genes)] for number in range(options.probes)}
    plans: dict[LayerName, tuple[Scale, list[str], Draw]] = {
        "expression": ("counts", genes, counts),
        "methylation": ("beta", list(probes), betas),
        "copy_number": ("gistic", genes, calls),
        "mutations": ("binary", genes[:_MUTATED_GENES], mutations),
        "mirna": ("counts", _mirna_names(options), counts),
        "protein": ("log-ratio", genes[: options.proteins], lambda signal, _: 0.5 * signal),
    }
    layers, planted = {}, {}
    for name, (scale, names, draw) in plans.items():
        if names:
            # Two of every three planted features rise with the risk.
            directions = {feature: -1 if n % 3 == 2 else 1 for n, feature in enumerate(names[: options.prognostic])}
            features = pd.Index(sorted(names))
            loading = _RISK_CORRELATION * np.array([directions.get(feature, 0) for feature in features])
            read = partial(_read, options, name, samples, loading, draw)
            symbols = pd.Index([probes.get(feature, feature * (feature in real)) for feature in features])
            layers[name] = Layer(name, scale, "simulated", features, symbols, samples.ids, samples.ids, read)
            planted[str(name)] = directions
    return layers, planted


def _read(
    options: SimulationOptions, layer: str, samples: Samples, loading: Floats, draw: Draw, features: Ints
) -> Stored:
    step = block_rows(len(samples.ids))
    values = np.empty((len(features), len(samples.ids)), dtype=np.float32)
    for block in np.unique(features // step).tolist():
        rng = random_stream(options.seed, layer, block)
        follows = loading[block * step : (block + 1) * step, None]
        signal = follows * samples.risk + np.sqrt(1 - follows**2) * rng.normal(size=(len(follows), values.shape[1]))
        tissue = rng.normal(0, 0.5, (len(follows), options.cancers))
        signal += (tissue - tissue.mean(axis=1, keepdims=True))[:, samples.cancer]
        wanted = features // step == block
        values[wanted] = draw(signal, rng)[features[wanted] - block * step]
    return values
