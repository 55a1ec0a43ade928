#include "sqlite/read_rows.h"

#include "data/classes.h"
#include "data/column_types.h"
#include "data/loader.h"
#include "data/lookup.h"
#include "sqlite/pages/load.h"
#include "sqlite/survey.h"

/* The scan's columns are the store's slots, and then the key if it is requested. */
typedef struct {
    SqlSource *source;
    Loader *loader;
    size_t rows_from_pages; /* the scan skips these */
    Cell *cells;            /* of the current row; NULL if it is excluded */
} RowReader;

/* After a failed allocation, records the error and returns an empty cell. */
static RawCell read_raw_cell(sqlite3_value *sql, Arena *arena) {
    int type = sqlite3_value_type(sql);
    if (type == SQLITE_NULL || type == SQLITE_BLOB) {
        return (RawCell){.kind = type == SQLITE_BLOB ? CELL_BLOB : CELL_EMPTY};
    }
    if (type == SQLITE_FLOAT ||
        (type == SQLITE_INTEGER && is_ordinary_number(sqlite3_value_double(sql)))) {
        return raw_real(sqlite3_value_double(sql));
    }
    const char *text = (const char *)sqlite3_value_text(sql); /* or a long integer's digits */
    return (RawCell){.text = text ? text : arena_record_failure(arena),
                     .length = (size_t)sqlite3_value_bytes(sql),
                     .kind = CELL_EMPTY};
}

/* Whether the row has a target and a weight other than 0. Both are in the first call's values. */
static bool admit_row(Scan *scan, Table *table, sqlite3_value **values) {
    int type = sqlite3_value_type(values[0]);
    if (type != SQLITE_FLOAT && type != SQLITE_INTEGER) {
        RawCell target = read_raw_cell(values[0], table->arena);
        table->undefined_targets +=
            type == SQLITE_NULL && table->target->is_hidden && !scan->is_operand_missing;
        scan->is_operand_missing = false;
        if (!loader_admits_target(table, &target)) {
            return false;
        }
    }
    RawCell weight = table->weight ? read_raw_cell(values[1], table->arena) : (RawCell){};
    return !table->weight || loader_admits_weight(table, &weight);
}

static bool load_values(Scan *scan, sqlite3_value **values, size_t first, size_t count) {
    RowReader *reader = scan->state;
    Table *table = reader->loader->table;
    if (first == 0) {
        bool is_admitted =
            scan->origin.position > reader->rows_from_pages && admit_row(scan, table, values);
        reader->cells = is_admitted ? loader_next_row(reader->loader) : nullptr;
    }
    if (!reader->cells) {
        return !call_has_failed(scan->source->call);
    }
    Cell *cells = reader->cells + first;
    bool has_key = first + count > table->store.width;
    for (size_t i = 0; i < count - has_key; i++) {
        cells[i].number = get_stored_number(values[i]);
        if (!is_ordinary_number(cells[i].number)) {
            RawCell raw = read_raw_cell(values[i], table->arena);
            if (table->arena->failed ||
                !loader_add(reader->loader, (Column *)scan->columns[first + i], &raw, &cells[i])) {
                return false;
            }
        }
    }
    return (!has_key ||
            sql_source_store_key(reader->source, datum_from_value(values[count - 1]))) &&
           (first + count < scan->width || table_append_row(table, scan->origin));
}

/* Reads the table's pages as far as possible, then the remaining rows through SQL. One lock covers
 * both, so they see the same snapshot. */
static bool load_rows(Scan *scan, RowReader *reader) {
    StoredTable stored;
    if (stored_table_open(&stored, scan) &&
        load_pages(&stored, scan, reader->source, reader->loader, &reader->rows_from_pages)) {
        scan->origin.position = reader->rows_from_pages;
    } else if (!call_has_failed(scan->source->call)) {
        (void)scan_step(scan);
    }
    (void)sqlite3_reset(stored.lock);
    return !call_has_failed(scan->source->call);
}

