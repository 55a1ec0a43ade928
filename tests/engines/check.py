"""Holds each real engine to what kfold finds on the same rows here. Run by `./run engines`.

usage: check.py BUILD_FOLDER AMES_CSV [unittest's arguments, such as OnDuckDB]

A client is slow to start, so all of an engine's queries go in one script, before the tests.
"""
import csv
import json
import os
import pathlib
import re
import sqlite3
import sys
import tempfile
import unittest

import engines
import networks
import tables

BUILD, AMES = pathlib.Path(sys.argv[1]).resolve(), pathlib.Path(sys.argv[2])
MANUAL = pathlib.Path(__file__).resolve().parents[2] / "docs/engines.md"
AWKWARD_TABLE = "an `odd\" one"
SHELLS = [pathlib.Path("/usr/bin/sqlite3"), engines.ENVIRONMENT / "bin/sqlite3"]
WEIGHTED = {"weights": "w", "categorical": ["size"], "exclude": ["shop"]}
FEW = {"key": "id", "features": ["a", "colour"]}
SHARDS = ["id <= 7", "id BETWEEN 8 AND 800", "id > 800"]

# By the name of the moments table: the table, the folds and the options.
SEARCHES = {
    "messy": ("messy", "fold", WEIGHTED),
    "dropped": ("messy", "fold", {"missing": "drop_rows", "features": ["b", "c", "colour"]}),
    "numbers": ("messy", "fold", {"features": ["b", "c", "seen"]}),
    "offset": ("far", "fold", {}),
    "awkward": (AWKWARD_TABLE, "fold", {}),
    "wide": ("wide", "fold", {"categorical": ["kind"]}),
    "ames": ("ames", "fold", {"categorical": ["Pool.QC"]}),  # which is empty in the sample
    "hashed": ("messy", 4, FEW),
    "grouped": ("messy", '{"k":3,"group":"shop"}', {"features": ["a", "shop"]}),
    "typed": ("typed", "fold", {"weights": "w", "exclude": ["id"]}),
    "groups": ("groups", '{"k":5,"group":"name"}', {"categorical": ["code"]}),
    "calendar": ("texts", "fold", {"features": ["at", "day", "clock", "amount"]}),
}

TREES = """'{"trees":8,"depth":4,"min_rows":5}'"""
THIRDS = "SELECT *, iif(y < 3, ''low'', iif(y < 7, ''it''''s'', 3)) AS class FROM messy"
OF_CLASS = """'{"exclude":["y","fold"]}'"""


def select_ensemble(arguments, linear, trees, options="NULL"):
    """Returns a subquery whose only row is an ensemble of a linear learner and one of trees."""
    learners = f"""json_array(json_object('learner', '{linear}', 'grid', 0.3),
                              json_object('learner', '{trees}', 'grid',
                                          json_set({TREES}, '$.rate', 0.4)), 'ensemble')"""
    return (f"(SELECT model, json_array_length(model, '$.members') = 2 AS best "
            f"FROM cv_compare({arguments}, {learners}, {options}) WHERE name = 'ensemble')")


