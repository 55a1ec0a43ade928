# Rscript glmnet.R DATA_DIRECTORY
#
# Writes R's fold assignments, and glmnet's Gaussian and binomial results, to
# the working directory, which must be tests/reference. DATA_DIRECTORY contains
# Hitters.csv and SAheart.data.

data_directory <- commandArgs(trailingOnly = TRUE)
if (length(data_directory) != 1) {
  stop("usage: Rscript glmnet.R DATA_DIRECTORY")
}

write_table <- function(table, name) {
  table[] <- lapply(table, function(column) {
    if (is.double(column)) sprintf("%.12g", column) else column
  })
  write.csv(table, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}

draw_folds <- function(row_count, fold_count = 10, seed = 7) {
  set.seed(seed)
  sample(rep(seq_len(fold_count), length.out = row_count))
}

# fdev and devmax disable early termination of the path.
cross_validate <- function(x, y, folds, grid, alpha, ...) {
  glmnet::cv.glmnet(
    x, y, alpha = alpha, lambda = grid, foldid = folds, keep = TRUE,
    control = list(thresh = 1e-24, maxit = 1e8, fdev = 0, devmax = 1), ...
  )
}

# Returns one row per fold and lambda.
score_folds <- function(cv, y, folds, grid, weights) {
  do.call(rbind, lapply(sort(unique(folds)), function(fold) {
    is_test <- folds == fold
    residuals <- y[is_test] - cv$fit.preval[is_test, ]
    fractions <- weights[is_test] / sum(weights[is_test])
    mse <- colSums(fractions * residuals^2)
    variance <- sum(fractions * (y[is_test] - sum(fractions * y[is_test]))^2)
    data.frame(
      lambda = grid, fold, n = sum(is_test), mse, rmse = sqrt(mse),
      mae = colSums(fractions * abs(residuals)), r2 = 1 - mse / variance
    )
  }))
}

# Returns the cv.glmnet object, the scores per fold and the rows of the search.
search_gaussian <- function(x, y, grid, alpha, weights = rep(1, length(y))) {
  folds <- draw_folds(length(y))
  cv <- cross_validate(x, y, folds, grid, alpha, weights = weights)
  scores <- score_folds(cv, y, folds, grid, weights)
  aggregate_folds <- function(metric, statistic) {
    apply(matrix(scores[[metric]], length(grid)), 1, statistic)
  }
  rmse_mean <- aggregate_folds("rmse", mean)
  rmse_sd <- aggregate_folds("rmse", sd)
  half_width <- 1.96 * rmse_sd / sqrt(max(folds))
  variance <- weighted.mean((y - weighted.mean(y, weights))^2, weights)
  rows <- data.frame(
    lambda = grid, mse = cv$cvm, rmse = sqrt(cv$cvm),
    mae = colSums(weights * abs(y - cv$fit.preval)) / sum(weights),
    r2 = 1 - cv$cvm / variance, rmse_mean, rmse_sd,
    rmse_lo = rmse_mean - half_width, rmse_hi = rmse_mean + half_width,
    mae_mean = aggregate_folds("mae", mean),
    mae_sd = aggregate_folds("mae", sd),
    r2_mean = aggregate_folds("r2", mean), r2_sd = aggregate_folds("r2", sd),
    n = length(y), best = as.integer(cv$lambda == cv$lambda.min),
    best_1se = as.integer(cv$lambda == cv$lambda.1se), mse_se = cv$cvsd
  )
  list(cv = cv, scores = scores, rows = rows)
}

compute_auc <- function(probabilities, y) {
  (mean(rank(probabilities)[y == 1]) - (sum(y) + 1) / 2) / sum(y == 0)
}

search_binomial <- function(alpha, x, y, grid) {
  folds <- draw_folds(length(y))
  cv <- cross_validate(
    x, y, folds, grid, alpha, family = "binomial", type.measure = "deviance"
  )
  probabilities <- plogis(cv$fit.preval)
  auc <- sapply(seq_len(max(folds)), function(fold) {
    apply(probabilities[folds == fold, ], 2, compute_auc, y[folds == fold])
  })
  data.frame(
    lambda = grid, l1_ratio = alpha, log_loss = cv$cvm / 2,
    auc_mean = rowMeans(auc), accuracy = colMeans((probabilities > 0.5) == y),
    brier = colMeans((probabilities - y)^2)
  )
}

draws <- data.frame(
  seed = c(7, 1, 42, 2024, -5, 123), n = c(30, 10, 23, 64, 17, 70000),
  k = c(10, 3, 5, 7, 4, 10)
)
draws$first_64 <- sapply(
  Map(draw_folds, draws$n, draws$k, draws$seed),
  function(folds) paste(head(folds, 64), collapse = " ")
)
write_table(draws, "draws")

seals_lines <- readLines("../../data/seals.csv")
seals <- read.csv(text = seals_lines)
fold_column <- c("fold", draw_folds(nrow(seals)))
writeLines(paste(seals_lines, fold_column, sep = ","), "seals_folds.csv")

x <- as.matrix(seals[-1])
y <- seals$age
ridge_grid <- 10^seq(10, -2, length = 100)
ridge <- search_gaussian(x, y, ridge_grid, 0)
write_table(ridge$rows, "seals_ridge")
write_table(ridge$scores, "seals_ridge_scores")
refit <- ridge$cv$glmnet.fit
write_table(data.frame(
  lambda = ridge_grid, intercept = refit$a0, t(as.matrix(refit$beta))
), "seals_ridge_coef")
weighted <- search_gaussian(x, y, ridge_grid, 0, 1 + seq_along(y) %% 3)
write_table(weighted$rows, "seals_ridge_weighted")

loo <- cross_validate(x, y, seq_along(y), ridge_grid, 0, grouped = FALSE)
write_table(data.frame(
  lambda = ridge_grid, mse = loo$cvm, rmse = sqrt(loo$cvm),
  mae = colMeans(abs(y - loo$fit.preval)),
  r2 = 1 - loo$cvm / mean((y - mean(y))^2), mse_se = loo$cvsd
), "seals_ridge_loo")

lasso_grid <- 10^seq(2, -2, length = 41)
write_table(search_gaussian(x, y, lasso_grid, 1)$rows, "seals_lasso")
write_table(search_gaussian(x, y, lasso_grid, 0.5)$rows, "seals_elastic_net")

hitters <- read.csv(file.path(data_directory, "Hitters.csv"), row.names = 1)
hitters <- na.omit(hitters)
write_table(search_gaussian(
  model.matrix(Salary ~ ., hitters)[, -1], hitters$Salary, ridge_grid, 0
)$rows, "hitters_ridge")

heart <- read.csv(file.path(data_directory, "SAheart.data"), row.names = 1)
write_table(do.call(rbind, lapply(
  c(0, 1), search_binomial,
  model.matrix(chd ~ ., heart)[, -1], heart$chd, 10^seq(0, -4, length = 21)
)), "saheart_logistic")
