# Writes survival.json: simulated inputs with ties, gaps and constant features, and R's answers.
# Needs Debian's r-cran-survival, r-cran-glmnet and r-cran-jsonlite. Run in this folder.
suppressMessages({library(survival); library(glmnet); library(jsonlite)})
set.seed(1)
n <- 120
x <- matrix(round(rnorm(12 * n), 3), 12)
x[2, ] <- round(x[1, ] + 0.5 * x[2, ], 3)
x[3, ] <- round(exp(2 * x[3, ]), 3)
x[4, ] <- rbinom(n, 1, 0.15)
x[5, ] <- sample(-2:2, n, TRUE)
x[6, ] <- 1e4 + 100 * x[6, ]
covariates <- rbind(round(rnorm(n, 60, 10)), rbinom(n, 1, 0.5))
strata_ <- sample(3, n, TRUE)
true_time <- rexp(n, exp(0.8 * x[1, ] - 0.4 * x[5, ] + 0.03 * (covariates[1, ] - 60) + 0.3 * strata_) / 30)
censoring <- runif(n, 0, 60)
time <- ceiling(pmin(true_time, censoring))
event <- as.integer(true_time <= censoring)
y <- Surv(time, event)

gappy <- x
gappy[7, sample(n, 25)] <- NA
gappy[8, sample(n, 80)] <- NA
gappy[9, ] <- 0.1
tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 100)
screen <- function(terms) t(apply(gappy, 1, function(gene) {
  if (sd(gene, na.rm = TRUE) == 0) return(c(NA, NA))
  fit <- coxph(as.formula(paste("y ~ gene", terms)), control = tight)
  summary(fit)$coefficients[1, c("coef", "z")]
}))
joint <- function(ties) coxph(y ~ t(x) + strata(strata_), ties = ties, control = tight)

z <- apply(x, 1, function(v) (v - mean(v)) / sqrt(mean((v - mean(v))^2)))
# Stratified fits go through an outer Newton loop with a tolerance of its own.
glmnet.control(epsnr = 1e-13, mxitnr = 1000)
offset <- 0.03 * (covariates[1, ] - 60)
penalties <- exp(seq(log(0.4), log(0.002), length.out = 25))
path <- function(y, ...) t(as.matrix(glmnet(z, y, "cox", lambda = penalties, thresh = 1e-14, ...)$beta))
folds <- sample(rep(1:5, length.out = n))
largest <- glmnet(z, y, "cox")$lambda[1]
cv <- cv.glmnet(z, y, family = "cox", foldid = folds, thresh = 1e-14, standardize = FALSE,
                lambda = largest * exp(seq(0, log(0.01), length.out = 40)))

risk <- round(x[1, ], 1)
curve <- survfit(y ~ 1)
groups <- findInterval(risk, c(-0.5, 0.5))
horizons <- c(5, 10, 20)
# Uno's AUC, pair by pair. The nudge puts censoring after events at the same time.
uncensored <- survfit(Surv(time + 0.1 * (1 - event), 1 - event) ~ 1)
weight <- 1 / stepfun(uncensored$time, c(1, uncensored$surv))(time)
auc <- sapply(horizons, function(horizon) {
  pairs <- outer(weight * (event & time <= horizon), time > horizon)
  sum(pairs * (outer(risk, risk, ">") + outer(risk, risk, "==") / 2)) / sum(pairs)
})
fixed <- coxph(y ~ risk + strata(strata_), init = 1, iter.max = 0, ties = "breslow")
baseline <- basehaz(fixed, centered = FALSE)

write_json(list(
  versions = paste("survival", packageVersion("survival"), "glmnet", packageVersion("glmnet")),
  x = x, gappy = gappy, covariates = covariates, strata = strata_, time = time, event = event,
  screen = screen(""), screen_strata = screen("+ strata(strata_)"),
  screen_covariates = screen("+ t(covariates)"), screen_both = screen("+ t(covariates) + strata(strata_)"),
  joint_efron = unname(summary(joint("efron"))$coefficients[, c("coef", "z")]),
  joint_breslow = unname(summary(joint("breslow"))$coefficients[, c("coef", "z")]),
  ridge = unname(coef(coxph(y ~ ridge(z, theta = 12, scale = FALSE), control = tight))),
  martingale = unname(residuals(joint("efron"))),
  penalties = penalties, offset = offset, path = path(y), path_offset = path(y, offset = offset),
  path_strata = path(stratifySurv(y, strata_)),
  folds = folds, cv_penalty = cv$lambda.min, cv_coefficient = as.numeric(coef(cv, "lambda.min")),
  risk = risk, c_index = concordance(y ~ risk, reverse = TRUE)$concordance,
  c_index_strata = concordance(y ~ risk + strata(strata_), reverse = TRUE)$concordance,
  curve = with(curve, cbind(time, n.risk, n.event, n.censor, surv, lower, upper)),
  groups = groups, log_rank = survdiff(y ~ groups)$chisq,
  log_rank_strata = survdiff(y ~ groups + strata(strata_))$chisq,
  horizons = horizons, auc = auc,
  baseline_at_10 = as.numeric(with(baseline[baseline$time <= 10, ], tapply(hazard, strata, max)))
), "survival.json", digits = NA, na = "null", auto_unbox = TRUE)