# By name: the table to score, and the search for the model.
MODELS = {
    "linear": ("messy", "cv_ridge('SELECT * FROM messy LIMIT 800', 'y', 'fold', 0.1)"),
    "summed": ("messy", "cv_ridge('local_moments', 'y', NULL, 0.1)"),
    "logistic": ("messy", "cv_logistic('messy', 'y > 5', 'fold', 0.01)"),
    "poisson": ("messy", """cv_poisson('messy', 'size', 'fold', 0.1,
                            '{"features":["a","colour"],"exposure":"rare"}')"""),
    "trees": ("messy", f"cv_boost('SELECT * FROM messy LIMIT 800', 'y', 'fold', {TREES})"),
    "two_class_trees": ("messy", f"cv_boost_classifier('messy', 'y > 5', 'fold', {TREES})"),
    "ensemble": ("messy", select_ensemble("'SELECT * FROM messy LIMIT 800', 'y', 'fold'",
                                          "ridge", "boost")),
    "class_ensemble": ("messy", select_ensemble(f"'{THIRDS}', 'class', 3", "logistic",
                                                "boost_classifier", OF_CLASS)),
    "multinomial": ("messy", f"cv_logistic('{THIRDS}', 'class', 3, 0.01, {OF_CLASS})"),
    "class_trees": ("messy", f"cv_boost_classifier('{THIRDS}', 'class', 3, {TREES}, {OF_CLASS})"),
    "awkward": (AWKWARD_TABLE, "cv_ridge('\"an `odd\"\" one\"', 'y', 'fold', 0.1)"),
    "awkward_trees": (AWKWARD_TABLE, f"cv_boost('\"an `odd\"\" one\"', 'y', 'fold', {TREES})"),
    "typed": ("typed", "cv_ridge('typed', 'y', 'fold', 0.1, :options)"),
    "typed_trees": ("typed", """cv_boost('SELECT * FROM typed LIMIT 100', 'y', 'fold',
                                   '{"trees":40,"depth":3,"min_rows":2}', :options)"""),
    "tied_classes": ("typed", """cv_logistic('SELECT * FROM typed LIMIT 300', 'id % 3', 2,
                                    '{"lambda":10,"l1_ratio":1}', '{"features":["x0"]}')"""),
}
TEXT_OPTIONS = """'{"text":"title","min_level_rows":8,"exclude":"fold"}'"""
TERM_MODELS = {
    "terms": ("texts", f"cv_ridge('texts', 'y', 3, 0.1, {TEXT_OPTIONS})"),
    "term_trees": ("texts", f"cv_boost('texts', 'y', 3, {TREES}, {TEXT_OPTIONS})"),
}
CLASS_MODELS = ("multinomial", "class_trees", "class_ensemble", "tied_classes")
MODELS |= networks.MODELS
CLASS_MODELS += networks.CLASS_MODELS


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def write_csv(path, columns, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([[name for name, _ in columns], *rows])
    return path


class Pipeline:
    """The manual's shell commands, as they are written, for a `client` that has the table sales."""

    def run_manual(self, heading, shell, prefix=""):
        """Runs the commands under `heading`, after `prefix`, with `shell` as sqlite3."""
        commands = re.search(f"### {heading}\n\n```sh\n(.*?)```", MANUAL.read_text(), re.S)[1]
        programs = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        (programs / "sqlite3").symlink_to(shell)
        environment = {**self.client.environment, "LD_LIBRARY_PATH": str(BUILD / "ext")}
        environment["PATH"] = f"{programs}:{BUILD}/repl:{environment['PATH']}"
        return engines.run("bash", "-e", "-c", prefix + commands, cwd=self.client.directory,
                           env=environment)

    def assert_pipeline(self, heading, prefix=""):
        for shell in SHELLS:
            with self.subTest(shell):
                printed = self.run_manual(heading, shell, prefix)
                self.assertIn("6,000 used", printed)
                self.assertIn("± one standard error", printed)
                best_mse = re.search("│ best +│[^│]+│([^│]+)│", printed)[1]
                self.assertAlmostEqual(float(best_mse), 1, delta=0.06)  # over three standard errors


class OnTypes(Pipeline):
    """The tests of types, collations and spellings. A subclass names the engine."""

    @classmethod
    def create_contents(cls, engine):
        return {"typed": tables.typed(engine), "groups": tables.groups(engine.codec)}

    @classmethod
    def setUpClass(cls):
        cls.directory = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.db = sqlite3.connect(cls.directory / "local.db", isolation_level=None)
        cls.addClassCleanup(cls.db.close)
        cls.db.enable_load_extension(True)
        cls.db.load_extension(str(BUILD / "ext/kfold"))
        cls.client = engine = cls.enterClassContext(cls.engine(cls.directory))
        set_up = cls.load_tables(engine)
        queries = {**cls.moments_queries(engine, set_up), **cls.model_queries(engine)}
        cls.outputs = dict(zip(queries, engine.results(set_up, queries.values()), strict=True))
        for name in queries:
            if not name.startswith("model_"):
                cls.import_moments(name)

    @classmethod
    def load_tables(cls, engine):
        """Makes each table here, and gives the statements that make it on the engine."""
        contents = cls.create_contents(engine)
        cls.options = {"case_sensitive": [name for name, kind in contents["typed"][0]
                                          if "COLLATE" in kind]}
        cls.tables = set(contents)
        columns, rows = tables.sales()
        statements = engine.store("sales", columns,
                                  write_csv(cls.directory / "sales.csv", columns, rows))
        for number, (table, (columns, rows)) in enumerate(contents.items()):
            path = write_csv(cls.directory / f"table{number}.csv", columns, rows)
            statements += engine.load(table, columns, path)
            names = ", ".join(quoted(name) for name, _ in columns)
            cls.db.executescript(f"BEGIN; CREATE TABLE {quoted(table)} ({names})")
            cls.db.executemany(
                f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(columns))})", rows)
            cls.db.execute("COMMIT")
        return statements

    @classmethod
    def moments_sql(cls, engine, table, folds, options, there=None):
        sample = f"SELECT * FROM {quoted(table)} LIMIT 250"
        return cls.db.execute("SELECT moments_sql(?, ?, ?, 'y', ?, ?)",
                              (engine, quoted(there or table), sample, folds,
                               json.dumps(options))).fetchone()[0]

    @classmethod
    def get_search(cls, name):
        table, folds, options = SEARCHES[name]
        return table, folds, options | (cls.options if table == "typed" else {})

    @classmethod
    def moments_queries(cls, engine, set_up):
        return {name: cls.moments_sql(engine.name, *cls.get_search(name))
                for name, (table, _, _) in SEARCHES.items() if table in cls.tables}

    @classmethod
    def model_queries(cls, engine):
        return cls.create_model_queries(engine, MODELS)

    @classmethod
    def create_model_queries(cls, engine, models):
        """A row is known by its x0 or its id, since an engine keeps no order."""
        cls.models, queries = {}, {}
        for name, (table, search) in models.items():
            if table not in cls.tables:
                continue
            cls.models[name], expression = cls.db.execute(
                f"SELECT model, model_sql(model, :engine) FROM {search} WHERE best",
                {"engine": engine.name, "options": json.dumps(cls.options)}).fetchone()
            queries[f"model_{name}"] = (
                f"SELECT {expression} AS predicted FROM {engine.table(table)} "
                f"ORDER BY {'x0' if table == AWKWARD_TABLE else 'id'}")
        return queries

    @classmethod
    def import_moments(cls, name):
        """As the client printed it: into m_NAME by kfold's shell, and stock_NAME by sqlite3."""
        path, database = cls.directory / f"{name}.csv", cls.directory / "local.db"
        path.write_text(cls.outputs[name])
        engines.run(BUILD / "repl/kfold", database, f".import {path} m_{name}")
        engines.run("sqlite3", database, ".mode csv", f".separator '{cls.engine.separator}'",
                    f".import {path} stock_{name}")

    def rows(self, sql, *parameters):
        return self.db.execute(sql, parameters).fetchall()

    def assert_close(self, actual, expected, scale=None):
        """To 1e-8 of each expected number, or of `scale` if that is larger."""
        self.assertEqual(len(actual), len(expected))
        self.assertGreater(len(expected), 0)
        for row, expected_row in zip(actual, expected):
            for value, number in zip(row, expected_row, strict=True):
                if isinstance(number, float):
                    self.assertAlmostEqual(value, number, delta=1e-8 * max(abs(number), scale or 0))
                else:
                    self.assertEqual(value, number)

    def assert_same_search(self, name, learners=("ridge", "lasso")):
        table, folds, options = self.get_search(name)
        local = (quoted(table), folds, json.dumps(options))
        figures = "SELECT lambda, mse, rmse_mean, rmse_sd, mse_se, baseline_mse, n FROM "
        for learner in learners:
            expected = self.rows(f"{figures} cv_{learner}(?, 'y', ?, NULL, ?)", *local)
            self.assert_close(self.rows(f"{figures} cv_{learner}('m_{name}', 'y')"), expected)
        self.assertEqual(self.rows(f"{figures} cv_ridge('stock_{name}', 'y', NULL, 1)"),
                         self.rows(f"{figures} cv_ridge('m_{name}', 'y', NULL, 1)"))

        (sd,), = self.rows(f"SELECT sqrt(avg(y * y) - avg(y) * avg(y)) FROM {quoted(table)}")
        grid = json.dumps([1e-4 * sd, 1e-2 * sd, sd])
        terms = ("SELECT term, standardized FROM cv_ridge(?, 'y', ?, ?, ?) s, model_coef(s.model) "
                 "WHERE standardized NOT NULL")
        expected = self.rows(terms, *local[:2], grid, local[2])
        self.assert_close(self.rows(terms, f"m_{name}", None, grid, None), expected,
                          scale=1e-2 * max(abs(size) for _, size in expected))

    def test_engine_predictions_match_local_predictions(self):
        for name in self.models:
            table, _ = (MODELS | TERM_MODELS)[name]
            with self.subTest(name):
                has_classes = name in CLASS_MODELS
                value = "CAST(class AS TEXT)" if has_classes else "predicted"
                if table == AWKWARD_TABLE:  # SQL cannot fold an accented letter's case
                    value = f"""iif("select" = '{tables.RARE_SPELLING}', NULL, {value})"""
                expected = self.rows(
                    f"SELECT {value} "
                    f"FROM model_predict(?, ?) p JOIN {quoted(table)} t ON t.rowid = p.row_id "
                    f"ORDER BY {'t.x0' if table == AWKWARD_TABLE else 't.id'}",
                    self.models[name], quoted(table))
                _, *printed = self.outputs[f"model_{name}"].splitlines()
                read = (lambda cell: cell.strip('"')) if has_classes else float
                self.assert_close([[None if cell in ("", "NULL") else read(cell)]
                                   for cell in printed], expected, scale=0.01)

    def test_every_numeric_type_and_collation_and_tiny_values(self):
        self.assert_same_search("typed")

    def test_group_variants_share_fold(self):
        records = self.rows("SELECT a, fold FROM m_groups WHERE a GLOB 'c*'")
        self.assertEqual(len(records), len(tables.list_groups(self.engine.codec)))
        self.assertEqual(len(records), len({code for code, _ in records}))
        self.assertEqual(len({fold for _, fold in records}), 5)


