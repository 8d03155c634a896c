# Writes expression.json: simulated inputs with ties, gaps and constant features, and R's answers.
# Needs Debian's r-bioc-limma, r-bioc-gsva and r-cran-jsonlite. Run in this folder.
suppressMessages({library(limma); library(GSVA); library(jsonlite)})
set.seed(2)
genes <- 400
group <- rep(0:1, c(7, 5))
design <- cbind(1, round(rnorm(12), 2), group)
mu <- outer(exp(rnorm(genes, 3, 2)), runif(12, 0.5, 2)) * exp(outer(rnorm(genes, 0, 0.4), group))
counts <- matrix(rnbinom(length(mu), mu = mu, size = 1 / rexp(genes, 4)), genes)
counts[1:3, ] <- 0
counts[4, ] <- 7
rownames(counts) <- sprintf("g%03d", 1:genes)

gappy <- log2(counts + 1)
gappy[sample(length(gappy), 150)] <- NA
gappy[10, group == 1] <- NA
tests <- function(input) {
  fit <- suppressWarnings(eBayes(lmFit(input, design)))
  unname(cbind(fit$coefficients[, 3], fit$t[, 3], fit$p.value[, 3]))
}
# Variances that differ less than chance would have them: the prior's degrees of freedom are infinite.
alike <- round(t(scale(matrix(rnorm(12 * 30), 12))), 3)
voomed <- voom(counts, design)

sets <- lapply(c(5, 20, 60, 150), function(size) sort(sample(genes, size)))
named <- setNames(lapply(sets, function(set) rownames(counts)[set]), seq_along(sets))
score <- function(values) unname(suppressWarnings(
  gsva(values, named, method = "ssgsea", ssgsea.norm = FALSE, verbose = FALSE)))
first_gappy <- gappy[!is.na(gappy[, 1]), c(1, 1)]
p <- c(round(runif(30)^3, 2), NA)

write_json(list(
  versions = paste("limma", packageVersion("limma"), "GSVA", packageVersion("GSVA")),
  counts = unname(counts), gaps = which(is.na(t(gappy))) - 1, design = unname(design), alike = alike,
  limma = tests(gappy), limma_alike = tests(alike), voom = tests(voomed),
  voom_weights = voomed$weights[1:20, ], log_cpm = unname(voomed$E[1:20, ]),
  upper_quartile = apply(counts, 2, function(x) quantile(x[x > 0], 0.75)),
  sets = lapply(sets, function(set) set - 1), ssgsea = score(counts), ssgsea_gappy = score(first_gappy)[, 1],
  normexp = normexp.signal(c(300, log(40), log(2000)), c(0, 250, 400, 9000)),
  p = p, q = p.adjust(p, "BH")
), "expression.json", digits = NA, na = "null", auto_unbox = TRUE)
