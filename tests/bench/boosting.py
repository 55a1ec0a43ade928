"""boosting.py LEARNER TABLE.db SETUP.db: times LightGBM and XGBoost. See peers.c.

Each grows trees of our depth, with as many bins, and is scored once, after its last tree. It cuts
its bins once for all the folds, which favours it. Its time is the better of taking the folds in
turn on all cores, and taking a fold on each core.
"""

import json
import os
import sqlite3
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import pandas as pd
import xgboost

CORES = os.cpu_count() or 1

learner, table_path, setup_path = sys.argv[1:]
started = time.perf_counter()
frame = pd.read_sql("SELECT * FROM t", sqlite3.connect(table_path))
reading = time.perf_counter() - started
setup = sqlite3.connect(setup_path)
folds = pd.read_sql("SELECT fold FROM folds", setup)["fold"].to_numpy()
point = json.loads(setup.execute("SELECT params FROM grid").fetchone()[0])
y = frame.pop("y").to_numpy()
categories = [i for i, name in enumerate(frame) if name.startswith("c")]
for name in frame.columns[categories]:
    frame[name] = frame[name].astype("category").cat.codes
x = np.ascontiguousarray(frame.to_numpy(dtype=np.float32))
classes = len(np.unique(y)) if learner == "boost_classifier" else 0
kind = min(classes, 3)
splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
parts = [(x[train], y[train], x[test], y[test]) for train, test in splits]
bins = min(255, max(160, len(splits[0][0]) // 32))


def lightgbm_settings(threads: int) -> dict[str, object]:
    return {
        "objective": {0: "l2", 2: "binary", 3: "multiclass"}[kind],
        "num_class": classes if classes > 2 else 1,
        "max_depth": point["depth"],
        "num_leaves": 2 ** point["depth"],
        "learning_rate": point["rate"],
        "min_data_in_leaf": point["min_rows"],
        "lambda_l2": point["l2"],
        "max_bin": bins,
        "force_row_wise": True,
        "num_threads": threads,
        "verbose": -1,
    }


def run_lightgbm(threads: int) -> float:
    data = lightgbm.Dataset(x, y, categorical_feature=categories, params=lightgbm_settings(CORES),
                            free_raw_data=False).construct()
    sets = [[data.subset(rows).construct() for rows in split] for split in splits]

    def fit(fold: int) -> float:
        booster = lightgbm.Booster(lightgbm_settings(threads), sets[fold][0])
        booster.add_valid(sets[fold][1], "test")
        for _ in range(point["trees"]):
            booster.update()
        return float(booster.eval_valid()[0][2])

    return over_folds(fit, threads)


def run_xgboost(threads: int) -> float:
    types = ["c" if i in categories else "q" for i in range(x.shape[1])]
    shape = {"max_bin": bins, "feature_types": types, "enable_categorical": True}
    cuts = xgboost.QuantileDMatrix(x, y, **shape)
    settings = {
        "objective": {0: "reg:squarederror", 2: "binary:logistic", 3: "multi:softprob"}[kind],
        "num_class": classes if classes > 2 else 0,
        "max_depth": point["depth"],
        "eta": point["rate"],
        "min_child_weight": 1 if classes else point["min_rows"],
        "lambda": point["l2"],
        "max_bin": bins,
        "nthread": threads,
    }

    def fit(fold: int) -> float:
        train_x, train_y, test_x, test_y = parts[fold]
        data = xgboost.QuantileDMatrix(train_x, train_y, ref=cuts, nthread=threads, **shape)
        predicted = xgboost.train(settings, data, point["trees"]).inplace_predict(test_x)
        if not classes:
            return float(np.mean((predicted - test_y) ** 2))
        by_class = predicted if classes > 2 else np.column_stack([1 - predicted, predicted])
        return float(-np.log(by_class[np.arange(len(test_y)), test_y.astype(int)]).mean())

    return over_folds(fit, threads)


def over_folds(fit: Callable[[int], float], threads: int) -> float:
    with ThreadPoolExecutor(CORES // threads) as pool:
        return float(np.mean(list(pool.map(fit, range(len(splits))))))


def timed(work: Callable[[int], float], threads: int) -> tuple[float, float]:
    start = time.perf_counter()
    result = work(threads)
    return time.perf_counter() - start, result


if learner == "predict":
    model = lightgbm.train(lightgbm_settings(CORES), lightgbm.Dataset(x, y), point["trees"])
    seconds, _ = timed(lambda threads: float(np.mean(model.predict(x, num_threads=threads))), CORES)
    print("LightGBM", seconds, reading, np.nan, sep="\t")
else:
    for name, run in (("LightGBM", run_lightgbm), ("XGBoost", run_xgboost)):
        seconds, loss = min(timed(run, threads) for threads in (1, CORES))
        print(name, seconds, reading, loss, sep="\t")
