# Beta mixtures by RPMM's EM, from a split at the quantiles, with ties and gaps. RPMM is not in Debian: it is
# conda-forge's r-rpmm, with r-jsonlite. Run in this folder.
library(RPMM)
set.seed(1)
x <- round(rbind(rbeta(90, 3, 20), c(rbeta(60, 5, 50), rbeta(30, 12, 8)),
                 c(rbeta(30, 5, 60), rbeta(35, 40, 40), rbeta(25, 50, 6)), rbeta(90, 0.6, 4)), 3)
x[x == 0] <- 0.001
x[2, c(4, 80)] <- NA
sizes <- c(1, 2, 3, 1)
fit <- function(row) {
  values <- na.omit(x[row, ])
  size <- sizes[row]
  start <- outer(findInterval(values, quantile(values, seq_len(size - 1) / size)) + 1, seq_len(size), "==") * 1
  found <- blc(matrix(values), start, maxiter = 100, tol = 1e-6, verbose = FALSE)
  list(parameters = cbind(rbind(c(found$a), c(found$b), found$eta), matrix(NA, 3, 3 - size)),
       bic = -2 * found$llike + (3 * size - 1) * log(length(values)))
}
fits <- lapply(1:4, fit)
jsonlite::write_json(list(versions = paste("RPMM", packageVersion("RPMM")), x = x,
                          fits = lapply(fits, `[[`, "parameters"), bic = sapply(fits, `[[`, "bic")),
                     "mixtures.json", digits = 10, na = "null", auto_unbox = TRUE)
