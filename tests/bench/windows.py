"""usage: windows.py FOLDER [TEXT]

Times each learner whose case has TEXT in its name, in the stock shell on Linux and under Wine. The
two take turns on one database file, and the fastest run of each counts. FOLDER keeps the tables.
"""
import random
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

LINUX = (["sqlite3"], "build/ext/kfold")
WINDOWS = (["packaging/wine", "sqlite3"], "build-release/windows-x86_64/ext/kfold")
TURNS, RUNS_PER_TURN = 3, 2

TREES = """, 5, '{"trees":50,"depth":6}'"""
WITH_LEVELS = "SELECT y, x0, x1, ''v'' || round(x3 * 200) a, ''v'' || round(x6 * 200) b FROM t"

# The name, the table's rows and features, and the call, less its source.
CASES = [
    ("ridge", 1000000, 20, "cv_ridge", "'y'"),
    ("ridge", 20000, 500, "cv_ridge", "'y'"),
    ("lasso", 100000, 100, "cv_lasso", "'y'"),
    ("lasso", 400, 1900, "cv_lasso", "'y'"),
    ("elastic net", 100000, 100, "cv_elastic_net", "'y'"),
    ("logistic", 100000, 30, "cv_logistic", "'y > 0'"),
    ("logistic, 3 classes", 20000, 30, "cv_logistic", "'(y > -1) + (y > 1)'"),
    ("L1 logistic", 400, 1900, "cv_logistic", """'y > 0', 10, '{"l1_ratio":1}'"""),
    ("Poisson", 100000, 30, "cv_poisson", "'round(abs(y))'"),
    ("lasso with levels", 50000, 10, "cv_lasso", "'y'"),
    ("logistic with levels", 50000, 10, "cv_logistic", "'y > 0'"),
    ("SVR", 2000, 10, "cv_svr", "'y', 5"),
    ("boosting", 100000, 30, "cv_boost", "'y'" + TREES),
    ("boosting, 2 classes", 100000, 30, "cv_boost_classifier", "'y > 0'" + TREES),
]


def draw_row(noise: random.Random, features: int) -> list[float]:
    """The target, and then the features. Neighbouring features correlate at 0.7."""
    x = [noise.gauss(0, 1)]
    while len(x) < features:
        x.append(0.7 * x[-1] + 0.714 * noise.gauss(0, 1))
    return [x[0] - x[3] + 0.5 * x[6] + 0.3 * x[1] * x[9] + noise.gauss(0, 1), *x]


def table_file(folder: Path, rows: int, features: int) -> Path:
    path = folder / f"windows-{rows}-{features}.db"
    if not path.exists():
        noise, draft = random.Random(1), path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        db = sqlite3.connect(draft)
        if features > 500:  # as the manual advises where a row would outgrow a page
            db.execute("PRAGMA page_size = 65536")
        db.execute(f"CREATE TABLE t(y REAL{''.join(f', x{i} REAL' for i in range(features))})")
        db.executemany(f"INSERT INTO t VALUES (?{', ?' * features})",
                       (draw_row(noise, features) for _ in range(rows)))
        db.commit()
        db.close()
        draft.rename(path)
    return path


def fastest(system: tuple[list[str], str], path: Path, sql: str) -> float:
    """In seconds, by the shell's own timer."""
    shell, extension = system
    script = f".load {extension}\n.timer on\n" + f"{sql};\n" * RUNS_PER_TURN
    output = subprocess.run([*shell, "-bail", str(path)], input=script, text=True, check=True,
                            stdout=subprocess.PIPE).stdout
    return min(map(float, re.findall(r"Run Time: real (\S+)", output)))


def main(folder: str, wanted: str = "") -> None:
    print(f"{'Work':40}{'Linux, s':>10}{'Wine, s':>10}{'Ratio':>8}")
    for learner, rows, features, function, arguments in CASES:
        name = f"{learner}, {rows:,} x {features:,}"
        if wanted in name:
            path = table_file(Path(folder), rows, features)
            source = WITH_LEVELS if "levels" in learner else "t"
            sql = f"SELECT * FROM {function}('{source}', {arguments}) WHERE best"
            turns = [[fastest(each, path, sql) for each in (LINUX, WINDOWS)] for _ in range(TURNS)]
            linux, wine = map(min, zip(*turns))
            print(f"{name:40}{linux:10.3f}{wine:10.3f}{wine / linux:8.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
