#include "sqlite/moments_source.h"

#include "data/lookup.h"
#include "remote/aggregated_table.h"

bool source_is_moments(const Source *source) {
    return find_column(&source->table, MOMENTS_FIELDS[FIELD_QUERY]) != nullptr;
}

static sqlite3_stmt *select_fields(Source *source) {
    Call *call = source->call;
    const char *list = "";
    for (size_t i = 0; list && i < FIELD_COUNT; i++) {
        const Column *column = require_column(&source->table, MOMENTS_FIELDS[i], "for its moments");
        list = column ? call_format(call, "%s%scoalesce(%s, '')", list, i ? ", " : "",
                                    source_column_sql(source, column))
                      : nullptr;
    }
    return list ? call_prepare(call, call_format(call, "SELECT %s FROM %s", list, source->from),
                               source->error_context)
                : nullptr;
}

static bool read_records(Source *source, Records *records) {
    Call *call = source->call;
    sqlite3_stmt *statement = select_fields(source);
    bool ok = statement && records_init(records, &call->job, &call->arena);
    while (ok && call_step(call, statement, source->error_context)) {
        const char *cells[FIELD_COUNT];
        for (int i = 0; ok && i < FIELD_COUNT; i++) {
            cells[i] = (const char *)sqlite3_column_text(statement, i);
            ok = cells[i] || FAIL_MEMORY(&call->error);
        }
        ok = ok && records_add(records, cells);
    }
    return ok && !call_has_failed(call) && records_finish(records);
}

DataSource *read_moments_source(Source *source, Request *request) {
    AggregatedTable *aggregated = NEW(&source->call->arena, AggregatedTable, 1);
    return aggregated && read_records(source, &aggregated->records) &&
                   aggregated_table_open(aggregated, &source->table, request)
               ? &aggregated->base
               : nullptr;
}
