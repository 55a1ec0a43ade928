"""The part of mllib.py that runs in Spark. It reads task.json, and writes runs.json."""
import json
import pathlib
import time

from pyspark.ml.evaluation import RegressionEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import LinearRegression
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import SparkSession

task = json.loads(pathlib.Path("task.json").read_text())
spark = SparkSession.builder.getOrCreate()


def make_table(rows):
    path = str(pathlib.Path(f"rows{rows}").resolve())
    features = [f"randn({seed * 100}) AS {name}" for seed, name in enumerate(task["features"], 1)]
    (spark.range(rows, numPartitions=2).selectExpr("id", *features)
     .selectExpr("*", " + ".join(task["features"]) + " + randn(0) AS y").write.parquet(path))
    spark.read.parquet(path).createOrReplaceTempView("t")


def search_with_mllib():
    """Its quickest way: the normal equations, with a candidate on each core."""
    rows = VectorAssembler(inputCols=task["features"], outputCol="x").transform(spark.table("t"))
    ridge = LinearRegression(featuresCol="x", labelCol="y", solver="normal")
    grid = ParamGridBuilder().addGrid(ridge.regParam, [0.001, 0.01, 0.1, 1]).build()
    return min(CrossValidator(estimator=ridge, estimatorParamMaps=grid, numFolds=3,
                              evaluator=RegressionEvaluator(labelCol="y"), parallelism=2)
               .fit(rows.select("x", "y")).avgMetrics)


def timed(name, work):
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    print(f"{name}: {seconds:.1f} s", flush=True)
    return seconds, result


def measure(rows):
    run = {"rows": rows}
    run["query"], run["records"] = timed(f"The query, {rows:,} rows",
                                         lambda: spark.sql(task["query"]).collect())
    if task["with_mllib"]:
        run["mllib"], run["mllib_rmse"] = timed(f"MLlib, {rows:,} rows", search_with_mllib)
    return run


runs = []
for size in task["sizes"]:
    make_table(size)
    runs += [measure(size), measure(size)]
pathlib.Path("runs.json").write_text(json.dumps(runs))
