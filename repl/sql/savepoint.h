/* A savepoint that makes the changes between savepoint_open and savepoint_close atomic. */
#pragma once

#include <sqlite3.h>

#include "util/arena.h"

typedef struct {
    sqlite3 *db;
    bool owns_transaction;
} Savepoint;

bool savepoint_open(Savepoint *savepoint, sqlite3 *db, Arena *arena);

/* Rolls back to the savepoint, which stays open. */
bool savepoint_restart(const Savepoint *savepoint, Arena *arena);

/* Releases the savepoint if `ok`, and otherwise rolls back. Returns whether it was released. */
bool savepoint_close(const Savepoint *savepoint, bool ok, Arena *arena);
