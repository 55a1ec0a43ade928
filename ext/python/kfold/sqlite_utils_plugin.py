"""sqlite-utils finds this through an entry point in pyproject.toml."""

import sqlite3

from sqlite_utils import hookimpl

from kfold._plugin import load_or_warn


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    load_or_warn(conn)
