# ComBat, imputation, quantile normalisation, adjusted slopes, probe clusters and consensus clustering, on
# simulated data with gaps, ties and constant rows. Run in this folder.
suppressMessages({library(jsonlite); library(sva); library(impute); library(limma); library(ConsensusClusterPlus)})
set.seed(1)
batch <- rep(0:2, c(6, 8, 6))
normal <- rep(c(0, 0, 1), length.out = 20)
x <- round(matrix(rnorm(40 * 20), 40) * (1 + batch[col(matrix(0, 40, 20))] / 3) + outer(rnorm(40), batch) +
             outer(rnorm(40), normal) + rnorm(40, 6), 3)
flat <- x
flat[1, ] <- 5
flat[2, batch == 1] <- 4
gappy <- x
gappy[cbind(1:30, sample(20, 30, TRUE))] <- NA
sparse <- gappy
sparse[3, 1:13] <- NA
sparse[-(35:40), 20] <- NA
sparse[35:40, ] <- sparse[35:40, ] + 30
tied <- round(gappy)
corrected <- function(values, ...) unname(suppressMessages(ComBat(values, batch, ...)))

purity <- c(NA, runif(19))
own <- round(matrix(rnorm(10 * 20), 10), 2)
own[4, ] <- 1
slopes <- t(sapply(1:10, function(row) {
  summary(lm(gappy[row + 10, ] ~ gappy[row, ] + purity + factor(batch) + own[row, ]))$coefficients[2, c(1, 4)]
}))
clusters <- cutree(hclust(as.dist(1 - cor(t(gappy), use = "pairwise.complete.obs")), "complete"), h = 0.6)

points <- round(matrix(rnorm(6 * 3), 6)[, rep(1:3, c(30, 20, 10))] + rnorm(6 * 60, sd = 0.8), 2)
pdf(NULL)
found <- suppressMessages(ConsensusClusterPlus(points, maxK = 6, reps = 2000, clusterAlg = "km",
                                               distance = "euclidean", seed = 1))
pac <- sapply(2:6, function(k) with(found[[k]], mean((consensusMatrix > 0.1 & consensusMatrix <= 0.9)[lower.tri(consensusMatrix)])))

write_json(list(
  versions = paste("sva", packageVersion("sva"), "impute", packageVersion("impute"),
                   "ConsensusClusterPlus", packageVersion("ConsensusClusterPlus")),
  batch = batch, normal = normal, flat = flat, gappy = gappy, sparse = sparse,
  combat = corrected(flat), combat_protected = corrected(flat, mod = cbind(normal)),
  combat_non_parametric = corrected(flat, mod = cbind(normal), par.prior = FALSE),
  combat_gappy = corrected(gappy, mod = cbind(normal)),
  imputed = impute.knn(gappy, k = 15)$data, imputed_sparse = suppressWarnings(impute.knn(sparse, k = 5, colmax = 1))$data,
  quantiles = normalizeQuantiles(tied), purity = purity, own = own, slopes = unname(slopes), clusters = clusters,
  batch_p = anova(lm(prcomp(t(flat))$x[, 1] ~ factor(batch)))[1, "Pr(>F)"],
  points = points, pac = pac, three = unname(found[[3]]$consensusClass)
), "preparation.json", digits = 12, na = "null", auto_unbox = TRUE)
