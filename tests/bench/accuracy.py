"""accuracy.py BUILD [--old KFOLD.SO] [--only NAME ...]: the default cv_compare's loss and time.

Searches each table of the accuracy suite with 10 folds, and scores the best row's stored model on
the test table. Then does the same with default folds on two large synthetic tables. With --old,
an older build is timed beside it. The suite's other losses come from its peers.csv.
"""

import argparse
import csv
import math
import random
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

LARGE_SHAPES = {"100000x30": (100_000, 30), "1000000x20": (1_000_000, 20)}
LARGE_TEST_ROWS = 100_000
MIN_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Result:
    name: str
    loss: float
    cpu_seconds: float
    wall_seconds: float
    model_bytes: int


def import_csv(connection: sqlite3.Connection, path: Path, table: str) -> None:
    """Stores every cell as text, as the sqlite3 shell's .import does."""
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    columns = ", ".join('"' + name.replace('"', '""') + '" TEXT' for name in header)
    connection.execute(f"CREATE TABLE {table}({columns})")
    connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(header))})", rows)


def generate_rows(row_count: int, column_count: int, seed: int) -> Iterator[list[float]]:
    """Correlated normal features. The target has curves, steps, products and unit noise."""
    generator = random.Random(seed)
    for _ in range(row_count):
        x = [generator.gauss(0, 1)]
        while len(x) < column_count:
            x.append(0.5 * x[-1] + math.sqrt(0.75) * generator.gauss(0, 1))
        signal = (2 * math.sin(2 * x[0]) + x[1] * x[2] + abs(x[3]) + 2 * (x[4] > 0.5) * (x[5] < 0)
                  + sum(value / (2 + i) for i, value in enumerate(x[6:16])))
        yield [signal + generator.gauss(0, 1), *x]


def create_suite_database(path: Path, suite: Path, table: str) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        for part in ("train", "test"):
            import_csv(connection, suite / f"{table}_{part}.csv", part)


def create_large_database(path: Path, row_count: int, column_count: int) -> None:
    columns = ", ".join(["y REAL", *(f"x{i} REAL" for i in range(column_count))])
    with closing(sqlite3.connect(path)) as connection, connection:
        for seed, (part, count) in enumerate((("train", row_count), ("test", LARGE_TEST_ROWS))):
            connection.execute(f"CREATE TABLE {part}({columns})")
            connection.executemany(f"INSERT INTO {part} VALUES (?{', ?' * column_count})",
                                   generate_rows(count, column_count, seed))


def get_database(build: Path, suite: Path, name: str) -> Path:
    path = build / "bench-data" / f"accuracy-{name}.db"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".part")
        partial.unlink(missing_ok=True)
        if name in LARGE_SHAPES:
            create_large_database(partial, *LARGE_SHAPES[name])
        else:
            create_suite_database(partial, suite, name)
        partial.rename(path)
    return path


def compute_test_loss(connection: sqlite3.Connection, model: str, target: str,
                      has_classes: bool) -> float:
    """Returns the mean squared error, or for classes the log loss."""
    loss = (f'-ln(max({MIN_PROBABILITY}, probabilities ->> json_quote(test."{target}")))'
            if has_classes else f'pow(predicted - test."{target}", 2)')
    mean, unscored_count = connection.execute(
        f"SELECT avg(loss), sum(loss IS NULL) FROM (SELECT {loss} loss "
        "FROM model_predict(?, 'test') CROSS JOIN test ON test.rowid = row_id)", [model]).fetchone()
    if unscored_count:
        raise ValueError(f"{unscored_count} test rows have no prediction of {target}")
    return float(mean)


def run_comparison(extension: Path, database: Path, target: str, folds: int | None) -> Result:
    with closing(sqlite3.connect(database)) as connection:
        connection.enable_load_extension(True)
        connection.load_extension(str(extension))
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        name, model, has_classes = connection.execute(
            "SELECT name, model, accuracy IS NOT NULL FROM cv_compare('train', ?, ?) WHERE best",
            [target, folds]).fetchone()
        cpu_seconds = time.process_time() - cpu_start
        wall_seconds = time.perf_counter() - wall_start
        loss = compute_test_loss(connection, model, target, has_classes)
    return Result(name, loss, cpu_seconds, wall_seconds, len(model.encode()))


