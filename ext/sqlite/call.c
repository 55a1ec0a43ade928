#include "sqlite/call.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "sqlite/kfold.h"

static void finalize(void *statement) {
    (void)sqlite3_finalize(statement);
}

#define SEVEN_ROWS "(VALUES (0), (0), (0), (0), (0), (0), (0))"

/* sqlite3_is_interrupted needs 3.41 and does not run progress handlers. A query of a few thousand
 * steps does both, and this one needs nothing that an authorizer would deny. */
static bool poll_host(void *host) {
    static const char counting[] = "SELECT 0 FROM " SEVEN_ROWS " a, " SEVEN_ROWS " b, " SEVEN_ROWS
                                   " c WHERE a.column1 + b.column1 + c.column1";
    static const char error_context[] = "cannot check for an interrupt";
    Call *call = host;
    if (kfold_observer.progress && call->job.folds > 0) {
        kfold_observer.progress(call->job.folds_done, call->job.folds);
    }
    call->poll = call->poll ? call->poll : call_prepare(call, counting, error_context);
    bool continues =
        call->poll && (sqlite3_step(call->poll) == SQLITE_DONE || FAIL_SQL(call, error_context));
    (void)sqlite3_reset(call->poll);
    return continues;
}

void call_begin(Call *call, sqlite3 *db, const char *name) {
    call->db = db;
    call->name = name;
    call->error.kind = ERROR_NONE;
    call->host_code = SQLITE_OK;
    call->must_finish_first = false;
    call->is_repeated = true;
    call->poll = nullptr;
    call->where = nullptr;
    call->arena = (Arena){.error = &call->error};
    job_init(&call->job, &call->error, poll_host, call);
}

bool call_uses(const Call *call, const char *names) {
    sqlite3_uint64 named = 0, column_bit = 1;
    for (const Token *token = call->columns; token->kind != TOKEN_END; token++) {
        column_bit <<= token_is_symbol(token, ',');
        named |= token_is_word(token, names) ? column_bit : 0;
    }
    return call->columns_used & named;
}

void call_record_sql_error(Call *call, const char *error_context) {
    int code = sqlite3_errcode(call->db) & 0xff;
    const char *message = sqlite3_errmsg(call->db);
    size_t name_length = strlen(call->name);
    if (call_has_failed(call)) {
        return;
    }
    call->host_code = code;
    if (code == SQLITE_NOMEM) {
        (void)FAIL_MEMORY(&call->error);
    } else if (code == SQLITE_INTERRUPT) {
        (void)FAIL_INTERRUPTED(&call->error);
    } else if (strncmp(message, call->name, name_length) == 0 && message[name_length] == ':') {
        (void)FAIL(&call->error, "%s", message + name_length + 2); /* from a call within this one */
    } else if (strstr(message, "no such table")) {
        (void)FAIL(&call->error, "%s: %s; %s", error_context, FORMAT_EXCERPT(message), CTE_ADVICE);
    } else {
        (void)FAIL(&call->error, "%s: %s", error_context, message);
    }
}

sqlite3_stmt *call_adopt(Call *call, sqlite3_stmt *statement) {
    return arena_adopt(&call->arena, statement, finalize);
}

sqlite3_stmt *call_prepare(Call *call, const char *sql, const char *error_context) {
    sqlite3_stmt *statement = nullptr;
    bool ok = sql && (sqlite3_prepare_v2(call->db, sql, -1, &statement, nullptr) == SQLITE_OK ||
                      FAIL_SQL(call, error_context));
    return ok ? call_adopt(call, statement) : nullptr;
}

bool call_step(Call *call, sqlite3_stmt *statement, const char *error_context) {
    int status = statement && !call_has_failed(call) ? sqlite3_step(statement) : SQLITE_DONE;
    return status == SQLITE_ROW || (status != SQLITE_DONE && FAIL_SQL(call, error_context));
}

bool call_is_valid_sql(Call *call, const char *sql, const char *error_context) {
    sqlite3_stmt *statement = nullptr;
    int status = sql ? sqlite3_prepare_v2(call->db, sql, -1, &statement, nullptr) : SQLITE_ERROR;
    if (status == SQLITE_OK) {
        finalize(statement);
    } else if ((status & 0xff) != SQLITE_ERROR) {
        call_record_sql_error(call, error_context);
    }
    return status == SQLITE_OK;
}

const char *call_format(Call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(&call->arena, text, sqlite3_free);
}

const char *call_finish_text(Call *call, sqlite3_str *text) {
    return arena_adopt(&call->arena, sqlite3_str_finish(text), sqlite3_free);
}

const char *call_column_text(Call *call, sqlite3_stmt *statement, int column) {
    if (sqlite3_column_type(statement, column) == SQLITE_NULL) {
        return "";
    }
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? arena_text(&call->arena, text, strlen(text)) : arena_record_failure(&call->arena);
}

char *call_get_message(const Call *call) {
    /* Hosts such as Datasette detect an interrupt by SQLite's message. */
    if (call->error.kind == ERROR_INTERRUPTED) {
        return sqlite3_mprintf("%s", sqlite3_errstr(SQLITE_INTERRUPT));
    }
    if (call->where && call->error.kind == ERROR_INPUT) {
        return sqlite3_mprintf("%s: %s (in the rows where %s)", call->name, call->error.message,
                               FORMAT_EXCERPT(call->where));
    }
    return sqlite3_mprintf("%s: %s", call->name, call->error.message);
}

int call_get_status(const Call *call) {
    /* On SQLITE_SCHEMA, SQLite would rerun the outer statement. */
    if (call->host_code != SQLITE_OK && call->host_code != SQLITE_SCHEMA) {
        return call->host_code;
    }
    return call->error.kind == ERROR_MEMORY ? SQLITE_NOMEM : SQLITE_ERROR;
}

void call_return(const Call *call, Datum value, sqlite3_context *context) {
    if (!call_has_failed(call)) {
        datum_return(value, context);
        return;
    }
    if (value.is_owned) {
        free((void *)value.bytes);
    }
    char *message = call->error.kind == ERROR_MEMORY ? nullptr : call_get_message(call);
    if (message) {
        sqlite3_result_error(context, message, -1);
        sqlite3_result_error_code(context, call_get_status(call));
    } else {
        sqlite3_result_error_nomem(context);
    }
    sqlite3_free(message);
}
