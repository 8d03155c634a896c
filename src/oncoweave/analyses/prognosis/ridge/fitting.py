"""The ridge recipe, carried out afresh on each training set.

The normal scores and their kernel know nothing of the outcome, so all the sets share them. Each fit reads the outcomes
of its own patients alone.
"""

from collections.abc import Sequence
from dataclasses import fields
from functools import partial

import numpy as np

from oncoweave.analyses.prognosis.options import PrognosisOptions
from oncoweave.analyses.prognosis.ridge.kernel import Kernel, NormalScores, kernel_of
from oncoweave.analyses.prognosis.ridge.panel import fit_panels
from oncoweave.analyses.prognosis.scores import Trained, Weights, clinical_terms_kept
from oncoweave.engine.folds import membership
from oncoweave.engine.runner import Runner, spans
from oncoweave.prepare.design import Design
from oncoweave.stats.arrays import Bools, Floats, Ints, divide
from oncoweave.stats.moments import centre_within, row_moments, standardise
from oncoweave.stats.survival.outcome import Survival
from oncoweave.stats.survival.ridge_cox import RidgeFits, Terms, fit_ridge_cox, fit_terms_alone

CLINICAL_VARIANCE = 0.15
"""The prior variance of a clinical term's log hazard ratio per SD."""
_SETS_A_TASK = 26
# A kernel of more patients than this is read from memory in every product, so more sets share each one.
_MOST_PATIENTS_IN_CACHE, _SETS_A_LARGE_TASK = 3000, 51


def train_ridge(
    scores: NormalScores,
    outcome: Survival,
    clinical: Design,
    trains: Sequence[Ints],
    saved: int,
    options: PrognosisOptions,
    runner: Runner,
) -> list[Trained]:
    """Fit the score, its panel, and the clinical and combined models to each training set.

    Only the set at `saved` gets a weight for every feature; the others need just the patients' risks.
    """
    kernel, inside = kernel_of(scores, outcome.strata, runner), membership(trains, len(outcome))
    fits = {"ridge": fit_sets(kernel, inside, outcome, None, runner)}
    trained = [Trained({}, {"ridge": risk}) for risk in fits["ridge"].scores]
    panels = fit_panels(scores, outcome.strata, trains, fits["ridge"], options.panel_size, runner)
    for one, (panel, risk) in zip(trained, panels, strict=True):
        one.scores["panel"], one.risks["panel"] = panel, risk

    means, sds = row_moments(clinical.values)
    standardised = standardise(clinical.values, means, sds)
    if clinical.terms:
        kept = [clinical_terms_kept(clinical, patients, outcome[patients], options.clinical_p) for patients in trains]
        terms = Terms(centre_within(standardised, outcome.strata), CLINICAL_VARIANCE * np.array(kept))
        alone = fit_terms_alone(terms, inside, outcome)
        fits["combined"] = fit_sets(kernel, inside, outcome, terms, runner)
        for one, coefficients, risk in zip(trained, alone, fits["combined"].scores, strict=True):
            one.risks["clinical"], one.risks["combined"] = coefficients @ standardised, risk
        trained[saved].scores["clinical"] = _per_unit(alone[saved], sds)

    # The saved models' risks come from their weights, as a new patient's do but for the rounding to steps.
    final = trained[saved]
    loadings = np.array([fit.loadings[saved] for fit in fits.values()]) / kernel.divisor
    for name, weights, risk in zip(fits, *_weights_and_risks(scores, loadings, runner), strict=True):
        final.scores[name], final.risks[name] = Weights(np.arange(len(weights)), weights), risk
    final.risks["panel"] = final.scores["panel"].weights @ scores.rows(final.scores["panel"].features)
    for name in (*fits, "panel"):
        final.intercepts[name] = -round(float(final.risks[name].mean()), 9)
        final.risks[name] += final.intercepts[name]
    if clinical.terms:
        coefficients = fits["combined"].coefficients[saved]
        final.scores["combined clinic"] = _per_unit(coefficients, sds)
        final.risks["combined"] += coefficients @ standardised
    return trained


def fit_sets(kernel: Kernel, inside: Bools, outcome: Survival, terms: Terms | None, runner: Runner) -> RidgeFits:
    def fit(rows: Ints) -> RidgeFits:
        own_terms = terms and terms.take(rows, np.arange(len(outcome)))
        return fit_ridge_cox(kernel.values, inside[rows], outcome, own_terms)

    label = "Fitting the score to each split" if terms is None else "Fitting the combined model"
    at_once = _SETS_A_TASK if len(outcome) <= _MOST_PATIENTS_IN_CACHE else _SETS_A_LARGE_TASK
    # The kernel is too large to be worth sending to a cluster.
    parts = list(runner.locally().map(fit, spans(len(inside), at_once), label))
    return RidgeFits(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(RidgeFits)))


def _per_unit(coefficients: Floats, sds: Floats) -> Weights:
    return Weights(np.arange(len(sds)), np.nan_to_num(divide(coefficients, sds)))


def _weights_and_risks(scores: NormalScores, loadings: Floats, runner: Runner) -> tuple[Floats, Floats]:
    """Return each model's weight for every feature, and the risk that those give to every patient."""
    weights, risks = [], np.zeros(loadings.shape)
    for block_weights, block_risks in runner.map_blocks(partial(_weigh, loadings), scores, "Weighing each feature"):
        weights.append(block_weights)
        risks += block_risks
    # Rounding takes off what the order of the blocks adds.
    return np.hstack(weights), risks.round(9)


def _weigh(loadings: Floats, values: Floats, _: Ints) -> tuple[Floats, Floats]:
    # A matrix product's last digit would depend on the block's shape.
    weights = np.array([np.einsum("fp,p->f", values, row) for row in loadings])
    return weights, weights @ values