class OnEngine(OnTypes):
    """All the tests."""

    @classmethod
    def create_contents(cls, engine):
        contents = {"messy": tables.messy(engine.booleans, engine.zone), "far": tables.offset(),
                    AWKWARD_TABLE: tables.awkward(), "wide": tables.wide()}
        if AMES.exists():
            contents["ames"] = tables.ames(AMES)
        return contents | super().create_contents(engine)

    @classmethod
    def moments_queries(cls, engine, set_up):
        cls.db.execute("CREATE TABLE local_moments AS "
                       + cls.moments_sql("sqlite", *SEARCHES["messy"]))
        queries = super().moments_queries(engine, set_up)
        for number, condition in enumerate(SHARDS):
            shard = f"shard{number}"
            set_up.append(f"CREATE TEMPORARY VIEW {shard} AS SELECT * FROM messy WHERE {condition}")
            queries[shard] = cls.moments_sql(engine.name, *SEARCHES["hashed"], there=shard)
        return queries

    @classmethod
    def model_queries(cls, engine):
        feature = {"name": "x", "type": "number", "mean": 0, "sd": 1, "estimate": 1}
        model = json.loads(cls.db.execute(
            f"SELECT model FROM {MODELS['logistic'][1]}").fetchone()[0]) | {"features": [feature]}
        count_model = {key: model[key] for key in model if key != "classes"} | {"kind": "poisson"}
        probability, count = cls.db.execute(
            "SELECT model_sql(?2, ?1), model_sql(?3, ?1)",
            (engine.name, json.dumps(model), json.dumps(count_model))).fetchone()
        return super().model_queries(engine) | {
            "model_extreme": f"SELECT {probability} AS p, {count} AS n "
                             "FROM (VALUES (-5000), (5000)) AS v(x) ORDER BY x"}

    def test_missing_cells_weights_and_a_level_that_the_sample_lacks(self):
        self.assert_same_search("messy")
        self.assertEqual(self.rows("SELECT term FROM cv_ridge('m_messy', 'y', NULL, 1) s, "
                                   "model_coef(s.model) WHERE term GLOB '*late'"),
                         [("colour=late",)])

    def run_statements(self, *statements):
        script = self.directory / "statements.sql"
        script.write_text("".join(f"{statement};\n" for statement in statements))
        return self.client.run_script(script)

    def assert_generated_columns(self, storage):
        """The features are numbers, text, a boolean, a date, a timestamp and a time."""
        columns, _ = tables.messy(self.engine.booleans, self.engine.zone)
        for name in "linear", "logistic", "poisson":
            with self.subTest(name):
                model = self.models[name]
                (expression,), = self.rows("SELECT model_sql(?, ?)", model, self.engine.name)
                _, *printed = self.run_statements(
                    f"CREATE TEMPORARY TABLE scored ({self.client.columns(columns)}, predicted "
                    f"double precision GENERATED ALWAYS AS ({expression}) {storage})",
                    "INSERT INTO scored SELECT * FROM messy",
                    "SELECT predicted FROM scored ORDER BY id").splitlines()
                self.assert_close([[float(cell)] for cell in printed], self.rows(
                    "SELECT predicted FROM model_predict(?, 'messy')", model), scale=0.01)

    def test_extreme_outputs_raise_no_error(self):
        """The probability saturates, and a count that overflows is NULL."""
        _, *rows = [re.split("[,\t]", line) for line in self.outputs["model_extreme"].splitlines()]
        (low_probability, low_count), (high_probability, high_count) = rows
        self.assertLess(max(float(low_probability), float(low_count)), 1e-300)
        self.assertEqual(float(high_probability), 1)
        self.assertIn(high_count, ("", "NULL"))

    def test_dropped_rows(self):
        self.assert_same_search("dropped")

    def test_missing_cells_without_a_category(self):
        self.assert_same_search("numbers")

    def test_preserves_precision_with_large_offset(self):
        self.assert_same_search("offset")

    def test_quotes_special_names_and_levels(self):
        self.assert_same_search("awkward")

    def test_supports_100_numeric_columns_and_2000_levels(self):
        search = ("SELECT mse, rmse_sd, n, (SELECT count(*) FROM model_coef(model)) "
                  "FROM cv_ridge(?, 'y', ?, 0.1, ?)")
        actual = self.rows(search, "m_wide", None, None)
        self.assert_close(actual, self.rows(search, "wide", "fold", '{"categorical":["kind"]}'))
        self.assertEqual(actual[0][-1], 1 + 100 + 2000)

    @unittest.skipUnless(AMES.exists(), "the public data files are not on this machine")
    def test_ames(self):
        """Some of its terms are equal in a fold's training rows, but not in its test rows."""
        self.assert_same_search("ames", ["ridge", "lasso", "elastic_net"])

    def test_hashed_folds_are_even(self):
        """Each count is binomial, with a mean of 297 and an SD of 15."""
        sizes = self.rows("SELECT n FROM m_hashed WHERE a = 'd0000' AND fold GLOB 'f*'")
        self.assertEqual(len(sizes), 4)
        self.assertLess(max(abs(n - 297) for n, in sizes), 60)

    def test_hashed_folds_keep_groups_intact(self):
        """The groups are a feature too, so the records say which folds have each."""
        pairs = {(fold, bytes.fromhex(level[5:]).lower()) for fold, level in self.rows(
            "SELECT fold, a FROM m_grouped WHERE a GLOB 'c*' AND fold GLOB 'f*'")}
        self.assertEqual(len(pairs), 37)
        self.assertEqual(len({fold for fold, _ in pairs}), 3)

    def test_shards_sum_to_full_table(self):
        parts = " UNION ALL ".join(f"SELECT * FROM m_shard{i}" for i in range(len(SHARDS)))
        figures = "SELECT lambda, mse, rmse_sd, n FROM cv_ridge(?, 'y')"
        self.assert_close(self.rows(figures, parts), self.rows(figures, "m_hashed"))


