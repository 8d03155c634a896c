# x: patients by genes. With `train` (splits by patients, 0/1), the held-out molecular model; else the screen.
library(survival)
library(glmnet)
y <- Surv(time, event)
control <- coxph.control()
screen <- function(x, y) vapply(seq_len(ncol(x)), function(gene) {
  fit <- coxph.fit(x[, gene, drop = FALSE], y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)
  fit$coefficients / sqrt(fit$var[1])
}, 0)

held_out <- function(kept) {
  top <- order(-abs(screen(x[kept, ], y[kept])))[seq_len(as.integer(arguments[1]))]
  fit <- cv.glmnet(x[kept, top], y[kept], family = "cox", nfolds = 5, nlambda = 40, lambda.min.ratio = 0.01)
  risk <- as.numeric(predict(fit, x[!kept, top], s = "lambda.min"))
  concordance(y[!kept] ~ risk, reverse = TRUE)$concordance
}

set.seed(1)
elapsed <- seconds(answer <- if (exists("train")) apply(train == 1, 1, held_out) else screen(x, y))
finish(seconds = elapsed, answer = answer)
