"""What `regulation` holds beside its blocks, which is checked before any cancer is fitted."""

from oncoweave.analyses.regulation.hidden import programme_bytes
from oncoweave.analyses.regulation.references import References
from oncoweave.analyses.regulation.regulators import pca_bytes, shared_bytes
from oncoweave.engine.runner import Runner
from oncoweave.patients.patients import Patients
from oncoweave.prepare.features import gene_keys

# The fits and tables of one cancer, and what the pooled tables keep of each.
_BYTES_A_GENE = 6000
_POOLED_BYTES_A_GENE = 1200
# A relationship matrix, its projection, the eigenvectors and LAPACK's room for finding them.
_MATRICES = 6


def with_room(selection: Patients, references: References, runner: Runner) -> Runner:
    """Return the runner for the whole run, or refuse if the largest cancer cannot fit in memory."""
    options, layers = references.options, [cohort.layer("expression") for cohort in selection.cohorts]
    patients = int(selection.table["cancer"].value_counts().max())
    genes = min(len(layer.features) for layer in layers)
    factors = min(int(gene_keys(layer).isin(list(references.factors)).sum()) for layer in layers)

    steps = [shared_bytes(factors, patients) + pca_bytes(factors, patients)]
    if options.finds_programmes:
        steps.append(programme_bytes(genes, patients))
    if options.hidden_factors or references.matrix is not None or options.relationship == "genome-wide":
        steps.append(_MATRICES * 8 * patients**2)
    tables = genes * (_BYTES_A_GENE + _POOLED_BYTES_A_GENE * (len(selection.cancers) - 1))
    needed, what = max(*steps, tables), f"the regulators of {genes:,} genes in {patients:,} patients"
    if options.random_blocks:
        # Each block of random genes is spoken for as it is built, and one must fit.
        runner.holding(needed + pca_bytes(factors, patients), what)
    return runner.holding(needed, what)