class OnDuckDB(OnEngine, unittest.TestCase):
    engine = engines.DuckDB

    def test_runs_documented_pipeline(self):
        self.assert_pipeline("duckdb")

    def test_models_in_generated_columns(self):
        self.assert_generated_columns("")


class OnDuckDBDefaultCollation(OnTypes, unittest.TestCase):
    engine = engines.DuckDBDefaultCollation


class OnPostgres(OnEngine, unittest.TestCase):
    engine = engines.Postgres

    def test_runs_documented_pipeline(self):
        self.assert_pipeline("psql")
        _, rows = tables.sales()
        for shell in SHELLS:
            self.run_manual("Predicting there", shell)
            _, *predicted = csv.reader((self.directory / "predicted.csv").read_text().splitlines())
            for (key, price), (i, x, colour, _) in zip(predicted, rows, strict=True):
                self.assertEqual(int(key), i)
                self.assertAlmostEqual(float(price), 2 * x + 5 * (colour == "red"), delta=0.2)

    def test_models_in_generated_columns(self):
        self.assert_generated_columns("STORED")


class OnPostgresSqlAscii(OnTypes, unittest.TestCase):
    engine = engines.PostgresSqlAscii


class OnPostgresEucJp(OnTypes, unittest.TestCase):
    engine = engines.PostgresEucJp


