# Exact intervals, hypergeometric tails, and Welch's test with ties, gaps and a constant row. Run in this folder.
library(jsonlite)
set.seed(1)
shares <- rbind(c(3, 3), c(15, 15), c(0, 20), c(66, 83), c(761, 790))
tails <- rbind(c(9, 0, 83, 351), c(100, 8, 166, 790), c(5, 2, 5, 300), c(12, 3, 40, 3), c(600, 1, 900, 4000))
tumours <- matrix(round(rnorm(5 * 30, 8), 3), 5)
normals <- matrix(round(rnorm(5 * 6, 8.5, 0.4), 3), 5)
tumours[2, ] <- round(tumours[2, ])
tumours[3, c(1, 4, 20)] <- NA
tumours[4:5, ] <- 7
normals[5, ] <- 7
welch <- function(columns) sapply(1:5, function(row) {
  tryCatch(t.test(tumours[row, columns], normals[row, ])$p.value, error = function(e) NA)
})

write_json(list(
  versions = R.version.string, shares = shares, tails = tails, tumours = tumours, normals = normals,
  intervals = t(apply(shares, 1, function(x) binom.test(x[1], x[2])$conf.int)),
  evidence = apply(tails, 1, function(x) -phyper(x[1] - 1, x[3], x[4], x[1] + x[2], lower.tail = FALSE, log.p = TRUE)),
  welch = cbind(welch(1:30), welch(1:18))
), "signature.json", digits = NA, na = "null", auto_unbox = TRUE)
