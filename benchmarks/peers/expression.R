# The peer named by the first argument, on x: genes by samples.
task <- arguments[1]
dimnames(x) <- list(paste0("g", seq_len(nrow(x))), paste0("s", seq_len(ncol(x))))
if (task == "spearman") {
  elapsed <- seconds(answer <- cor(x, weights, method = "spearman")[, 1])
  finish(seconds = elapsed, answer = unname(answer))
} else if (task == "ssgsea") {
  library(GSVA)
  sets <- setNames(lapply(seq_len(nrow(member)), function(set) rownames(x)[member[set, ] == 1]), seq_len(nrow(member)))
  elapsed <- seconds(answer <- gsva(x, sets, method = "ssgsea", ssgsea.norm = FALSE, verbose = FALSE))
  finish(seconds = elapsed, answer = unname(answer))
} else if (task == "voom") {
  library(limma)
  elapsed <- seconds(fit <- eBayes(lmFit(voom(x, design), design)))
  finish(seconds = elapsed, answer = unname(fit$t[, 2]))
} else {
  library(edgeR)
  elapsed <- seconds(tests <- exactTest(estimateCommonDisp(DGEList(x, group = high)))$table)
  finish(seconds = elapsed, log2_fold = tests$logFC, answer = tests$PValue)
}
