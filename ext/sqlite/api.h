/* SQLite's API, reached through the table that the host passes to the entry point. */
#pragma once

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

/* From SQLite 3.45, a function that returns JSON must say so. Earlier versions ignore the flag. */
#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0x01000000
#endif
