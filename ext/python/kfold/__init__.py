"""Finds the kfold extension, and loads it into a SQLite connection. All else is done in SQL."""

import sqlite3
import sys
from pathlib import Path

__all__ = ["load", "loadable_path"]

_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")


def loadable_path() -> str:
    """The extension's full path, for `.load` in the sqlite3 shell or for another host."""
    return str(Path(__file__).resolve().with_name("kfold" + _SUFFIX))


def load(connection: sqlite3.Connection) -> None:
    """Adds kfold's functions to the connection.

    Loading extensions is switched off afterwards, so that a query cannot load code of its choice.
    """
    if not hasattr(connection, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            "kfold needs a sqlite3 connection that can load extensions; if this is one, then this "
            "Python was built without them, so use another, such as Debian's or conda-forge's"
        )
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        connection.enable_load_extension(False)
