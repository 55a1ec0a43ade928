#include "sqlite/scan.h"

#include "util/numeric.h"

#include "sqlite/writer.h"

#define SINK_FUNCTION "kfold_sink"
static const char POINTER_TYPE[] = "kfold_scan";

Scan *get_bound_scan(sqlite3_context *context, int count, sqlite3_value **values) {
    Scan *scan = count > 0 ? sqlite3_value_pointer(values[0], POINTER_TYPE) : nullptr;
    if (!scan) {
        sqlite3_result_error(context, "kfold_sink and kfold_operand are for kfold's own use", -1);
    }
    return scan;
}

void scan_stop(sqlite3_context *context) {
    sqlite3_result_error(context, "stopped", -1);
}

/* A row passes the rowid, if there is one, then the scan's columns, then any unused columns. */
static void sink(sqlite3_context *context, int argument_count, sqlite3_value **values) {
    Scan *scan = get_bound_scan(context, argument_count, values);
    if (!scan) {
        return;
    }
    size_t count = (size_t)argument_count - 1, first = scan->next;
    values++;
    if (first == 0) {
        scan->origin.position++;
        scan->origin.rowid = (int64_t)scan->origin.position;
        if (scan->source->rowid) {
            scan->origin.rowid = sqlite3_value_int64(*values++);
            count--;
        }
    }
    scan->next = first + count == scan->passed ? 0 : first + count;
    if (first < scan->width &&
        !scan->consume(scan, values, first, size_min(count, scan->width - first))) {
        scan_stop(context);
    }
}

int scan_register_function(sqlite3 *db) {
    return sqlite3_create_function(db, SINK_FUNCTION, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr,
                                   sink, nullptr, nullptr);
}

/* The SQL of each value that a row passes after its rowid. A view or a query passes all its
 * columns: given fewer, SQLite might read them from an index, in that index's order. */
static const char **list_values(Scan *scan) {
    const Source *source = scan->source;
    const Table *table = &source->table;
    const char **values = NEW(table->arena, const char *, scan->width + table->column_count);
    bool *is_listed = NEW(table->arena, bool, table->column_count);
    if (!values || !is_listed) {
        return nullptr;
    }
    for (scan->passed = 0; scan->passed < scan->width; scan->passed++) {
        values[scan->passed] = source_column_sql(source, scan->columns[scan->passed]);
        is_listed[scan->columns[scan->passed] - table->columns] = true;
    }
    for (size_t i = 0; i < table->column_count && !source->order; i++) {
        if (!is_listed[i] && !table->columns[i].is_hidden) {
            values[scan->passed++] = source->columns[i].sql;
        }
    }
    return values;
}

/* Appends comma-separated sink calls, each within SQLITE_LIMIT_FUNCTION_ARG. */
static void append_sinks(const Scan *scan, const char *const *values, sqlite3_str *sql) {
    const Source *source = scan->source;
    int max = sqlite3_limit(source->call->db, SQLITE_LIMIT_FUNCTION_ARG, -1);
    size_t per_call = max > 3 ? (size_t)max - 2 : 1;
    sqlite3_str_appendall(sql, SINK_FUNCTION "(?1");
    if (source->rowid) {
        sqlite3_str_appendf(sql, ", %s", source_column_sql(source, source->rowid));
    }
    for (size_t i = 0; i < scan->passed; i++) {
        sqlite3_str_appendall(sql, i > 0 && i % per_call == 0 ? "), " SINK_FUNCTION "(?1" : "");
        sqlite3_str_appendf(sql, ", %s", values[i]);
    }
    sqlite3_str_appendall(sql, ")");
}

/* The condition is inside a CASE so that no index can serve it: with an index SQLite would call the
 * sink first and sort afterwards. An index only lists rowids, which SQLite then visits in order. On
 * a table the sink, which gives NULL, can be in the WHERE clause too, and then SQLite has no rows
 * to return. */
bool scan_open(Scan *scan) {
    const Source *source = scan->source;
    Call *call = source->call;
    const char *const *values = list_values(scan);
    if (!values || (!scan->is_survey && !check_scan_is_unchanged(scan))) {
        return false;
    }
    const char *condition = scan->condition.sql ? scan->condition.sql : "1", *listed = "";
    if (scan->condition.is_indexed) {
        listed = call_format(call, "%s IN (SELECT %s FROM %s WHERE %s) AND ", source->order,
                             source->order, source->relation, condition);
        condition = "1";
    }
    sqlite3_str *sql = sqlite3_str_new(call->db);
    if (source->order && !scan->pauses) {
        sqlite3_str_appendf(sql, "SELECT 1 FROM %s WHERE %sCASE WHEN (%s) THEN coalesce(",
                            source->from, listed, condition);
        append_sinks(scan, values, sql);
        sqlite3_str_appendall(sql, ", NULL) END");
    } else {
        sqlite3_str_appendall(sql, "SELECT ");
        append_sinks(scan, values, sql);
        sqlite3_str_appendf(sql, " FROM %s WHERE %sCASE WHEN (%s) THEN 1 END", source->from, listed,
                            condition);
    }
    if (source->order) {
        sqlite3_str_appendf(sql, " ORDER BY %s", source->order);
    }
    scan->statement = call_prepare(call, call_finish_text(call, sql), source->error_context);
    return scan->statement &&
           (sqlite3_bind_pointer(scan->statement, 1, scan, POINTER_TYPE, nullptr) == SQLITE_OK ||
            FAIL_SQL(call, source->error_context));
}

Step scan_step(Scan *scan) {
    int status;
    do {
        status = sqlite3_step(scan->statement);
    } while (status == SQLITE_ROW && !scan->pauses);
    if (status == SQLITE_ROW || status == SQLITE_DONE) {
        return status == SQLITE_ROW ? STEP_ROW : STEP_DONE;
    }
    call_record_sql_error(scan->source->call, scan->source->error_context);
    return STEP_FAILED;
}
