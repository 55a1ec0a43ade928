#include "sql/series.h"

#include <stdckdint.h>
#include <stdint.h>
#include <stdlib.h>

/* The hidden columns, which follow `value`. */
enum { START, STOP, STEP, ARGUMENT_COUNT };

typedef struct {
    sqlite3_vtab_cursor base;
    sqlite3_int64 arguments[ARGUMENT_COUNT], value, row;
    bool has_ended;
} Series;

static int connect_table(sqlite3 *db, [[maybe_unused]] void *context, [[maybe_unused]] int count,
                         [[maybe_unused]] const char *const *words, sqlite3_vtab **table,
                         [[maybe_unused]] char **message) {
    int status =
        sqlite3_declare_vtab(db, "CREATE TABLE x(value, start HIDDEN, stop HIDDEN, step HIDDEN)");
    if (status != SQLITE_OK) {
        return status;
    }
    *table = calloc(1, sizeof **table);
    return *table ? sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS) : SQLITE_NOMEM;
}

static int disconnect_table(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

/* idxNum has a bit for each argument that is given. */
static int choose_plan(sqlite3_vtab *table, sqlite3_index_info *info) {
    int passed = 0;
    for (int argument = 0; argument < ARGUMENT_COUNT; argument++) {
        int usable = -1;
        bool is_given = false;
        for (int i = 0; i < info->nConstraint; i++) {
            if (info->aConstraint[i].iColumn == argument + 1 &&
                info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ) {
                is_given = true;
                usable = info->aConstraint[i].usable ? i : usable;
            }
        }
        if (usable >= 0) {
            info->aConstraintUsage[usable].argvIndex = ++passed;
            info->aConstraintUsage[usable].omit = true;
            info->idxNum |= 1 << argument;
        } else if (is_given) {
            return SQLITE_CONSTRAINT;
        } else if (argument == START) {
            sqlite3_free(table->zErrMsg);
            table->zErrMsg =
                sqlite3_mprintf("generate_series needs a start, as in generate_series(1, 10)");
            return SQLITE_ERROR;
        }
    }
    info->estimatedRows = info->idxNum & (1 << STOP) ? 1000 : INT32_MAX;
    info->estimatedCost = (double)info->estimatedRows;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *, sqlite3_vtab_cursor **cursor) {
    Series *series = calloc(1, sizeof *series);
    *cursor = (sqlite3_vtab_cursor *)series;
    return series ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
    free(cursor);
    return SQLITE_OK;
}

static bool is_past_stop(const Series *series) {
    return series->arguments[STEP] > 0 ? series->value > series->arguments[STOP]
                                       : series->value < series->arguments[STOP];
}

static int start_scan(sqlite3_vtab_cursor *cursor, int given, [[maybe_unused]] const char *name,
                      [[maybe_unused]] int count, sqlite3_value **values) {
    Series *series = (Series *)cursor;
    *series = (Series){.base = *cursor, .arguments = {[STOP] = UINT32_MAX}, .row = 1};
    for (int argument = 0; argument < ARGUMENT_COUNT; argument++) {
        if (given & (1 << argument)) {
            series->has_ended |= sqlite3_value_type(*values) == SQLITE_NULL;
            series->arguments[argument] = sqlite3_value_int64(*values++);
        }
    }
    series->arguments[STEP] += series->arguments[STEP] == 0;
    series->value = series->arguments[START];
    series->has_ended |= is_past_stop(series);
    return SQLITE_OK;
}

static int advance_cursor(sqlite3_vtab_cursor *cursor) {
    Series *series = (Series *)cursor;
    series->row++;
    series->has_ended =
        ckd_add(&series->value, series->value, series->arguments[STEP]) || is_past_stop(series);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *cursor) {
    return ((const Series *)cursor)->has_ended;
}

static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column) {
    const Series *series = (const Series *)cursor;
    sqlite3_result_int64(context, column ? series->arguments[column - 1] : series->value);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = ((const Series *)cursor)->row;
    return SQLITE_OK;
}

int series_register(sqlite3 *db) {
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = choose_plan,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start_scan,
                                          .xNext = advance_cursor,
                                          .xEof = is_at_end,
                                          .xColumn = read_column,
                                          .xRowid = read_rowid};
    return sqlite3_create_module(db, "generate_series", &module, nullptr);
}
