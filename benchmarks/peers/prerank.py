"""gseapy's preranked GSEA of a statistic, in the sets that `member` (sets by genes) marks."""

import json
import sys
import time

import gseapy
import numpy as np
import pandas as pd

data = np.load(sys.argv[1])
ranking = pd.Series(data["statistic"]).rename("G{}".format)
sets = {f"set{number}": list(ranking.index[row]) for number, row in enumerate(data["member"])}
start = time.process_time()
found = gseapy.prerank(ranking, sets, min_size=5, max_size=1000, permutation_num=2000, threads=1, no_plot=True)
seconds = time.process_time() - start
print(json.dumps({"seconds": seconds, "answer": found.res2d.set_index("Term")["ES"][list(sets)].tolist()}))
