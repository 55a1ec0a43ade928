/* One call of an SQL function: its arguments, its resources and its failure. */
#pragma once

#include "learn/learner.h"
#include "model/cache.h"
#include "sqlite/result_rows.h"
#include "util/tokens.h"

constexpr int MAX_ARGUMENTS = 9;

typedef struct {
    sqlite3 *db;
    const char *name;       /* of the function */
    const Learner *learner; /* of a search function */
    const char *const *argument_names;
    sqlite3_value *arguments[MAX_ARGUMENTS]; /* NULL where omitted */
    ModelCache *models;                      /* of the connection */

    /* Of a table-valued function: */
    const Token *columns;        /* the declaration of the result columns */
    sqlite3_uint64 columns_used; /* a bit per result column that the query reads */
    bool matches_row_id;         /* the query joins or filters on that column */
    bool is_repeated;            /* may be a later call from the same call site in the statement */
    bool must_finish_first;      /* the stream must be materialized before its first row is used */
    json_t *profiles;            /* a cache that the calls of one cursor share; see survey.c */
    ResultRows rows;

    Error error;
    const char *where; /* the option, once an error could result from its row filter */
    int host_code;     /* SQLite's own result code, if the failure came from there */
    Arena arena;
    Job job;
    sqlite3_stmt *poll;
} Call;

/* Initializes the error, the arena and the job. It is cheap enough to call for each row. */
void call_begin(Call *call, sqlite3 *db, const char *name);

static inline bool call_has_failed(const Call *call) {
    return call->error.kind != ERROR_NONE;
}

/* Whether the query reads any of the result columns `names`, which are separated by spaces. */
bool call_uses(const Call *call, const char *names);

/* Appends the Datum arguments to the call's rows. */
#define ADD_CELLS(call, ...)                                                                       \
    result_rows_append(&(call)->rows, (Datum[]){__VA_ARGS__},                                      \
                       sizeof((Datum[]){__VA_ARGS__}) / sizeof(Datum))

#define CTE_ADVICE                                                                                 \
    "a WITH table of the outer query cannot be seen from here, so put the WITH inside the "        \
    "argument"

/* Records the connection's last error. `error_context` is such as "cannot read the source". */
void call_record_sql_error(Call *call, const char *error_context);
#define FAIL_SQL(call, error_context) (call_record_sql_error(call, error_context), false)

/* Transfers ownership of `statement` to the call's arena. Returns it, or NULL on failure. */
sqlite3_stmt *call_adopt(Call *call, sqlite3_stmt *statement);

/* Returns a statement that the call's arena owns, or NULL on failure. `sql` may be NULL after a
 * failed allocation. */
sqlite3_stmt *call_prepare(Call *call, const char *sql, const char *error_context);

/* Steps `statement`, which may be NULL after a failure. Returns false at its end, and if the call
 * has failed. */
bool call_step(Call *call, sqlite3_stmt *statement, const char *error_context);

/* Whether SQLite compiles `sql`, which may be NULL. Invalid SQL records no error, and leaves its
 * message in sqlite3_errmsg. */
bool call_is_valid_sql(Call *call, const char *sql, const char *error_context);

/* Formats as sqlite3_mprintf does, into the call's arena. */
const char *call_format(Call *call, const char *format, ...);

/* Finishes a sqlite3_str into the call's arena. */
const char *call_finish_text(Call *call, sqlite3_str *text);

/* Returns a copy of a text column of the statement's current row; "" for NULL. */
const char *call_column_text(Call *call, sqlite3_stmt *statement, int column);

/* Return a failed call's message, to be freed with sqlite3_free, and its result code. */
char *call_get_message(const Call *call);
int call_get_status(const Call *call);

/* Sets the result of `context` to `value`, or to the call's error if it has one. */
void call_return(const Call *call, Datum value, sqlite3_context *context);