static bool scan_rows(SqlSource *source, const Column *key) {
    Table *table = &source->source.table;
    RowReader *reader = NEW(table->arena, RowReader, 1);
    Scan *scan = NEW(table->arena, Scan, 1);
    const Column **columns = NEW(table->arena, const Column *, table->column_count + 1);
    Loader *loader = table->arena->failed ? nullptr : loader_new(table);
    if (!loader) {
        return false;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_stored) {
            columns[table->columns[i].slot] = &table->columns[i];
        }
    }
    columns[table->store.width] = key;
    *reader = (RowReader){.source = source, .loader = loader};
    *scan = (Scan){.source = &source->source,
                   .columns = columns,
                   .width = table->store.width + (key != nullptr),
                   .condition = source->condition,
                   .consume = load_values,
                   .state = reader};
    if (!scan_open(scan) || !load_rows(scan, reader) || !loader_finish(loader)) {
        return false;
    }
    Error *error = table->arena->error;
    if (scan->origin.position == 0 && source->condition.sql) {
        return FAIL(error, "no row of %s meets the option where, \"%s\"; loosen it", table->name,
                    FORMAT_EXCERPT(source->base.request->options.where));
    }
    if (scan->origin.position == 0) {
        const char *hint = table->column_count > 2 ? get_import_hint(table) : "";
        return FAIL(error, "%s has no rows%s", table->name, *hint ? hint : "; load some first");
    }
    source->source.call->where = source->base.request->options.where;
    if (table->rows_without_target == scan->origin.position) {
        return FAIL(error, "the target \"%s\" is missing on every row of %s; choose another target",
                    FORMAT_EXCERPT(table->target->name), table->name);
    }
    return table->store.count > 0 ||
           FAIL(error,
                "every row with a target has weight 0 in \"%s\"; give some a positive weight",
                FORMAT_EXCERPT(table->weight->name));
}

static bool has_read_everything(const Table *table, Condition condition) {
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_stored && !table->columns[i].is_hidden) {
            return false;
        }
    }
    return !condition.sql && table->rows_without_target + table->rows_without_weight == 0;
}

/* Excluding rows or columns must not change how a value is parsed, so the whole source is surveyed
 * if it could determine the column's value format. */
static bool infer_column_type(Source *source, Column *column, ColumnContext context,
                              bool is_whole) {
    table_infer_column_type(&source->table, column, context);
    ColumnType type = column->type;
    bool is_plain_like_others = !type.value_format.is_formatted && type.follows_others;
    if (!type.is_open || is_whole || is_plain_like_others) {
        return true;
    }
    if (!survey_column(source, column, &type)) {
        return false;
    }
    context.given = type.value_format.conventions;
    table_infer_column_type(&source->table, column, context);
    column->type.follows_others = type.follows_others;
    return true;
}

bool read_rows(DataSource *base) {
    SqlSource *source = (SqlSource *)base;
    Table *table = &source->source.table;
    ColumnContext context = {.given = source->source.given,
                             .rejects_strays = source->source.rejects_strays};
    const char *key_name = source->stores_keys ? base->request->options.key : nullptr;
    const Column *key = key_name ? find_column(table, key_name) : nullptr;
    if ((source->stores_keys && !source_choose_key(&source->source, nullptr, &key)) ||
        !scan_rows(source, key) || !table_count_cells(table, &context)) {
        return false;
    }
    bool infers_target_kind = table->target_kind == TARGET_AS_FOUND;
    if (infers_target_kind) {
        const ColumnCounts *counts = table->target->counts;
        bool is_text = counts && column_type(counts, &context).value_format.kind == COLUMN_TEXT;
        table->target_kind = is_text ? TARGET_IS_CLASS : TARGET_IS_NUMBER;
    }
    bool is_whole = has_read_everything(table, source->condition);
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (column->is_stored && !infer_column_type(&source->source, column, context, is_whole)) {
            return false;
        }
    }
    if (!finalize_column_types(table)) {
        return false;
    }
    if (infers_target_kind && target_has_two_numbers(table)) {
        table->target_kind = TARGET_IS_CLASS;
    }
    return true;
}
