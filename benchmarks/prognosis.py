"""The Cox screen and the 100-split validation against R, on one thread. R's side takes about ten minutes."""

import numpy as np
from harness import report, run_r, timed

import oncoweave as ow
from oncoweave.analyses.prognosis.options import PrognosisOptions
from oncoweave.analyses.prognosis.training import train_all
from oncoweave.analyses.prognosis.validation import Validation
from oncoweave.engine.folds import held_out_splits
from oncoweave.engine.runner import Runner
from oncoweave.prepare.design import Design
from oncoweave.stats.cox_screen import cox_screen
from oncoweave.stats.survival import Survival


class InMemory:
    def __init__(self, values):
        self.values, self.shape = values, values.shape

    def rows(self, features):
        return self.values[features]


def main():
    cohort = ow.simulate(patients=1000, normals=0, genes=20_000)
    values = np.ascontiguousarray(np.log2(cohort.layer("expression").to_frame().to_numpy() + 1))
    follow_up = cohort.endpoint().table
    outcome = Survival.of(follow_up.time, follow_up.event)
    arrays = {"x": values.T, "time": outcome.time, "event": outcome.event}

    z, seconds = timed(lambda: cox_screen(values, outcome).z, repeats=5)
    peer = run_r("prognosis.R", **arrays)
    agreement = f"z within {np.abs(z - peer['answer']).max():.0e}"
    report("Cox screen, 20,000 genes x 1,000 patients", seconds, "`coxph.fit`", peer["seconds"], agreement)

    options, splits = PrognosisOptions(), held_out_splits(outcome.event.astype(int), 100, 0)
    no_clinic = Design(np.empty((0, len(outcome))), (), ())

    def validate():
        trained = train_all(InMemory(values), outcome, no_clinic, [split.train for split in splits], options, Runner(1))
        return Validation(outcome, splits, trained, "lasso").interval("molecular").estimate

    c_index, seconds = timed(validate, repeats=1)
    train = [np.isin(np.arange(len(outcome)), split.train) for split in splits]
    peer = run_r("prognosis.R", options.screen_size, **arrays, train=train)
    agreement = f"C-index {c_index:.3f} and {np.mean(peer['answer']):.3f}"
    report("100 splits of screen and LASSO, same size", seconds, "`coxph.fit`, `cv.glmnet`", peer["seconds"], agreement)


if __name__ == "__main__":
    main()
