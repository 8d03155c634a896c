"""glimix-core's REML on the arrays in an .npz file. Each gene has its own matrix, or all share one."""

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


matrices, first = data["matrices"], economic_qs(data["matrices"][0])
heritability(data["genes"][0], matrices[0], first)
start = time.process_time()
if len(matrices) == 1:
    answer = [heritability(gene, matrices[0], first) for gene in data["genes"]]
else:
    answer = [heritability(gene, one, economic_qs(one)) for gene, one in zip(data["genes"], matrices, strict=True)]
print(json.dumps({"answer": answer, "seconds": time.process_time() - start}))
