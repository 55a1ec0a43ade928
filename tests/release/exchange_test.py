"""Models and kept searches that one system writes open on the others, and predict the same."""

import contextlib
import json
import shutil
import sqlite3

from systems import SOURCE, SYSTEMS, X86_64, TestCase

# Numbers, a category with an accent, a date and a missing value.
TABLE = """
.import clinic.csv
CREATE TABLE t AS SELECT visits, ward, visits > 1 AS returned, nullif(age, 42) AS age, dose, pulse,
  replace(region, 'south', 'süd') AS region, date('2020-01-01', (rowid * 7 % 90) || ' days') AS day
FROM clinic;
"""
FEATURES = """'{"features": ["age", "dose", "pulse", "region", "day"]}'"""
TARGETS = {"number": ["visits"], "class": ["returned", "ward"]}


def searches():
    """A name and a call for each learner, on each kind of target that it takes."""
    learners = X86_64.stock_shell("SELECT DISTINCT learner, predicts FROM cv_learners;").split()
    for learner, kind in (line.split("|") for line in learners):
        for target in TARGETS[kind]:
            yield f"{learner}_{target}", f"cv_{learner}('t', '{target}', 2, NULL, {FEATURES})"


def predictions(path):
    """The cells of the table `predicted`, with each probability as a cell of its own."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        for *cells, probabilities in db.execute("SELECT * FROM predicted ORDER BY rowid"):
            yield from cells
            for pair in json.loads(probabilities or "{}").items():
                yield from pair


class Exchange(TestCase):
    def write(self, system):
        script = TABLE + "CREATE TABLE models(name, model);\n"
        for name, call in self.searches.items():
            script += f".keep {name} {call}\n"
            script += f"INSERT INTO models SELECT '{name}', model FROM {call} WHERE best;\n"
        system.shell(f"{system.name}.db", script=script, folder=self.here)

    def read(self, writer, reader):
        """The predictions of every model and kept search, and the summaries of the searches."""
        name = f"{writer.name} on {reader.name}.db"
        shutil.copy(self.here / f"{writer.name}.db", self.here / name)
        commands = [f".open '{name}'", f".load '{reader.extension}'",
                    "CREATE TABLE predicted(row_id, predicted, low, high, class, probabilities);"]
        for table in self.searches:
            ends = "predicted_low, predicted_high" if table.endswith("visits") else "NULL, NULL"
            for model in f"models WHERE name = '{table}'", f"{table} WHERE best":
                commands.append(
                    f"INSERT INTO predicted SELECT row_id, predicted, {ends}, class, probabilities "
                    f"FROM model_predict((SELECT model FROM {model}), 't');")
        reader.stock_shell(*commands, folder=self.here)
        summaries = reader.shell(name, *[f".summary {table}" for table in self.searches],
                                 folder=self.here)
        return list(predictions(self.here / name)), summaries

    def assert_agree(self, cells, expected_cells):
        for cell, expected in zip(cells, expected_cells, strict=True):
            if isinstance(expected, float):
                self.assertAlmostEqual(cell, expected, delta=1e-12 * max(1, abs(expected)))
            else:
                self.assertEqual(cell, expected)

    def test_each_system_reads_what_the_others_write(self):
        self.searches = dict(searches())
        shutil.copy(SOURCE / "tests/reference/clinic.csv", self.here)
        for writer in SYSTEMS:
            self.write(writer)
            own_cells, own_summaries = self.read(writer, writer)
            numbers = [cell for cell in own_cells if isinstance(cell, float)]
            self.assertGreaterEqual(len(numbers), 2 * 150 * len(self.searches))
            self.assertEqual(own_summaries.count("150 used"), len(self.searches))
            for reader in (system for system in SYSTEMS if system is not writer):
                with self.subTest(writer=writer.name, reader=reader.name):
                    cells, summaries = self.read(writer, reader)
                    self.assert_agree(cells, own_cells)
                    self.assertEqual(summaries, own_summaries)
