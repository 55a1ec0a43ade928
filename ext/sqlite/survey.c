#include "sqlite/survey.h"

#include "sqlite/catalog.h"
#include "sqlite/scan.h"

static bool count_values(Scan *scan, sqlite3_value **values, size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ColumnProfile *profile = source_get_column(scan->source, scan->columns[first + i])->profile;
        IntegerText storage;
        ParsedCell cell;
        profile->null_count += sqlite3_value_type(values[i]) == SQLITE_NULL;
        profile->text_count += sqlite3_value_type(values[i]) == SQLITE_TEXT;
        if (!parse_sql_value(values[i], &storage, &cell)) {
            return FAIL_MEMORY(&scan->source->call->error);
        }
        profile->has_variants |= (cell.kind == CELL_DATE && cell.day.is_whole_month) ||
                                 (cell.text && (int)cell.length < sqlite3_value_bytes(values[i]));
        counts_add(&profile->counts, &cell, scan->origin.position, 1);
    }
    return true;
}

/* Counts the cells of the columns that have no profile: all of them, or the referenced ones. */
static bool count_columns(Source *source, bool counts_all) {
    const Table *table = &source->table;
    const Column **columns = NEW(table->arena, const Column *, table->column_count);
    Scan scan = {.source = source, .columns = columns, .consume = count_values, .is_survey = true};
    for (size_t i = 0; columns && i < table->column_count && !table->columns[i].is_hidden; i++) {
        SourceColumn *column = &source->columns[i];
        if (!column->profile && (counts_all || column->is_referenced)) {
            column->profile = NEW(table->arena, ColumnProfile, 1);
            columns[scan.width++] = &table->columns[i];
        }
    }
    return !table->arena->failed &&
           (scan.width == 0 || (scan_open(&scan) && scan_step(&scan) == STEP_DONE));
}

/* A table's column without text needs no counts. Text sorts after every number, so an index on the
 * column shows that without a scan. */
static bool profile_column(Source *source, const Column *column) {
    Call *call = source->call;
    SourceColumn *requested = source_get_column(source, column);
    if (source->order && !requested->profile &&
        !catalog_query_text(
            call,
            call_format(call, "SELECT 1 FROM %s WHERE %s >= ''", source->relation, requested->sql),
            source->error_context)) {
        requested->profile = NEW(&call->arena, ColumnProfile, 1);
        return !call_has_failed(call);
    }
    requested->is_referenced = true;
    if ((!requested->profile && !count_columns(source, false)) || !requested->profile) {
        return false;
    }
    ColumnProfile *profile = requested->profile;
    profile->type = column_type(&profile->counts, &(ColumnContext){.given = source->given});
    if (profile->type.is_open && !survey_column(source, column, &profile->type)) {
        return false;
    }
    bool has_commas = profile->type.value_format.conventions.decimal == DECIMAL_COMMA;
    const ValueFormat *format = &profile->type.value_format;
    profile->has_fractions =
        profile->counts.fractions > 0 || unit_is_custom(&format->unit) ||
        (format->notations & (NOTATION_RANGES | NOTATION_MAGNITUDES)) ||
        profile->counts.marks[has_commas ? MARKS_AMBIGUOUS_COMMA : MARKS_AMBIGUOUS_POINT].count > 0;
    return true;
}

/* Cached across calls, or a call per group would rescan the whole source each time. */
const ColumnProfile *get_column_profile(Source *source, const Column *column) {
    SourceColumn *requested = source_get_column(source, column);
    if (requested->is_inferred) {
        return requested->profile;
    }
    Call *call = source->call;
    const char *key = call_format(call, "%d %d %s %s", source->given.decimal, source->given.order,
                                  requested->sql, source->from);
    const char *cached = json_string_value(json_object_get(call->profiles, key));
    if (cached) {
        requested->profile = NEW(&call->arena, ColumnProfile, 1);
        if (requested->profile) {
            memcpy(requested->profile, cached, sizeof *requested->profile);
        }
    } else if (profile_column(source, column) && call->profiles &&
               json_object_set_new_nocheck(call->profiles, key,
                                           json_stringn_nocheck((char *)requested->profile,
                                                                sizeof *requested->profile)) != 0) {
        (void)FAIL_MEMORY(&call->error);
    }
    requested->is_inferred = !call_has_failed(call);
    return requested->is_inferred ? requested->profile : nullptr;
}

bool survey_column(Source *source, const Column *column, ColumnType *type) {
    const Table *table = &source->table;
    ColumnContext context = {.given = source->given,
                             .expected = type->value_format.kind,
                             .rejects_strays = source->rejects_strays};
    if (!count_columns(source, true)) {
        return false;
    }
    for (size_t i = 0; i < table->column_count && !table->columns[i].is_hidden; i++) {
        context_add_column(&context, &source->columns[i].profile->counts);
    }
    *type = column_type(column->is_hidden ? column->counts
                                          : &source_get_column(source, column)->profile->counts,
                        &context);
    return true;
}
