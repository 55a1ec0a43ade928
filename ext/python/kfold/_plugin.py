"""Shared by the plugins, which run for every connection that their host opens."""

import functools
import logging
import sqlite3

from kfold import load


@functools.cache
def _warn_once(reason: str) -> None:
    logging.getLogger("kfold").warning(
        "kfold's SQL functions are unavailable (`pip uninstall kfold` removes this warning): %s",
        reason,
    )


def load_or_warn(connection: sqlite3.Connection) -> None:
    """Loads the extension, or logs why it cannot, so that the host's other queries still run."""
    try:
        load(connection)
    except Exception as error:  # pysqlite3 and sqlean do not raise sqlite3.Error
        _warn_once(str(error))
