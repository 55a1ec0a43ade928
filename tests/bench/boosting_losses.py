"""boosting_losses.py KFOLD FOLDER: the default grid's best held-out loss, against LightGBM's.

KFOLD is the shell, and FOLDER has the public files below. Both programs get the same rows, features
and five folds. LightGBM is tuned over depths 2, 4 and 6 and up to 1,000 trees, at a rate of 0.05
and with 10 rows a leaf; and it is also run with its own defaults, at their best number of trees.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile

import lightgbm
import numpy as np
import pandas as pd

# The file, the target, whether it has classes, and the columns that would give it away.
TABLES: list[tuple[str, str, bool, list[str]]] = [
    ("ames.csv", "price", False, []),
    ("Auto.csv", "mpg", False, []),
    ("day.csv", "cnt", False, ["casual", "registered"]),
    ("Hitters.csv", "Salary", False, []),
    ("penguins.csv", "body_mass_g", False, []),
    ("prostate.data", "lpsa", False, ["train"]),
    ("winequality-red.csv", "quality", False, []),
    ("Auto.csv", "origin", True, []),
    ("penguins.csv", "sex", True, []),
    ("SAheart.data", "chd", True, []),
    ("Telco-Customer-Churn.csv", "Churn", True, []),
    ("winequality-red.csv", "quality", True, []),
]


def search(path: str, target: str, has_classes: bool, exclude: list[str]) -> sqlite3.Connection:
    """Runs kfold, and gives a database of the table, its roles, its folds and the best loss."""
    call = f"('t', '{target}', 5, %s'{json.dumps({'exclude': exclude})}')"
    learner, loss = ("boost_classifier", "log_loss") if has_classes else ("boost", "mse")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [shell, f".import '{path}' t",
             f"CREATE TABLE roles AS SELECT name, role FROM cv_columns{call % ''}",
             f"CREATE TABLE folds AS SELECT row_id, fold FROM cv_folds{call % ''}",
             f"CREATE TABLE best AS SELECT min({loss}) FROM cv_{learner}{call % 'NULL, '}",
             f".save {folder}/t.db"],
            check=True, capture_output=True)
        copy = sqlite3.connect(":memory:")
        sqlite3.connect(f"{folder}/t.db").backup(copy)
    return copy


def lightgbm_losses(db: sqlite3.Connection, target: str, has_classes: bool) -> tuple[float, float]:
    rows = pd.read_sql("SELECT t.*, fold FROM t JOIN folds ON row_id = t.rowid", db)
    encode = {"number": pd.to_numeric,
              "date": lambda column: pd.to_datetime(column).astype("int64"),
              "category": lambda column: column.astype("category")}
    x = pd.DataFrame({f"x{i}": encode[role](rows[name])
                      for i, (name, role) in enumerate(db.execute("SELECT * FROM roles"))
                      if role in encode})
    y = rows[target].astype("category").cat.codes if has_classes else rows[target]
    classes = y.nunique() if has_classes else 0
    common = {"objective": {0: "l2", 2: "binary"}.get(classes, "multiclass"),
              "num_class": classes if classes > 2 else 1, "num_threads": 1, "verbose": -1}

    def best(settings: dict[str, float]) -> float:
        total = np.zeros(1000)
        for fold in rows["fold"].unique():
            tested = rows["fold"] == fold
            record: dict[str, dict[str, list[float]]] = {}
            lightgbm.train(common | settings, lightgbm.Dataset(x[~tested], y[~tested]), len(total),
                           [lightgbm.Dataset(x[tested], y[tested])], ["test"],
                           callbacks=[lightgbm.record_evaluation(record)])
            total += tested.sum() * np.array(*record["test"].values())
        return float(total.min() / len(rows))

    tuned = min(best({"max_depth": depth, "num_leaves": 2**depth, "learning_rate": 0.05,
                      "min_data_in_leaf": 10}) for depth in (2, 4, 6))
    return tuned, best({})


shell, data_folder = sys.argv[1:]
ratios = []
print("| Table | Target | kfold | Against tuned | Against defaults |\n|---|---|--:|--:|--:|")
for file, target_name, is_classes, excluded in TABLES:
    results = search(f"{data_folder}/{file}", target_name, is_classes, excluded)
    ours = results.execute("SELECT * FROM best").fetchone()[0]
    ratios.append([ours / loss for loss in lightgbm_losses(results, target_name, is_classes)])
    print(f"| {file} | {target_name}{', as classes' * is_classes} | {ours:.5g} | "
          f"{ratios[-1][0]:.3f} | {ratios[-1][1]:.3f} |", flush=True)
means = np.exp(np.log(ratios).mean(0))
print(f"| Geometric mean | | | {means[0]:.3f} | {means[1]:.3f} |")
