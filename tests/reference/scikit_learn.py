"""Writes scikit-learn's results for seals_folds.csv to the directory of this script."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

DIRECTORY = Path(__file__).parent


def write_table(columns: dict[str, Any], name: str) -> None:
    pd.DataFrame(columns).to_csv(DIRECTORY / f"{name}.csv", index=False, float_format="%.12g")


def search_ridge(x: Any, y: Any) -> dict[str, Any]:
    """Returns leave-one-out metrics from the hat matrix, with alpha = n * lambda / sd(y)."""
    grid = np.logspace(10, -2, 100)
    search = RidgeCV(alphas=len(y) * grid / y.std(), store_cv_results=True)
    squared_errors = search.fit(StandardScaler().fit_transform(x), y).cv_results_
    mse = squared_errors.mean(0)
    return {"lambda": grid, "mse": mse, "rmse": np.sqrt(mse),
            "mae": np.sqrt(squared_errors).mean(0), "r2": 1 - mse / y.var()}


def search_svr(x: Any, y: Any, folds: Any) -> dict[str, Any]:
    """Returns the metrics of RBF SVR, with `x` and `y` standardized within each fold."""
    model = TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR(tol=1e-9)),
                                       transformer=StandardScaler())
    grid = {"regressor__svr__C": [0.25, 1, 4, 16, 64],
            "regressor__svr__epsilon": [0.05, 0.1, 0.4],
            "regressor__svr__gamma": [0.05, 0.2]}
    scoring = {"mse": "neg_mean_squared_error", "rmse_mean": "neg_root_mean_squared_error",
               "mae": "neg_mean_absolute_error"}
    search = GridSearchCV(model, grid, scoring=scoring, refit=False, cv=PredefinedSplit(folds))
    results = search.fit(x, y).cv_results_
    parameters = {column: results[f"param_{name}"].astype(float)
                  for column, name in zip(["cost", "epsilon", "gamma"], grid, strict=True)}
    return parameters | {metric: -results[f"mean_test_{metric}"] for metric in scoring}


def main() -> None:
    seals = pd.read_csv(DIRECTORY / "seals_folds.csv")
    x, y = seals.drop(columns=["age", "fold"]).to_numpy(float), seals.age.to_numpy(float)
    write_table(search_ridge(x, y), "seals_ridge_loo_hat")
    write_table(search_svr(x, y, seals.fold), "seals_svr")


if __name__ == "__main__":
    main()
