# peers.R LEARNER TABLE.db SETUP.db: times cv.glmnet. See peers.c.
suppressMessages(library(glmnet))
doParallel::registerDoParallel(cores = parallel::detectCores())
arguments <- commandArgs(trailingOnly = TRUE)
learner <- arguments[1]

read <- function(path, name) {
  connection <- DBI::dbConnect(RSQLite::SQLite(), path)
  on.exit(DBI::dbDisconnect(connection))
  DBI::dbReadTable(connection, name)
}

seconds <- function(work) {
  started <- Sys.time()
  force(work)
  as.numeric(Sys.time() - started, units = "secs")
}

folds <- read(arguments[3], "folds")$fold
grid <- read(arguments[3], "grid")

# Categories become a sparse matrix with a column for every level.
features_of <- function(rows) {
  is_text <- vapply(rows, is.character, logical(1))
  features <- as.matrix(rows[!is_text][-1])
  for (category in rows[is_text]) {
    features <- cbind(features, Matrix::t(Matrix::fac2sparse(category)))
  }
  features
}

started <- Sys.time()
rows <- read(arguments[2], "t")
x <- features_of(rows)
reading <- as.numeric(Sys.time() - started, units = "secs")
y <- rows[[1]]
if (is.null(grid$l1_ratio)) {
  grid$l1_ratio <- as.numeric(learner == "lasso")
}
of_classes <- if (length(unique(y)) > 2) "multinomial" else "binomial"
family <- switch(learner, logistic = of_classes, poisson = "poisson",
                 "gaussian")

# The least loss over every l1_ratio of the grid.
search <- function(parallel) {
  min(vapply(split(grid, grid$l1_ratio), function(path) {
    min(glmnet::cv.glmnet(x, y, lambda = path$lambda, foldid = folds,
                          alpha = path$l1_ratio[1], family = family,
                          parallel = parallel)$cvm)
  }, numeric(1)))
}

# Each fold is a fit and a prediction, so some of them stand for all.
time_leave_one_out <- function() {
  tried <- 400
  leave_out <- function(i) {
    fit <- glmnet::glmnet(x[-i, ], y[-i], lambda = grid$lambda,
                          alpha = grid$l1_ratio[1])
    predict(fit, x[i, , drop = FALSE])
  }
  cores <- parallel::detectCores()
  seconds(parallel::mclapply(seq_len(tried), leave_out, mc.cores = cores)) *
    nrow(x) / tried
}

if (max(folds) == nrow(x)) {
  least <- time_leave_one_out()
  loss <- NaN
} else {
  least <- Inf
  for (parallel in rep(c(FALSE, TRUE), if (nrow(x) < 100) 10 else 1)) {
    least <- min(least, seconds(result <- search(parallel)))
  }
  loss <- result / if (learner == "logistic") 2 else 1
}
cat("cv.glmnet", least, reading, paste0(loss, "\n"), sep = "\t")
