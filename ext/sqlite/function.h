/* The descriptor of an SQL function, and the adapters that register it with SQLite. */
#pragma once

#include "sqlite/scan.h"

typedef struct {
    const char *name; /* for a search, what precedes the learner's name */
    const char *arguments[MAX_ARGUMENTS + 1];
    size_t required;
    bool reads_source; /* so a view or trigger in a database file may not call it */

    /* Only for a scalar function. The call's arena lives until the result is copied. */
    Datum (*compute)(Call *call);

    /* The result columns, as in CREATE TABLE: fixed text, then whatever `declare` appends. */
    const char *columns;
    void (*declare)(sqlite3_str *columns, const Learner *learner);

    /* Option 1: passes every cell, in row-major order, to ADD_CELLS, or records an error. The
     * call's arena is freed when it returns. */
    void (*add_rows)(Call *call);

    /* Option 2, for lazy cells: returns the state for `next` and `column`, or NULL on failure. A
     * stream has `next`, and starts with row_id and position; others set call->rows.count. */
    void *(*open)(Call *call);
    Step (*next)(void *state);
    Datum (*column)(void *state, size_t row, size_t column);
} SqlFunction;

/* The state that the functions of one connection share. The last reference frees it. */
typedef struct {
    sqlite3 *db;
    size_t references;
    size_t depth; /* nesting depth of the calls that are reading a source */
    ModelCache models;
} Connection;

void connection_release(Connection *connection);

/* `learner` is NULL except for a search. Returns an SQLite result code. */
int function_register(Connection *connection, const SqlFunction *function, const Learner *learner);

/* The rest is for the adapters. */

typedef struct {
    const SqlFunction *function;
    const Learner *learner;
    Connection *connection;
    int argument_count;
    char name[32];
} Registration;

extern const sqlite3_module TABLE_FUNCTION_MODULE;

/* As call_begin, for a registered function. */
void function_begin_call(const Registration *registration, Call *call);

/* Converts the call's JSONB arguments. Fails, with `hint` after the usage, if `has_extra_argument`
 * or a required argument is missing. */
bool function_check_arguments(const Registration *registration, Call *call, bool has_extra_argument,
                              const char *hint);
