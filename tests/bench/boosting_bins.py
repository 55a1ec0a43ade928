"""boosting_bins.py KFOLD FILE...: predicts each numeric column from a copy of itself.

KFOLD is the shell. kfold and LightGBM get the same rows, folds and hyperparameters, and LightGBM
has its default 255 bins. Any error beyond what `min_rows` forces comes from the bins. A column
fails if kfold's R² is at most 0.999 and its RMSE is over 1.1 times LightGBM's.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing

import lightgbm
import numpy as np

POINT = {"trees": 100, "depth": 6, "rate": 0.1, "min_rows": 10, "l2": 1, "row_share": 1}
FOLDS = json.dumps({"column": "fold"})
FOLD_COUNT = 5
MIN_R2 = 0.999
MAX_RATIO = 1.1


def read_numeric_columns(shell: str, path: str) -> Iterator[tuple[str, np.ndarray]]:
    """Yields the name and the values of each column that the shell imports as numbers."""
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run([shell, f".import '{path}' t", f".save {directory}/t.db"],
                       check=True, capture_output=True)
        with closing(sqlite3.connect(f"{directory}/t.db")) as db:
            cursor = db.execute("SELECT * FROM t")
            for (name, *_), cells in zip(cursor.description, zip(*cursor), strict=True):
                values = [cell for cell in cells if isinstance(cell, int | float)]
                if len(values) >= 2 * FOLD_COUNT and len(set(values)) > 1:
                    yield name, np.array(values, dtype=float)


def compute_kfold_rmse(shell: str, values: np.ndarray, folds: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as directory:
        with closing(sqlite3.connect(f"{directory}/t.db")) as db, db:
            db.execute("CREATE TABLE t (x, y, fold)")
            db.executemany("INSERT INTO t VALUES (?1, ?1, ?2)",
                           zip(values.tolist(), folds.tolist(), strict=True))
        options = json.dumps({"features": ["x"], "threads": 1})
        search = f"cv_boost('t', 'y', '{FOLDS}', '{json.dumps(POINT)}', '{options}')"
        command = [shell, f"{directory}/t.db", ".mode csv", f"SELECT rmse FROM {search}"]
        result = subprocess.run(command, check=True, capture_output=True, text=True)
    return float(result.stdout.split()[-1])


def compute_lightgbm_rmse(values: np.ndarray, folds: np.ndarray) -> float:
    settings = {"max_depth": POINT["depth"], "num_leaves": 2 ** POINT["depth"],
                "learning_rate": POINT["rate"], "min_data_in_leaf": POINT["min_rows"],
                "lambda_l2": POINT["l2"], "feature_pre_filter": False, "num_threads": 1,
                "verbose": -1}
    predicted = np.empty_like(values)
    for fold in range(FOLD_COUNT):
        training = values[folds != fold]
        model = lightgbm.train(settings, lightgbm.Dataset(training[:, None], training),
                               int(POINT["trees"]))
        predicted[folds == fold] = model.predict(values[folds == fold, None], num_threads=1)
    return float(np.sqrt(np.mean((predicted - values) ** 2)))


def main() -> int:
    shell, *paths = sys.argv[1:]
    column_count = 0
    ratios = []
    for path in paths:
        for name, values in read_numeric_columns(shell, path):
            column_count += 1
            folds = np.random.default_rng(1).permutation(len(values)) % FOLD_COUNT
            rmse = compute_kfold_rmse(shell, values, folds)
            r2 = 1 - rmse**2 / values.var()
            if r2 <= MIN_R2:
                ratios.append(rmse / compute_lightgbm_rmse(values, folds))
                if ratios[-1] > MAX_RATIO:
                    print(f"{path}, {name}: R² {r2:.4f}, RMSE ratio {ratios[-1]:.3f}", flush=True)
    failure_count = sum(ratio > MAX_RATIO for ratio in ratios)
    print(f"{column_count} columns, of which {len(ratios)} have R² of at most {MIN_R2}. "
          f"Their maximum RMSE ratio is {max(ratios, default=np.nan):.3f}, "
          f"and {failure_count} fail.")
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
