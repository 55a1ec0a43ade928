/* Types are inferred from a sample. One pass then inserts the rows and counts all cells; if that
 * changes a column's storage, a second pass reinserts them. So most files are read once, and none
 * is held in memory. */
#include "csv/import.h"

#include "csv/pass.h"
#include "csv/separator.h"
#include "sql/savepoint.h"
#include "view/activity.h"

static bool create_columns(CsvTable *table) {
    const Layout *layout = &table->layout;
    size_t count = size_min(layout->first->count + layout->shift, table->max_columns);
    table->columns = NEW(table->arena, CsvColumn, count);
    if (!table->columns) {
        return false;
    }
    table->column_count = count;
    table->columns_end = table->columns + count;
    for (size_t i = layout->shift; i < count && !table->settings->has_no_header; i++) {
        Field name = get_field(layout->first, i - layout->shift);
        if (!normalize_field(&name, layout->first->line, layout->is_mostly_utf8, table->arena)) {
            return false;
        }
        table->columns[i].header_name = name.length > 0 ? name.text : nullptr;
    }
    return true;
}

/* Names depend on types, since dropped columns have none, and an append's types depend on names.
 * Sets *has_changed if any column's storage changed. */
static bool resolve_columns(CsvTable *table, bool *has_changed) {
    *has_changed = infer_column_types(table);
    if (!name_columns(table)) {
        return false;
    }
    *has_changed |= infer_column_types(table);
    return true;
}

/* An interrupted write rolls back the whole transaction, so the progress handler is off inside the
 * user's. It is always off for inserts, which poll between chunks. */
static bool store_rows(Pass *pass, CsvTable *table, Input *input, const Savepoint *savepoint) {
    activity_watch(table->db, savepoint->owns_transaction);
    bool is_ready = prepare_table(table);
    activity_watch(table->db, false);
    return is_ready && pass_run(pass, table, input, false);
}

static void note_absent_columns(const CsvTable *table, Notes *notes) {
    for (size_t row = 0; table->existing_columns && row < table->existing_columns->count; row++) {
        const char *name = rows_get_text(table->existing_columns, row, "name");
        if (!has_column_named(table, name, nullptr)) {
            NOTE(notes, "the file has no column \"%s\", so the new rows have its default",
                 FORMAT_EXCERPT(name));
        }
    }
}

static bool write_report(const CsvTable *table, const Pass *pass, ImportReport *report) {
    Notes *notes = &report->notes;
    size_t types[TYPE_DATE + 1] = {}, rows = pass->row_count, blank = pass->parser->blank_records;
    for (size_t i = 0; i < table->column_count; i++) {
        types[table->columns[i].storage]++;
    }
    size_t columns = table->column_count - types[TYPE_DROPPED];
    char separator = table->layout.separator;
    report->summary = arena_format(
        table->arena,
        "%s %zu row%s and %zu column%s into %s: %zu integer, %zu real, %zu text, %zu date%s%s%s",
        table->existing_columns ? "Appended" : "Imported", rows, rows == 1 ? "" : "s", columns,
        columns == 1 ? "" : "s", table->settings->table, types[TYPE_INTEGER], types[TYPE_REAL],
        types[TYPE_TEXT], types[TYPE_DATE],
        types[TYPE_EMPTY] ? arena_format(table->arena, ", %zu empty", types[TYPE_EMPTY]) : "",
        separator == SEPARATOR_NONE ? "" : "; separated by ",
        separator == SEPARATOR_NONE ? "" : get_separator_name(separator));
    if (blank > 0) {
        NOTE(notes, "left out %zu blank row%s", blank, blank == 1 ? "" : "s");
    }
    if (types[TYPE_DROPPED] > 0) {
        NOTE(notes, "left out %zu column%s with no name and no values", types[TYPE_DROPPED],
             types[TYPE_DROPPED] == 1 ? "" : "s");
    }
    note_absent_columns(table, notes);
    explain_rows(pass, notes);
    return explain_columns(table, notes);
}

bool csv_import(sqlite3 *db, const CsvSettings *settings, Arena *arena, ImportReport *report) {
    *report = (ImportReport){.notes = {.arena = arena}};
    CsvTable table = {.db = db,
                      .settings = settings,
                      .arena = arena,
                      .max_columns = (size_t)sqlite3_limit(db, SQLITE_LIMIT_COLUMN, -1)};
    Input input;
    Pass pass = {};
    Savepoint savepoint;
    bool has_changed;
    activity_watch(db, true);
    bool ok = check_table(&table) &&
              input_open(&input, settings->path, settings->encoding, arena) &&
              layout_find(&table.layout, &input, settings, table.max_columns, &report->notes) &&
              create_columns(&table) && pass_run(&pass, &table, &input, true) &&
              resolve_columns(&table, &has_changed);
    activity_watch(db, false);
    ok = ok && savepoint_open(&savepoint, db, arena);
    if (ok) {
        ok = store_rows(&pass, &table, &input, &savepoint) && resolve_columns(&table, &has_changed);
        if (ok && has_changed) {
            ok = savepoint_restart(&savepoint, arena) &&
                 store_rows(&pass, &table, &input, &savepoint);
        }
        ok = savepoint_close(&savepoint, ok && write_report(&table, &pass, report), arena);
    }
    pass_free(&pass);
    return ok;
}
