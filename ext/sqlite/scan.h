/* Reads a source once, in order, through a scalar function that SQLite calls with each row's
 * values. That costs about 70% of stepping a statement and asking for each column. */
#pragma once

#include "sqlite/source.h"

/* The compiled option `where`. */
typedef struct {
    const char *sql; /* NULL if there is none */
    bool is_indexed; /* SQLite can use an index for it */
} Condition;

typedef struct Scan Scan;

/* Receives `count` values of the scan's columns, from index `first`. A wide row takes several
 * calls. Returns false, with the error recorded, to stop. */
typedef bool ScanConsumer(Scan *scan, sqlite3_value **values, size_t first, size_t count);

struct Scan {
    /* Set before scan_open: */
    Source *source;
    const Column **columns; /* the columns to read, in order; duplicates are allowed */
    size_t width;
    Condition condition;
    ScanConsumer *consume;
    void *state;
    bool pauses;    /* after each row */
    bool is_survey; /* it only infers types, for another scan of the same source */

    Origin origin;           /* of the current row */
    bool is_operand_missing; /* the target is NULL for lack of a value; the consumer clears it */
    sqlite3_stmt *statement;
    size_t passed, next; /* values per row, and the index of the next one */
};

bool scan_open(Scan *scan);

typedef enum { STEP_ROW, STEP_DONE, STEP_FAILED } Step;

/* Reads one row if the scan pauses, and otherwise all of them. */
Step scan_step(Scan *scan);

/* Returns the Scan bound to values[0]. If there is none, sets an error on `context` and returns
 * NULL. */
Scan *get_bound_scan(sqlite3_context *context, int count, sqlite3_value **values);

/* Aborts the scan from within an SQL function. The error recorded in the Call is the one reported.
 */
void scan_stop(sqlite3_context *context);

int scan_register_function(sqlite3 *db);
