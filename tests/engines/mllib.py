"""Times a ridge search on Spark: kfold's 10 folds x 100 penalties against MLlib's 3 folds x 4.

usage: mllib.py BUILD_FOLDER [query]

Both read the same Parquet files of 20 features, on the same two workers, and take turns. Each runs
twice: the first time, Java is still compiling. With `query`, it times kfold alone, on
1,000,000 rows and on ten times as many.
"""
import json
import pathlib
import sqlite3
import sys
import tempfile
import time

import engines

FEATURES = [f"x{j}" for j in range(20)]


class Cluster(engines.Spark):
    """Spark's defaults, but with room for MLlib to cache its folds."""
    settings = {"spark.executor.memory": "2g"}


def write_query(db):
    numbers = ", ".join(f"random() / 9e18 AS {name}" for name in ["y", *FEATURES])
    db.execute("CREATE TABLE sample AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL "
               f"SELECT id + 1 FROM n LIMIT 1000) SELECT id, {numbers} FROM n")
    return db.execute("""SELECT moments_sql('spark', 't', 'sample', 'y', 10, '{"key":"id"}')"""
                      ).fetchone()[0]


def time_search(db, records):
    """The seconds to store a moments table and search it, and the best point's RMSE."""
    start = time.perf_counter()
    db.executescript("DROP TABLE IF EXISTS m; CREATE TABLE m(kfold_moments, fold, a, b, n, sums)")
    db.executemany("INSERT INTO m VALUES (?, ?, ?, ?, ?, ?)", records)
    rmse, _ = db.execute("SELECT rmse, model FROM cv_ridge('m', 'y') WHERE best").fetchone()
    return time.perf_counter() - start, rmse


def main():
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    db.load_extension(str(pathlib.Path(sys.argv[1]).resolve() / "ext/kfold"))
    is_alone = sys.argv[2:] == ["query"]
    task = {"query": write_query(db), "features": FEATURES, "with_mllib": not is_alone,
            "sizes": [10**6, 10**7] if is_alone else [10**6]}
    with tempfile.TemporaryDirectory() as directory, Cluster(directory) as spark:
        (spark.directory / "task.json").write_text(json.dumps(task))
        spark.submit("spark-submit", pathlib.Path(__file__).resolve().with_name("mllib_job.py"),
                     stdout=None)
        runs = json.loads((spark.directory / "runs.json").read_text())
    for run in runs:
        seconds, rmse = time_search(db, run["records"])
        print(f"{run['rows']:,} rows: kfold {run['query']:.2f} s there + {seconds:.3f} s here, "
              f"from {len(run['records'])} records; RMSE {rmse:.4f}")
        if "mllib" in run:
            print(f"  MLlib {run['mllib']:.2f} s, {run['mllib'] / (run['query'] + seconds):.1f} "
                  f"times as long; RMSE {run['mllib_rmse']:.4f}")


if __name__ == "__main__":
    main()
