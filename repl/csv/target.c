#include "csv/target.h"

bool check_table(CsvTable *table) {
    const char *name = table->settings->table;
    Arena *arena = table->arena;
    const Rows *found =
        rows_query(table->db, arena,
                   "SELECT type FROM pragma_table_list(%Q) WHERE schema IN ('main', 'temp')", name);
    if (!found || found->count == 0) {
        return found != nullptr;
    }
    if (strcmp(rows_get_text(found, 0, "type"), "view") == 0) {
        return FAIL(arena->error, "\"%s\" is a view; name another table after the file",
                    FORMAT_EXCERPT(name));
    }
    if (table->settings->mode != TABLE_APPEND) {
        return table->settings->mode == TABLE_REPLACE ||
               FAIL(arena->error,
                    "the table \"%s\" exists; pass --append or --replace, or name another table",
                    FORMAT_EXCERPT(name));
    }
    /* The rules of "Determination of column affinity" in SQLite's manual, and of STRICT tables. */
    table->existing_columns = rows_query(
        table->db, arena,
        "SELECT name, CASE WHEN type LIKE '%%INT%%' THEN %d WHEN type LIKE '%%CHAR%%' "
        "OR type LIKE '%%CLOB%%' OR type LIKE '%%TEXT%%' "
        "THEN %d WHEN type = '' OR type LIKE '%%BLOB%%' OR (type LIKE 'ANY' AND "
        "(SELECT max(strict) FROM pragma_table_list(%Q))) THEN %d WHEN type LIKE '%%REAL%%' "
        "OR type LIKE '%%FLOA%%' OR type LIKE '%%DOUB%%' THEN %d ELSE %d END AS target FROM "
        "pragma_table_info(%Q)",
        TARGET_NUMBERS, TARGET_TEXT, name, TARGET_ANY, TARGET_REALS, TARGET_NUMBERS, name);
    return table->existing_columns != nullptr;
}

/* An SQL list, in lower case. */
static const char *list_markers(Arena *arena) {
    sqlite3_str *list = sqlite3_str_new(nullptr);
    for (const Word *word = word_next(WORD_MARKER, nullptr); word;
         word = word_next(WORD_MARKER, word)) {
        const char *marker = nullptr;
        size_t length = 0;
        while (word_next_spelling(word, &marker, &length)) {
            sqlite3_str_appendf(list, "%s'%.*q'", sqlite3_str_length(list) ? ", " : "", (int)length,
                                marker);
        }
    }
    return sql_finish(list, arena);
}

/* Dates are declared as TEXT, and some columns are untyped, so their first values are sampled. */
static void refine_target(const CsvTable *table, CsvColumn *column) {
    constexpr int SAMPLE_SIZE = 100;
    const Rows *fractions =
        rows_query(table->db, table->arena,
                   "SELECT avg(value GLOB '[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*') AS dates, "
                   "avg(typeof(value) = 'text') AS texts FROM (SELECT \"%w\" AS value FROM \"%w\" "
                   "WHERE lower(\"%w\") NOT IN (%s) LIMIT %d)",
                   column->name, table->settings->table, column->name, list_markers(table->arena),
                   SAMPLE_SIZE);
    if (fractions && rows_find_cell(fractions, 0, "dates").type != SQLITE_NULL) {
        column->target = rows_get_number(fractions, 0, "dates") > 0.5   ? TARGET_DATES
                         : rows_get_number(fractions, 0, "texts") > 0.5 ? TARGET_TEXT
                                                                        : TARGET_NUMBERS;
    }
}

/* For an append: finds column `index` in the existing table, and sets its name and target. */
static bool match_column(const CsvTable *table, size_t index) {
    const Rows *existing = table->existing_columns;
    CsvColumn *column = &table->columns[index];
    bool is_positional = table->settings->has_no_header;
    Suggester names = {.unknown = column->name};
    size_t row = is_positional ? index : 0;
    while (!is_positional && row < existing->count &&
           !names_equal(rows_get_text(existing, row, "name"), column->name)) {
        suggester_add(&names, rows_get_text(existing, row++, "name"));
    }
    if (row >= existing->count) {
        return column->storage == TYPE_DROPPED ||
               FAIL(table->arena->error, "the table \"%s\" has no column \"%s\" to append to; %s",
                    FORMAT_EXCERPT(table->settings->table), FORMAT_EXCERPT(column->name),
                    is_positional ? "the file has too many"
                                  : suggester_format_advice(&names, "columns").text);
    }
    column->name = rows_get_text(existing, row, "name");
    if (!column->is_matched) { /* once, before the table has any of the file's rows */
        column->is_matched = true;
        column->target = (Target)rows_get_number(existing, row, "target");
        column->takes_any_value = column->target == TARGET_ANY;
        if (!has_numeric_target(column)) {
            refine_target(table, column);
        }
    }
    return table->arena->error->kind == ERROR_NONE;
}

bool has_column_named(const CsvTable *table, const char *name, const CsvColumn *excluded) {
    for (const CsvColumn *other = table->columns; other < table->columns_end; other++) {
        if (other != excluded && other->storage != TYPE_DROPPED && names_equal(other->name, name)) {
            return true;
        }
    }
    return false;
}