class OnPostgresLatin1(OnTypes, unittest.TestCase):
    engine = engines.PostgresLatin1


class OnSpark(OnEngine, unittest.TestCase):
    engine = engines.Spark

    @classmethod
    def create_model_queries(cls, engine, models):
        """Spark plans these slowly, so it gets one network and one ensemble."""
        omitted = ("two_class_network", "class_network", "ensemble")
        return super().create_model_queries(
            engine, {name: model for name, model in models.items() if name not in omitted})

    def test_runs_documented_pipeline(self):
        """Spark starts slowly, so its output is reused if the second shell writes the same SQL."""
        self.assert_pipeline("spark-sql", prefix="""spark-sql() {
            local cached=$({ echo "$@"; [[ $* != *moments.sql ]] || cat moments.sql; } | md5sum)
            [[ -f $cached ]] || command spark-sql "$@" > "$cached"
            cat "$cached"
        }
        """)


class OnTerms(OnTypes):
    """The tests of calendar terms, words, list items and pooled levels."""

    test_every_numeric_type_and_collation_and_tiny_values = None
    test_group_variants_share_fold = None

    @classmethod
    def create_contents(cls, engine):
        return {"typed": tables.typed(engine), "texts": tables.texts(engine.zone)}

    @classmethod
    def moments_queries(cls, engine, set_up):
        return {"calendar": cls.moments_sql(engine.name, *cls.get_search("calendar"))}

    @classmethod
    def model_queries(cls, engine):
        return cls.create_model_queries(engine, TERM_MODELS)

    def test_models_have_every_kind_of_feature(self):
        for name, model in self.models.items():
            self.assertEqual(
                {feature["type"] for feature in json.loads(model)["features"]},
                {"date", "time", "hour", "weekday", "month", "day_of_month", "day_of_year", "word",
                 "item", "pooled_category", "number"}, name)

    def test_calendar_moments_match_rows(self):
        self.assert_same_search("calendar")


