# Rank tests, tests on counts and correlations, with ties, gaps and a constant row. Run in this folder.
library(jsonlite)
set.seed(1)
x <- matrix(round(rnorm(8 * 120), 6), 8)
x[2, ] <- round(x[2, ])
x[3, sample(120, 40)] <- NA
x[4, ] <- 2
x[5, 1:60] <- x[5, 1:60] + 3
x[6, ] <- ifelse(runif(120) < 0.2, NA, round(x[6, ], 1))
y <- round(x[5, ] + rnorm(120), 1)
y[c(3, 70)] <- NA
groups <- rep(0:3, 30)
each <- function(test) suppressWarnings(t(apply(x, 1, function(row) unname(unlist(test(row))))))
rank_sum <- function(a, b) each(function(row) wilcox.test(row[a], row[b])[c("statistic", "p.value")])
correlate <- function(method) each(function(row) cor.test(row, y, method = method, exact = FALSE)[c("estimate", "p.value")])

tables <- rbind(matrix(rpois(40, 6), 10), c(0, 0, 3, 4), c(5, 5, 5, 5), c(60, 140, 300, 19000), c(0, 9, 9, 0))
fisher <- function(side) apply(tables, 1, function(n) fisher.test(matrix(n, 2, byrow = TRUE), alternative = side)$p.value)
counts <- matrix(rpois(12, 9), 3)
chi <- function(table) unname(unlist(suppressWarnings(chisq.test(table))[c("statistic", "parameter", "p.value")]))

write_json(list(
  versions = R.version.string, x = x, y = y, groups = groups,
  small = rank_sum(1:6, 61:64), exact = rank_sum(1:49, 61:105), large = rank_sum(1:60, 61:120),
  kruskal = each(function(row) kruskal.test(row, groups)[c("statistic", "p.value")]),
  pearson = correlate("pearson"), spearman = correlate("spearman"),
  tables = tables, `two-sided` = fisher("two.sided"), greater = fisher("greater"), less = fisher("less"),
  hypergeometric = phyper(c(-1, 4, 39), 50, 9950, 200, lower.tail = FALSE),
  counts = counts, chi = chi(counts), yates = chi(counts[1:2, 1:2] + diag(9, 2))
), "classical.json", digits = NA, na = "null", auto_unbox = TRUE)
