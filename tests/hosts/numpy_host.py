"""Searches in a process that NumPy's BLAS is running in. The argument is the extension's path."""
import os
import sqlite3
import sys

import numpy
import threadpoolctl

HOST_THREADS = 3


def blas_threads():
    pools = threadpoolctl.threadpool_info()
    return [pool["num_threads"] for pool in pools if pool["user_api"] == "blas"]


def running_threads():
    return len(os.listdir("/proc/self/task"))


def least_squares(x, y):
    return numpy.linalg.lstsq(numpy.column_stack([numpy.ones(len(x)), x]), y, rcond=None)[0]


def main(extension):
    threadpoolctl.threadpool_limits(HOST_THREADS)
    rows = numpy.random.default_rng(1).normal(size=(20000, 4))
    expected = least_squares(rows[:, 1:], rows[:, 0])
    pools, threads = blas_threads(), running_threads()
    assert set(pools) == {HOST_THREADS}, pools

    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    db.load_extension(extension)
    db.execute("CREATE TABLE t(y, a, b, c)")
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows.tolist())
    estimates = db.execute(
        "SELECT estimate FROM cv_ridge('t', 'y', 10, 0) cv, model_coef(cv.model)").fetchall()
    db.close()

    numpy.testing.assert_allclose(numpy.ravel(estimates), expected, atol=1e-12)
    assert blas_threads() == pools, blas_threads()
    assert running_threads() == threads, (running_threads(), threads)
    numpy.testing.assert_array_equal(least_squares(rows[:, 1:], rows[:, 0]), expected)


if __name__ == "__main__":
    main(sys.argv[1])