bool name_columns(CsvTable *table) {
    Arena *arena = table->arena;
    CsvColumn *columns = table->columns;
    bool *is_repeated = NEW(arena, bool, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = columns[i].header_name;
        columns[i].name = table->settings->has_no_header ? arena_format(arena, "c%zu", i + 1)
                          : name                         ? name
                                                         : "?";
    }
    for (size_t i = 0; i < table->column_count && !arena->failed; i++) {
        is_repeated[i] = columns[i].storage != TYPE_DROPPED &&
                         has_column_named(table, columns[i].name, &columns[i]);
    }
    for (size_t i = 0; i < table->column_count && !arena->failed; i++) {
        while (is_repeated[i]) {
            columns[i].name = arena_format(arena, "%s_%zu", columns[i].name, i + 1);
            is_repeated[i] =
                columns[i].name && has_column_named(table, columns[i].name, &columns[i]);
        }
    }
    bool ok = !arena->failed;
    for (size_t i = 0; i < table->column_count && table->existing_columns && ok; i++) {
        ok = match_column(table, i);
    }
    return ok;
}

static void clear_markers(const CsvTable *table) {
    for (CsvColumn *column = table->columns; column < table->columns_end; column++) {
        bool is_cleared =
            column->target == TARGET_ANY && stores_markers_as_null(column) &&
            sql_run(table->db, table->arena,
                    "UPDATE OR IGNORE \"%w\" SET \"%w\" = NULL WHERE lower(\"%w\") IN (%s)",
                    table->settings->table, column->name, column->name, list_markers(table->arena));
        column->cleared_markers = is_cleared ? (size_t)sqlite3_changes64(table->db) : 0;
    }
}

/* Returns the stored columns, separated by commas. `format` takes a name and a type. */
static const char *list_columns(const CsvTable *table, const char *format) {
    static const char *const types[] = {[TYPE_EMPTY] = "",
                                        [TYPE_TEXT] = " TEXT",
                                        [TYPE_INTEGER] = " INTEGER",
                                        [TYPE_REAL] = " REAL",
                                        [TYPE_DATE] = " TEXT"};
    sqlite3_str *list = sqlite3_str_new(nullptr);
    for (const CsvColumn *column = table->columns; column < table->columns_end; column++) {
        if (column->storage != TYPE_DROPPED) {
            sqlite3_str_appendall(list, sqlite3_str_length(list) ? ", " : "");
            sqlite3_str_appendf(list, format, column->name, types[column->storage]);
        }
    }
    return sql_finish(list, table->arena);
}

static sqlite3_stmt *prepare_insert(const CsvTable *table, size_t row_count) {
    const char *row = list_columns(table, "?"), *values = "";
    for (size_t i = 0; i < row_count; i++) {
        values = list_append(table->arena, values, "(%s)", row);
    }
    /* OR ABORT, since a table's own conflict clause could drop rows or end the transaction. */
    return sql_prepare(table->db, table->arena, "INSERT OR ABORT INTO \"%w\"(%s) VALUES %s",
                       table->settings->table, list_columns(table, "\"%w\""), values);
}

/* A multi-row INSERT amortizes SQLite's per-statement overhead. An existing table may reject a row,
 * so it takes one at a time, and the line is known. */
bool prepare_table(CsvTable *table) {
    constexpr int MAX_BATCH_SIZE = 16;
    constexpr int MAX_VALUES = 999;
    const char *name = table->settings->table;
    if (table->existing_columns) {
        table->batch_size = 1;
        clear_markers(table);
    } else {
        table->batch_size = size_max(1, size_min(MAX_BATCH_SIZE, MAX_VALUES / table->column_count));
        (void)sql_run(table->db, table->arena, "DROP TABLE IF EXISTS \"%w\"", name);
        (void)sql_run(table->db, table->arena, "CREATE TABLE \"%w\"(%s)", name,
                      list_columns(table, "\"%w\"%s"));
    }
    table->insert_row = prepare_insert(table, 1);
    table->insert_batch = prepare_insert(table, table->batch_size);
    return table->insert_row && table->insert_batch;
}

bool insert_rows(const CsvTable *table, RowBuffer *rows) {
    int width = sqlite3_bind_parameter_count(table->insert_row);
    for (const Datum *row = rows->values; rows->row_count > 0;) {
        size_t count = rows->row_count >= table->batch_size ? table->batch_size : 1;
        sqlite3_stmt *insert = count > 1 ? table->insert_batch : table->insert_row;
        long long line = row->integer;
        int status = SQLITE_OK, index = 0;
        for (rows->row_count -= count; count > 0; count--, row += 1 + row->length) {
            for (int i = 1; i <= width && status == SQLITE_OK; i++) {
                status = bind_datum(insert, ++index, i <= row->length ? row[i] : (Datum){});
            }
        }
        if (status == SQLITE_OK) {
            (void)sqlite3_step(insert);
            status = sqlite3_reset(insert);
        }
        if (status != SQLITE_OK) {
            return FAIL(table->arena->error, "line %lld cannot be stored: %s", line,
                        sqlite3_errmsg(table->db));
        }
    }
    rows->value_count = 0;
    arena_free(&rows->texts);
    return true;
}
