# Writes clinic.csv, a synthetic table, and glmnet's Poisson and multinomial
# fits to it, to the working directory.

make_table <- function(rows) {
  set.seed(1)
  age <- round(rnorm(rows, 50, 12))
  dose <- round(rlnorm(rows, 0, 0.5), 2)
  pulse <- round(70 + 0.3 * (age - 50) + rnorm(rows, 0, 6))
  region <- sample(c("east", "north", "south", "west"), rows, TRUE, 4:1)
  years <- round(runif(rows, 0.2, 3), 1)
  rate <- exp(0.03 * (age - 50) - 0.4 * dose + 0.6 * (region == "north") + 0.8)
  odds <- exp(cbind(0, 0.08 * (age - 50) + (region == "south"), dose - 1.5))
  ward <- apply(odds, 1, function(row) sample(c("a", "b", "c"), 1, prob = row))
  data.frame(
    visits = rpois(rows, years * rate), ward, age, dose, pulse, region, years,
    w = sample(c(0.5, 1, 3), rows, TRUE),
    fold = sample(rep(1:4, length.out = rows))
  )
}

clinic <- make_table(150)
indicators <- model.matrix(~ region - 1, clinic)
colnames(indicators) <- sub("region", "", colnames(indicators))
x <- cbind(as.matrix(clinic[c("age", "dose", "pulse")]), indicators)
lambdas <- c(0.3, 0.05, 0.01, 0.001)

fit_rows <- function(case, rows) {
  is_poisson <- case$family == "poisson"
  fit <- glmnet::glmnet(
    x[rows, ], if (is_poisson) clinic$visits[rows] else clinic$ward[rows],
    family = case$family, alpha = case$l1_ratio, lambda = lambdas,
    weights = case$weights[rows], offset = if (is_poisson) case$offset[rows],
    control = list(thresh = 1e-22, maxit = 1e8)
  )
  stopifnot(fit$jerr == 0, length(fit$lambda) == length(lambdas))
  fit
}

# Each held-out row's deviance or log loss, with a column for each lambda.
held_out_losses <- function(case, rows) {
  fit <- fit_rows(case, !rows)
  predicted <- predict(
    fit, x[rows, ], newoffset = case$offset[rows], type = "response"
  )
  if (case$family == "poisson") {
    y <- clinic$visits[rows]
    2 * (y * log(pmax(y, 1) / predicted) - y + predicted)
  } else {
    own <- cbind(seq_len(sum(rows)), match(clinic$ward[rows], fit$classnames))
    apply(predicted, 3, function(probabilities) -log(probabilities[own]))
  }
}

pooled_loss <- function(case) {
  sums <- sapply(1:4, function(fold) {
    rows <- clinic$fold == fold
    colSums(case$weights[rows] * held_out_losses(case, rows))
  })
  rowSums(sums) / sum(case$weights)
}

# A row for each lambda, and within it for each class.
describe_case <- function(family, weighted, l1_ratio) {
  case <- list(
    family = family, l1_ratio = l1_ratio,
    weights = clinic$w^weighted, offset = weighted * log(clinic$years)
  )
  estimates <- coef(fit_rows(case, rep(TRUE, nrow(clinic))))
  estimates <- if (family == "poisson") list(none = estimates) else estimates
  loss <- pooled_loss(case)
  rows <- do.call(rbind, lapply(names(estimates), function(class) {
    by_lambda <- t(as.matrix(estimates[[class]]))
    colnames(by_lambda)[1] <- "intercept"
    values <- signif(cbind(loss, by_lambda), 12)
    data.frame(weighted, l1_ratio, lambda = lambdas, class, values)
  }))
  rows[order(-rows$lambda), names(rows) != "class" | family != "poisson"]
}

write_table <- function(table, name) {
  write.csv(table, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}

write_table(clinic, "clinic")
cases <- expand.grid(l1_ratio = c(0, 0.5, 1), weighted = 0:1)
for (family in c("poisson", "multinomial")) {
  parts <- Map(describe_case, family, cases$weighted, cases$l1_ratio)
  write_table(do.call(rbind, parts), paste0("clinic_", family))
}
