# Shares, tests and REML by R's own lm and nlme. Run from the project root: Rscript tests/reference/regulation.R
suppressMessages({library(jsonlite); library(nlme)})
set.seed(5)
n <- 60
covariate <- round(rnorm(n), 3)
copies <- sample(-1:2, n, TRUE)
x <- round(cbind(copies, 0.5 * copies + rnorm(n), rbinom(n, 1, 0.1), matrix(rnorm(4 * n), n) + 0.4 * copies), 3)
blocks <- c(1, 2, 3, 4, 4, 5, 5)
dosages <- matrix(rbinom(40 * n, 2, 0.3), n)
z <- scale(dosages, scale = sqrt(colMeans(dosages) * (1 - colMeans(dosages) / 2))) / sqrt(ncol(dosages))
y <- round(drop(x %*% c(0.6, -0.4, 1, 0.5, 0, 0, 0.1) + covariate + z %*% rnorm(40) + rnorm(n)), 3)

model <- function(used) lm(y ~ ., data.frame(covariate, unname(x[, blocks %in% used, drop = FALSE])))
mixed <- function(used) {
  data <- data.frame(y, all = 1)
  data$fixed <- model.matrix(model(used))
  data$z <- z
  lme(y ~ fixed - 1, data, list(all = pdIdent(~ z - 1)), control = lmeControl(opt = "optim", msTol = 1e-14))
}
left <- function(used) (if (6 %in% used) mixed(used)$sigma else sigma(model(used)))^2 / sigma(model(NULL))^2
orders <- function(items) {
  if (length(items) == 1) return(list(items))
  do.call(c, lapply(items, function(first) lapply(orders(setdiff(items, first)), function(rest) c(first, rest))))
}
shares <- function(own) {
  rowMeans(do.call(cbind, lapply(orders(own), function(first) sapply(orders(4:5), function(second) {
    entry <- c(first, second)
    -diff(sapply(0:length(entry), function(count) left(entry[seq_len(count)])))[order(entry)]
  }))))
}
press <- function(fit) sum((residuals(fit) / (1 - hatvalues(fit)))^2)
full <- mixed(1:5)
plain <- gls(y ~ ., data.frame(y, covariate, unname(x)))

write_json(list(
  versions = c(R.version.string, paste("nlme", packageVersion("nlme"))),
  x = t(unname(x)), y = y, covariate = covariate, dosages = t(dosages),
  shares = shares(1:3), mixed_shares = shares(c(1:3, 6)),
  p = sapply(1:5, function(block) anova(model(setdiff(1:5, block)), model(1:5))[2, "Pr(>F)"]),
  held_out = 1 - press(model(1:5)) / press(model(NULL)),
  partial = sapply(4:7, function(j) cor(residuals(model(1:3)), residuals(lm(x[, j] ~ covariate + x[, 1:3])))),
  gains = sapply(4:5, function(block) left(1:3) - left(c(1:3, block))),
  variances = c(getVarCov(full)[1, 1], full$sigma^2), likelihood_ratio = 2 * as.numeric(logLik(full) - logLik(plain))
), "tests/reference/regulation.json", digits = NA, auto_unbox = TRUE)
