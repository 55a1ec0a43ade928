"""peers.py LEARNER TABLE.db SETUP.db: times scikit-learn, and for ridge NumPy. See peers.c.

The columns are standardised once, before the clock starts. That favours the peers, which would
otherwise do it in each fold.
"""

import os
import sqlite3
import sys
import time
import warnings

import numpy as np
from sklearn.linear_model import LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVR

CORES = os.cpu_count()


def read(path, sql):
    return np.array(sqlite3.connect(path).execute(sql).fetchall())


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def ridge_by_moments():
    """kfold's method: fold moments, one eigendecomposition per fold, all points at once."""
    parts = [table[folds == k] for k in np.unique(folds)]
    moments = [(len(part), part.sum(0), part.T @ part) for part in parts]
    squared, absolute = 0, 0
    for k, part in enumerate(parts):
        count, sums, products = (sum(m) for m in zip(*moments[:k], *moments[k + 1:]))
        mean = sums / count
        covariance = products / count - np.outer(mean, mean)
        sd = np.sqrt(np.diag(covariance))
        values, vectors = np.linalg.eigh(covariance[1:, 1:] / np.outer(sd[1:], sd[1:]))
        rotated = vectors.T @ (covariance[0, 1:] / sd[1:])
        b = vectors @ (rotated[:, None] / (values[:, None] + grid[0] / sd[0])) / sd[1:, None]
        for block in np.array_split(part - mean, 1 + len(part) // 1000):
            errors = block[:, :1] - block[:, 1:] @ b
            squared += np.einsum("ij,ij->j", errors, errors)
            absolute += np.abs(errors).sum(0)
    return squared.min() / len(table)


def ridge():
    """RidgeCV with folds refits for every penalty, so a few of them stand for all."""
    alphas = training_rows * grid[0] / y.std()
    tried = alphas[::25]
    seconds, _ = timed(lambda: RidgeCV(tried, cv=split).fit(x, y))
    yield "RidgeCV", seconds * len(alphas) / len(tried), np.nan
    yield "NumPy", *min(timed(ridge_by_moments) for _ in range(3))


def lasso():
    def search(jobs):
        return LassoCV(alphas=grid[0], cv=split, n_jobs=jobs).fit(x, y).mse_path_.mean(1).min()
    yield "LassoCV", *min(timed(lambda: search(jobs)) for jobs in (1, CORES, 1, CORES))


def logistic():
    def search(jobs):
        fit = LogisticRegressionCV(Cs=1 / (training_rows * grid[0]), cv=split, n_jobs=jobs,
                                   scoring="neg_log_loss", use_legacy_attributes=False).fit(x, y)
        return -fit.scores_.mean(0).max()
    yield "LogisticRegressionCV", *min(timed(lambda: search(jobs)) for jobs in (1, CORES))


def svr():
    points = {name: np.unique(values) for name, values in zip(("C", "epsilon", "gamma"), grid)}
    search = GridSearchCV(SVR(), points, cv=split, n_jobs=CORES, refit=False,
                          scoring="neg_mean_squared_error")
    seconds, fit = timed(lambda: search.fit(x, (y - y.mean()) / y.std()))
    yield "GridSearchCV", seconds, -fit.best_score_ * y.var()


warnings.simplefilter("ignore", FutureWarning)
learner, table_path, setup_path = sys.argv[1:]
reading, table = timed(lambda: read(table_path, "SELECT * FROM t"))
folds = read(setup_path, "SELECT fold FROM folds")[:, 0]
parameters = "cost, epsilon, gamma" if learner == "svr" else "lambda"
grid = read(setup_path, f"SELECT {parameters} FROM grid").T
y = table[:, 0].copy()
x = (table[:, 1:] - table[:, 1:].mean(0)) / table[:, 1:].std(0)
split = list(PredefinedSplit(folds).split())
training_rows = len(split[0][0])
searches = {"ridge": ridge, "lasso": lasso, "logistic": logistic, "svr": svr}
for name, seconds, loss in searches[learner]():
    print(name, seconds, reading, loss, sep="\t")
