"""What the benchmarks share: one-thread timing, and running a peer's R script on the same arrays."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
DATA = Path(os.environ.get("ONCOWEAVE_TEST_DATA", HERE.parents[1] / "shared/data"))


def timed(work, repeats=3):
    """The answer and the best processor time, after a first call that loads or compiles the kernels."""
    from oncoweave.engine.runner import single_threaded_blas

    seconds = []
    with single_threaded_blas():
        answer = work()
        for _ in range(repeats):
            start = time.process_time()
            work()
            seconds.append(time.process_time() - start)
    return answer, min(seconds)


def run_r(script, *arguments, rscript="Rscript", **arrays):
    """Run peers/SCRIPT on one thread. Each array is a variable there; it answers with `finish(...)`."""
    with tempfile.TemporaryDirectory() as folder:
        for name, array in arrays.items():
            np.asarray(array, dtype=np.float64).T.tofile(Path(folder, name))
        Path(folder, "shapes.json").write_text(json.dumps({name: np.shape(array) for name, array in arrays.items()}))
        command = [rscript, HERE / "peers/start.R", HERE / "peers" / script, *map(str, arguments)]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(folder, "answer.json").read_text())


def report(task, ours, peer, theirs, agreement):
    print(f"| {task} | {ours:.3g} s | {peer} | {theirs:.3g} s | {theirs / ours:.0f}x | {agreement} |", flush=True)
