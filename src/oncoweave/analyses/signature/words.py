"""The answer in plain words, and the methods paragraph."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oncoweave.analyses.signature.baseline import FEATURES
from oncoweave.analyses.signature.calls import Tally
from oncoweave.analyses.signature.discovery import Discovery
from oncoweave.analyses.signature.event_types import NEED_NORMALS, type_title
from oncoweave.analyses.signature.model import rates_in_words
from oncoweave.analyses.signature.validation import LEVEL
from oncoweave.prepare.normalise import DESCRIPTIONS
from oncoweave.report.page import Finding
from oncoweave.report.wording import counted, in_words, p_value
from oncoweave.version import VERSION

_REFERENCES = [
    "Krishnan et al. CAFE MOCHA: Clinical Association of Functionally Established MOlecular CHAnges. Preprint.",
    "Clopper CJ, Pearson ES (1934). The use of confidence or fiducial limits illustrated in the case of the binomial."
    " Biometrika.",
]
_MOSTLY = 0.95
_STRATEGIES = {"frequency": "by frequency", "priority": "by priority of type", "both": "by frequency and by priority"}


def findings(discovery: Discovery, tables: Mapping[str, pd.DataFrame], summary: dict[str, Any]) -> list[Finding]:
    found = [_panel_finding(discovery)]
    found += [_events_finding(discovery, tables["events"])] if discovery.beats_chance else []
    found += [_target_finding(discovery)] if discovery.beats_chance and summary["target"] else []
    found += [_validation_finding(row) for row in summary["validation"]]
    return [*found, _baseline_finding(discovery, summary["baseline"])]


def _panel_finding(discovery: Discovery) -> Finding:
    outcome, new, size = discovery.study.outcome, discovery.held_out.tally, counted(len(discovery.panel), "events")
    task = f"mark {outcome.title}" if outcome.against_rest else f"tell the classes of {outcome.title} apart"
    question = f"Does a panel of molecular events {task}?"
    seen = discovery.in_sample.tally.rates
    shuffled = (
        f" With the outcome shuffled, {discovery.as_good_by_chance} of {len(discovery.null)} runs did as well"
        f" ({p_value(discovery.null_p)})."
    ) * bool(len(discovery.null))
    figures = f"In {counted(new.patients, 'held-out patients')} it had {rates_in_words(new) or 'no figures'}.{shuffled}"
    if not outcome.against_rest and new.counts[:, 1].all():
        found = in_words(f"{new.only(n).rates[0]:.0%} of {name}" for n, name in enumerate(outcome.marked))
        figures += f" It found {found}."
    own = f"On its own patients the panel of {size} gets {seen[0]:.0%} and {seen[1]:.0%}, which is not a fair test."
    if discovery.beats_chance:
        answer = f"Yes: {new.rates[0]:.0%} sensitivity at {new.rates[1]:.1%} specificity"
        return Finding(question=question, verdict="yes", answer=answer, detail=f"{figures} {own}")
    reason = (
        f"{figures} {own}"
        if len(discovery.panel)
        else "No event is confined to one class in more patients than chance would give among so many features."
        if not discovery.procedure.candidates((), discovery.setting.tolerance)
        or not discovery.study.options.confirmation
        else "No event passed both discovery and confirmation."
    )
    return Finding(
        question=question, verdict="no", answer="No panel beats chance", detail=f"{reason} No model was saved."
    )


def assay_sentences(discovery: Discovery) -> str:
    """Who the held-out figures rest on, where some patients lack a layer."""
    new, study = discovery.held_out, discovery.study
    complete, text = Tally.of(new.flags, study.labels, new.complete), ""
    if lacking := len(study) - new.tally.patients:
        text = f" {counted(lacking, 'patients')} had too little of the panel assayed to count either way."
    if 0 < complete.patients < _MOSTLY * new.tally.patients:
        text += f" In the {complete.patients:,} with every event assayed, it had {rates_in_words(complete)}."
    return text


def _events_finding(discovery: Discovery, events: pd.DataFrame) -> Finding:
    several, folds = len(discovery.study.outcome.marked) > 1, discovery.study.options.folds
    names = events["event"] + (" (" + events["class"] + ")" if several else "")
    strongest = names[events["carriers"].sort_values(ascending=False, kind="stable").index[:4]]
    kinds = events["type"].map(type_title).value_counts(sort=False)
    stable = int((2 * events["folds"] > folds).sum())
    return Finding(
        question="Which events?",
        verdict="neutral",
        answer=f"{counted(len(events), 'events')}: {in_words(f'{count} {kind}' for kind, count in kinds.items())}",
        detail=(
            f"{'The commonest: ' * (len(events) > 4)}{'; '.join(strongest)}. Any one event makes the call. Chosen again"
            f" in most of the {folds} folds: {stable} of {len(events)}."
            + " The others stand in for events like them."
            * (stable < len(events))
        ),
    )


def _target_finding(discovery: Discovery) -> Finding:
    target, found = discovery.study.options.specificity or 0, discovery.held_out.tally.specificity
    met = found.estimate >= target
    return Finding(
        question=f"Was the target of {target:.1%} specificity met?",
        verdict="yes" if met else "no",
        answer=f"{'Yes' if met else 'Not quite' if found.high >= target else 'No'}: {found.estimate:.1%} held out",
        detail=(
            f"The saved panel lets {discovery.setting.tolerance:.1%} of other patients carry an event, and moves its"
            f" cuts {discovery.setting.margin:.0%} of the way to their carriers' median. Each fold made that choice"
            " without its held-out patients."
        ),
    )


def _validation_finding(row: dict[str, Any]) -> Finding:
    question = f"Does the panel hold in {row['cohort']}?"
    lacking = f"{counted(row['too_few_assayed'], 'patients')} had too few of its events assayed to count."
    if not row["patients"]:
        return Finding(question=question, verdict="neutral", answer="Not tested", detail=lacking)
    names = [name for name in ("sensitivity", "specificity") if row[name] is not None]
    holds, limits = row["p"] <= LEVEL, (f"{row[f'{name}_low']:.0%} to {row[f'{name}_high']:.0%}" for name in names)
    return Finding(
        question=question,
        verdict="yes" if holds else "no",
        answer=f"{'Yes' if holds else 'Not shown'}: {in_words(f'{row[name]:.0%} {name}' for name in names)}",
        detail=(
            f"In {counted(row['patients'], 'independent patients')}; the 95% limits are {', and '.join(limits)}"
            f" ({p_value(row['p'])} against chance)." + f" {lacking}" * bool(row["too_few_assayed"])
        ),
    )


def _baseline_finding(discovery: Discovery, baseline: dict[str, float]) -> Finding:
    ahead = baseline["sensitivity"] > discovery.held_out.tally.sensitivity.high and discovery.beats_chance
    return Finding(
        question="What does an ordinary logistic model get?",
        verdict="neutral",
        answer=f"{baseline['sensitivity']:.0%} sensitivity at {baseline['specificity']:.1%} specificity",
        detail=(
            f"A penalised model of up to {FEATURES} features, tested on the same folds, has an AUC of"
            f" {baseline['auc']:.2f}, where 0.5 is chance."
            + " It finds more of the patients than the panel does, at the cost of a larger assay."
            * ahead
        ),
    )


def methods(discovery: Discovery) -> tuple[str, list[str]]:
    study, options, setting = discovery.study, discovery.study.options, discovery.setting
    expression, confirmation = study.readings.get("expression"), discovery.procedure.builder.confirmation
    sentences = [
        f"Following Krishnan et al., events that mark {study.outcome.title} were sought in"
        f" {counted(len(study), 'patients')} ({'; '.join(f'{name}, {size:,}' for name, size in study.sizes.items())}),"
        f" one tumour each, using Oncoweave {VERSION} with seed {options.seed}.",
        f"The event types were {in_words(map(type_title, study.tracks))}.",
    ]
    if expression and expression.normalisation and expression.scale != "log2":
        sentences.append(f"Expression values were {DESCRIPTIONS[expression.normalisation]}.")
    if "methylation" in study.readings and "all" not in options.regions:
        sentences.append(f"Methylation was limited to the regions {in_words(options.regions)}.")
    if lists := [f"{path.name} for {type_title(kind)}" for kind in study.tracks if (path := options.gene_list(kind))]:
        sentences.append(f"Genes were limited to {in_words(lists)}.")
    if options.normal_p < 1 and study.assays.normals:
        sentences.append(
            f"Levels had to differ between tumours and normals at p < {options.normal_p:g} (Welch's test)."
        )
    if set(NEED_NORMALS) & set(study.tracks):
        sentences.append(
            f"A functional event needed a change of {options.normal_sds:g} SDs of the normals, from the matched normal"
            " or else from the normals' mean."
        )
    carried = f"at most {setting.tolerance:.1%} of the patients" if setting.tolerance else "no patient"
    sentences.append(f"An event was a state, or a range of values, carried by {carried} of other classes.")
    if options.integration != "all":
        sentences.append(f"Each tumour's best events were kept, {_STRATEGIES[options.integration]}.")
    if confirmation:
        names = in_words(cohort.name for cohort in confirmation.cohorts)
        sentences.append(f"Events that broke this rule in {names} were dropped.")
    gate = (
        f", admitting an event only if its carriers, and those that it added, passed a hypergeometric test at a"
        f" family-wise {options.gate:g}"
    )
    sentences.append(f"The panel was chosen by greedy set cover{gate * (options.gate < 1)}.")
    if setting.margin:
        sentences.append(f"Cuts were moved {setting.margin:.0%} of the way to the median of their carriers.")
    if setting.most_events:
        sentences.append(f"A class kept at most its first {counted(setting.most_events, 'events')}.")
    if options.specificity:
        sentences.append(
            f"An inner cross-validation chose these settings for a specificity of {options.specificity:g}."
        )
    sentences.append(
        f"Every step was repeated in {options.folds}-fold cross-validation, with exact intervals (Clopper and Pearson"
        " 1934)"
        + f", and the whole procedure on {len(discovery.null)} permutations of the outcome within fold and cancer type"
        * bool(len(discovery.null))
        + f". The baseline was a ridge logistic model of the {FEATURES} features most correlated with the class in each"
        " training part."
    )
    return " ".join(sentences), _REFERENCES
