# The peer named by the first argument, on x: features by samples.
task <- arguments[1]
if (task == "mixtures") {
  # MethylMix's search: add components, from a split at the quantiles, while BIC falls and the means stay apart.
  library(RPMM)
  choose <- function(values) {
    best <- Inf
    for (size in 1:3) {
      start <- outer(findInterval(values, quantile(values, seq_len(size - 1) / size)) + 1, seq_len(size), "==") * 1
      fit <- blc(matrix(values), start, maxiter = 100, tol = 1e-6, verbose = FALSE)
      bic <- -2 * fit$llike + (3 * size - 1) * log(length(values))
      if (!isTRUE(bic < best && all(diff(sort(fit$mu)) > 0.1))) return(size - 1)
      best <- bic
    }
    3
  }
  elapsed <- seconds(answer <- apply(x, 1, choose))
} else if (task == "consensus") {
  library(ConsensusClusterPlus)
  pdf(NULL)
  # Its inner function, so that its plots are not timed.
  set.seed(1)
  elapsed <- seconds({
    matrices <- ConsensusClusterPlus:::ccRun(x, maxK = 6, repCount = 500, diss = FALSE, pItem = 0.8, pFeature = 1,
                                            innerLinkage = "average", distance = "euclidean", clusterAlg = "km",
                                            verbose = FALSE)[2:6]
    for (k in 2:6) cutree(hclust(as.dist(1 - matrices[[k - 1]]), "average"), k)
  })
  answer <- sapply(matrices, function(m) mean((m > 0.1 & m <= 0.9)[lower.tri(m)]))
} else if (task == "bladder") {
  library(bladderbatch)
  data(bladderdata)
  finish(x = unname(exprs(bladderEset)), batch = bladderEset$batch, cancer = bladderEset$cancer)
  quit()
} else if (task == "impute") {
  library(impute)
  x[is.nan(x)] <- NA
  elapsed <- seconds(answer <- impute.knn(x, k = 15)$data[is.na(x)])
} else {
  library(sva)
  correct <- function() ComBat(x, c(batch), model.matrix(~ factor(cancer)), par.prior = task == "parametric",
                               BPPARAM = BiocParallel::SerialParam())
  if (task == "parametric") correct()
  elapsed <- seconds(answer <- correct())
}
finish(seconds = elapsed, answer = answer)
