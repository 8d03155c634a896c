# With `weights`, Spearman's correlation of each column of x with them; with `high`, edgeR's exact test of x.
if (exists("weights", inherits = FALSE)) {
  elapsed <- seconds(answer <- cor(x, weights, method = "spearman")[, 1])
  finish(seconds = elapsed, answer = answer)
} else {
  library(edgeR)
  elapsed <- seconds(tests <- exactTest(estimateCommonDisp(DGEList(x, group = high)))$table)
  finish(seconds = elapsed, log2_fold = tests$logFC, p = tests$PValue)
}
