/* Runs a query with injected faults, and checks its outcome. */
#pragma once

#include "faults/inject.h"
#include "support/test.h"

typedef struct {
    int status;      /* SQLITE_OK if it completed */
    uint64_t digest; /* of every bit of every row */
    size_t rows;
} Outcome;

/* Thread-safe: it has no assertions. */
Outcome run_for_outcome(sqlite3 *connection, const char *sql);

/* Runs `sql` on `db`; it must return a row. */
uint64_t compute_digest(const char *sql);

/* A progress handler that cancels the query on FAULT_HOST. */
int cancel_on_fault(void *unused);

typedef struct {
    unsigned kinds;
    bool persists;
    size_t stride;       /* tries only one request in this many; 0 for all */
    int status;          /* the one failure allowed; SQLITE_OK for none */
    const char *message; /* a LIKE pattern for that failure; NULL for any */
} FaultSweep;

/* Reruns `sql`, failing its first request, then its second, and so on. Each run must return the
 * fault-free result or the allowed failure. Returns the number of faults injected. */
size_t run_fault_sweep(FaultSweep sweep, const char *sql);