class TermsOnPostgres(OnTerms, unittest.TestCase):
    engine = engines.Postgres


class TermsOnDuckDB(OnTerms, unittest.TestCase):
    engine = engines.DuckDB


class TermsOnSpark(OnTerms, unittest.TestCase):
    engine = engines.Spark


class OnShards(Pipeline, unittest.TestCase):
    def test_runs_documented_pipeline(self):
        self.client = engines.Engine(self.enterContext(tempfile.TemporaryDirectory()))
        shards, (columns, rows) = self.client.directory / "shards", tables.sales()
        shards.mkdir()
        for number in range(3):
            path = write_csv(self.client.directory / "sales.csv", columns, rows[number::3])
            engines.run("sqlite3", shards / f"{number + 1}.db", f".import --csv {path} sales")
        self.assert_pipeline("A folder of SQLite shards")

    def test_runs_first_documented_example_interactively(self):
        """On a terminal, the newest shell formats results as boxes."""
        directory = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        (directory / "build").mkdir()
        (directory / "build/ext").symlink_to(BUILD / "ext")
        (directory / "data").symlink_to(MANUAL.parents[1] / "data")
        example = re.search("```sql\n(.*?)```", MANUAL.read_text(), re.S)[1]
        for shell in SHELLS:
            with self.subTest(shell):
                printed = engines.run(
                    "script", "--quiet", "--return", "--command", f"{shell} -bail", os.devnull,
                    input=f"{example}.quit\n", cwd=directory, timeout=60,
                    env=os.environ | {"SQLITE_HISTORY": os.devnull})
                self.assertNotIn("error", printed.lower())
                self.assertEqual(len(re.findall(r"\b30\W+\d+\.\d+", printed)), 1)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
