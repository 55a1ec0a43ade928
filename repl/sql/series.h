/* generate_series(start [, stop [, step]]), as the sqlite3 shell has it. */
#pragma once

#include <sqlite3.h>

/* Returns SQLite's result code. */
int series_register(sqlite3 *db);
