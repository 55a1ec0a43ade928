# Writes clinic_regress.csv, the coefficient tables of lm and glm on clinic.csv,
# and student_t.csv, to the working directory.

clinic <- read.csv("clinic.csv")
clinic$region <- relevel(
  factor(clinic$region), names(which.max(table(clinic$region)))
)
targets <- c(gaussian = "pulse", binomial = "visits > 2", poisson = "visits")

fit_case <- function(family, weighted) {
  formula <- as.formula(paste(targets[[family]], "~ age + dose + region"))
  weights <- clinic$w^weighted
  if (family == "gaussian") {
    return(lm(formula, clinic, weights = weights))
  }
  # glm takes its covariance from the weights of the last iteration but one, so
  # it is restarted at the solution. It warns of fractional binomial weights.
  suppressWarnings({
    fit <- glm(formula, family, clinic, weights, epsilon = 1e-14)
    glm(formula, family, clinic, weights, start = coef(fit))
  })
}

describe_case <- function(family, weighted, errors) {
  fit <- fit_case(family, weighted)
  covariance <- switch(errors,
    classical = vcov(fit),
    robust = sandwich::vcovHC(fit, type = "HC3"),
    cluster = sandwich::vcovCL(fit, cluster = clinic$years)
  )
  cluster_df <- length(unique(clinic$years)) - 1
  df <- if (errors == "cluster") cluster_df else df.residual(fit)
  df <- if (family == "gaussian") df else Inf
  estimate <- coef(fit)
  se <- sqrt(diag(covariance))
  margin <- qt(0.975, df) * se
  values <- cbind(
    estimate, se,
    statistic = estimate / se, p_value = 2 * pt(-abs(estimate / se), df),
    low = estimate - margin, high = estimate + margin
  )
  term <- sub("region", "region=", tolower(names(estimate)))
  data.frame(family, weighted, errors, term, signif(values, 12), n = nobs(fit))
}

write_table <- function(table, name) {
  write.csv(table, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}

cases <- expand.grid(
  errors = c("classical", "robust", "cluster"), weighted = 0:1,
  family = names(targets), stringsAsFactors = FALSE
)
parts <- Map(describe_case, cases$family, cases$weighted, cases$errors)
write_table(do.call(rbind, parts), "clinic_regress")

tails <- expand.grid(
  statistic = c(0, 0.3, 1.7, 1.8, 4, 35, 1e8),
  df = c(1, 2, 7, 99, 100, 5000, 1e6, 1e8)
)
tails$p_value <- 2 * pt(-tails$statistic, tails$df)
tails$critical_value <- qt(0.975, tails$df)
write_table(tails[tails$p_value > 0, ], "student_t")
