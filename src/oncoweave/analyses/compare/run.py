"""The steps of `compare`."""

from collections.abc import Sequence
from functools import partial

from oncoweave.analyses.compare import ANALYSIS
from oncoweave.analyses.compare.by_sample_type import groups_by_sample_type, is_sample_type
from oncoweave.analyses.compare.by_term import groups_by_term
from oncoweave.analyses.compare.groups import Groups
from oncoweave.analyses.compare.methods import methods_of
from oncoweave.analyses.compare.options import CompareOptions
from oncoweave.analyses.compare.page import draw_page
from oncoweave.analyses.compare.pooled import side_by_side
from oncoweave.analyses.compare.study import study_groups
from oncoweave.analyses.compare.tables import summary_of, tables_of
from oncoweave.cohort.account import Account
from oncoweave.cohort.clinical import cancer_column, plain_name
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.layer import TITLES
from oncoweave.engine.runner import Runner
from oncoweave.errors import InputError, OptionError
from oncoweave.io.side_tables.gene_sets import read_gene_sets
from oncoweave.patients.cancers import each_cancer
from oncoweave.patients.selection import select_patients
from oncoweave.report.methods import Methods
from oncoweave.results.declared_tables import shelved
from oncoweave.results.files import plain
from oncoweave.results.provenance import Provenance
from oncoweave.results.result import Result
from oncoweave.vocabulary import LAYER_TYPES, LayerName

_BYTES_A_FEATURE = 700
"""One cancer's fits and tables."""
_BYTES_A_STACKED_ROW = 450
_FEWER = "compare fewer layers at a time, with --layers"


def run(cohorts: Sequence[Cohort], options: CompareOptions, runner: Runner, provenance: Provenance) -> Result:
    if not options.by:
        raise OptionError("Say what to compare with --by: a column, a term such as mutation:TP53, or sample_type.")
    layers = _layers(cohorts, options)
    sets = read_gene_sets(options.gene_sets)
    account = Account()
    groups = _groups(cohorts, options.by, options, account)
    runner = _with_room(groups, layers, runner)

    def analyse(groups: Groups, runner: Runner, account: Account) -> tuple[Result, Methods]:
        study = study_groups(groups, layers, sets, options, runner, account)
        tables = tables_of(study)
        draw = partial(draw_page, study, tables)
        summary = plain(summary_of(study, tables))
        return Result("compare", tables, summary, study.account, provenance, draw), methods_of(study)

    def analyse_alone(groups: Groups, runner: Runner) -> tuple[Result, Methods]:
        result, methods = analyse(groups, runner, Account())
        return shelved(result, ANALYSIS.tables), methods

    analysed = each_cancer(groups, analyse_alone, runner, account, stands_without=False)
    if not analysed:
        return analyse(groups, runner, account)[0]
    by_cancer = {cancer: result for cancer, (result, _) in analysed.items()}
    _, first_methods = next(iter(analysed.values()))
    return side_by_side(groups, by_cancer, first_methods, options, account, provenance)


def _with_room(groups: Groups, layers: list[LayerName], runner: Runner) -> Runner:
    """Speak for one cancer's results, or for the table that stacks those of all, which is made after them."""
    cohorts, cancers = groups.patients.cohorts, len(groups.cancers)
    # Copy number is compared by arm.
    by_feature = [name for name in layers if name != "copy_number"]
    features = sum(max(len(one.layer(name).features) for one in cohorts if name in one.layers) for name in by_feature)
    if cancers > 1:
        stacked = (_BYTES_A_STACKED_ROW * cancers + _BYTES_A_FEATURE) * features
        runner.holding(
            stacked, f"the results of {features:,} features in each of {cancers} cancer types", instead=_FEWER
        )
    return runner.holding(_BYTES_A_FEATURE * features, f"the results of {features:,} features", instead=_FEWER)


def _layers(cohorts: Sequence[Cohort], options: CompareOptions) -> list[LayerName]:
    present = [
        name
        for name, kind in LAYER_TYPES.items()
        if not kind.germline and any(name in cohort.layers for cohort in cohorts)
    ]
    if not present:
        raise InputError("A comparison needs a layer other than genotypes.")
    for name in options.layers:
        if name not in present:
            raise OptionError(f"--layers: there is no {TITLES[name]} to compare. Choose from {', '.join(present)}.")
    return [name for name in present if name in options.layers or not options.layers]


def _groups(cohorts: Sequence[Cohort], by: str, options: CompareOptions, account: Account) -> Groups:
    cancer_columns = (options.cancer_column or cancer_column(cohort.clinical) or "" for cohort in cohorts)
    if plain_name(by) in map(plain_name, cancer_columns):
        # The cancer types are the groups, so they cannot be taken apart.
        options = options.model_copy(update={"by_cancer": False})
    every_layer = [name for name in LAYER_TYPES if any(name in cohort.layers for cohort in cohorts)]
    if not is_sample_type(by):
        patients = select_patients(cohorts, every_layer, options, account)
        return groups_by_term(patients, by, options.groups, account)

    # Samples that are spare elsewhere, and donors without a tumour, are the point here.
    of_tumours = Account()
    patients = select_patients(cohorts, every_layer, options, of_tumours)
    account.notes += of_tumours.notes
    account.left_out += [
        entry for entry in of_tumours.left_out if entry.what == "patients" and "no primary tumour" not in entry.reason
    ]
    return groups_by_sample_type(patients, options, account)
