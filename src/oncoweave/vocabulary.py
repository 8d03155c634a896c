"""Names shared by files, options and flags. Kept free of imports so that `--help` is quick."""

from typing import Literal

LayerName = Literal["expression", "methylation", "copy_number", "mutations", "mirna", "protein", "genotypes"]
AbundanceScale = Literal["counts", "linear", "log2", "log-ratio", "z-score"]
MethylationScale = Literal["beta", "m-value", "percent"]
CopyNumberScale = Literal["gistic", "log-ratio", "linear"]
Scale = Literal[AbundanceScale, MethylationScale, CopyNumberScale, "binary", "dosage"]
Normalisation = Literal["upper-quartile", "log", "z-score", "voom"]
Build = Literal["hg19", "hg38"]
TimeUnit = Literal["days", "weeks", "months", "years"]
FigureFormat = Literal["svg", "pdf", "png"]
