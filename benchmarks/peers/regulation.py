"""glimix-core's REML on the arrays in an .npz file. Prints each gene's heritability and the seconds a gene."""

import json
import sys
import time

import numpy as np
from glimix_core.lmm import LMM
from numpy_sugar.linalg import economic_qs

data = dict(np.load(sys.argv[1]))


def heritability(y, matrix, decomposed):
    model = LMM(y, data["covariates"].T, decomposed, restricted=True)
    model.fit(verbose=False)
    genetic = model.v0 * np.mean(np.diag(matrix))
    return genetic / (genetic + model.v1)


def timed(fit):
    fit(0)
    start = time.process_time()
    answer = [fit(gene) for gene in range(len(data["matrices"]))]
    return {"answer": answer, "seconds": (time.process_time() - start) / len(answer)}


first, matrices = economic_qs(data["matrices"][0]), data["matrices"]
shared = timed(lambda gene: heritability(data["shared"][gene], matrices[0], first))
cis = timed(lambda gene: heritability(data["cis"][gene], matrices[gene], economic_qs(matrices[gene])))
print(json.dumps({"shared": shared, "cis": cis}))
