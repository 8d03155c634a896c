# Writes stemness.json: simulated inputs with ties, gaps and constant features, and R's answers.
# Needs Debian's r-bioc-edger, r-cran-survival and r-cran-jsonlite. Run in this folder.
suppressMessages({library(edgeR); library(survival); library(jsonlite)})
set.seed(3)

high <- rep(0:1, c(6, 8))
mu <- outer(exp(rnorm(150, 3, 2.5)), runif(14, 0.5, 2)) * exp(outer(rnorm(150, 0, 0.6), high))
counts <- matrix(rnbinom(length(mu), mu = mu, size = 5), 150)
counts[1, ] <- 0
counts[2, ] <- 7
counts[3, high == 0] <- 0
counts[4, 1] <- 90000
fitted <- estimateCommonDisp(DGEList(counts, group = high))
exact <- exactTest(fitted)$table

weights <- round(rnorm(150), 1)
gappy <- counts[, 1:6]
gappy[sample(length(gappy), 40)] <- NA
gappy[, 6] <- 3

x <- cbind(runif(120), round(rnorm(120, 60, 9)), rbinom(120, 1, 0.4))
time <- ceiling(rexp(120, exp(x[, 1] + 0.5 * x[, 3]) / 20))
event <- rbinom(120, 1, 0.7)
site <- rep(0:1, 60)
zph <- function(formula, ties, transform) {
  fit <- coxph(formula, ties = ties, eps = 1e-11)
  c(cox.zph(fit, transform, terms = FALSE)$table[, "chisq"], fit$loglik[2], use.names = FALSE)
}

write_json(list(
  versions = c(edgeR = format(packageVersion("edgeR")), survival = format(packageVersion("survival"))),
  counts = counts, high = high, dispersion = fitted$common.dispersion, log2_fold = exact$logFC, p = exact$PValue,
  weights = weights, gappy = gappy,
  spearman = suppressWarnings(apply(gappy, 2, cor, weights, method = "spearman", use = "complete.obs")),
  x = t(x), time = time, event = event, site = site,
  efron_km = zph(Surv(time, event) ~ x, "efron", "km"),
  breslow_identity = zph(Surv(time, event) ~ x, "breslow", "identity"),
  stratified = zph(Surv(time, event) ~ x + strata(site), "efron", "km")
), "stemness.json", digits = NA, na = "null", auto_unbox = TRUE)