def print_measure(name: str, value: float, required: float, goal: float) -> None:
    print(f"{name:<46}{value:>9.4g}{required:>10g}{goal:>7g}")


def run_suite(build: Path, old_extension: Path | None, suite: Path,
              peers: list[dict[str, str]]) -> None:
    release_ratios, autogluon_ratios, cpu_ratios = [], [], []
    print(f"{'Table':<12}{'Best':<18}{'Test loss':>12}{'/ 0.2.0':>9}{'/ AutoGluon':>13}"
          f"{'CPU s':>8}{'/ old':>7}{'Model MB':>10}")
    for peer in peers:
        database = get_database(build, suite, peer["table"])
        new = run_comparison(build / "ext/kfold.so", database, peer["target"], 10)
        old = old_extension and run_comparison(old_extension, database, peer["target"], 10)
        release_ratios.append(new.loss / float(peer["release_loss"]))
        autogluon_ratios.append(new.loss / float(peer["autogluon_loss"]))
        cpu_ratios.append(new.cpu_seconds / old.cpu_seconds if old else math.nan)
        print(f"{peer['table']:<12}{new.name:<18}{new.loss:>12.6g}{release_ratios[-1]:>9.3f}"
              f"{autogluon_ratios[-1]:>13.3f}{new.cpu_seconds:>8.2f}{cpu_ratios[-1]:>7.2f}"
              f"{new.model_bytes / 1e6:>10.2f}", flush=True)
    print(f"\n{'Measure':<46}{'Measured':>9}{'Required':>10}{'Goal':>7}")
    print_measure("Test loss over 0.2.0's", geometric_mean(release_ratios), 0.9, 0.86)
    print_measure("Test loss over AutoGluon's", geometric_mean(autogluon_ratios), 1, 0.96)
    print_measure(f"Tables on which we beat AutoGluon, of {len(peers)}",
                  sum(ratio < 1 for ratio in autogluon_ratios), 10, 12)
    print_measure("The worst table's loss over 0.2.0's", max(release_ratios), 1.03, 1)
    if old_extension:
        print_measure("CPU time over the old build's", geometric_mean(cpu_ratios), 2, 1.2)


def run_large_shape(build: Path, old_extension: Path | None, suite: Path, name: str) -> None:
    database = get_database(build, suite, name)
    results = []
    print()
    for extension in filter(None, (build / "ext/kfold.so", old_extension)):
        result = run_comparison(extension, database, "y", None)
        results.append(result)
        print(f"{name}, {extension}: {result.name}, test loss {result.loss:.5f}, "
              f"{result.wall_seconds:.1f} s, {result.cpu_seconds:.1f} CPU s", flush=True)
    if old_extension:
        new, old = results
        print_measure("Speed-up", old.wall_seconds / new.wall_seconds, 3, 5)
        print_measure("Speed-up in CPU time", old.cpu_seconds / new.cpu_seconds, 3, 5)
        print_measure("Test loss over the old build's", new.loss / old.loss, 1.005, 1.005)


def find_suite(build: Path) -> Path:
    cache = (build / "CMakeCache.txt").read_text()
    return Path(re.findall(r"^KFOLD_PUBLIC_DATA:PATH=(.*)$", cache, re.MULTILINE)[0]) / "accuracy"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build directory")
    parser.add_argument("--old", type=Path, help="the kfold.so of an older build")
    parser.add_argument("--only", nargs="+", help="names of tables or shapes, or 'suite'")
    arguments = parser.parse_args()
    suite = find_suite(arguments.build)
    names = set(arguments.only or ["suite", *LARGE_SHAPES])
    if (suite / "peers.csv").exists():
        with (suite / "peers.csv").open(newline="") as file:
            peers = [peer for peer in csv.DictReader(file) if names & {"suite", peer["table"]}]
        if peers:
            run_suite(arguments.build, arguments.old, suite, peers)
    else:
        print(f"Skipping the accuracy suite: {suite} has no peers.csv; set KFOLD_PUBLIC_DATA")
    for name in LARGE_SHAPES:
        if name in names:
            run_large_shape(arguments.build, arguments.old, suite, name)


if __name__ == "__main__":
    main()
