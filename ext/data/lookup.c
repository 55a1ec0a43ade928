#include "data/lookup.h"

#include <stdio.h>
#include <string.h>

#include "parse/column_name.h"

const char *const ROWID_NAMES[ROWID_NAME_COUNT] = {"rowid", "_rowid_", "oid"};

static bool matches_loosely(const Column *column, const char *name) {
    if (column->is_hidden && column->is_row_key) {
        return equals_any_ignoring_case(name, strlen(name), ROWID_NAMES, ROWID_NAME_COUNT);
    }
    size_t length;
    const char *trimmed = trim_column_name(column->name, &length);
    return equals_ignoring_case(trimmed, length, name);
}

Column *find_column(const Table *table, const char *name) {
    for (size_t i = 0; i < table->column_count; i++) {
        if (names_equal(table->columns[i].name, name)) {
            return &table->columns[i];
        }
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (matches_loosely(&table->columns[i], name)) {
            return &table->columns[i];
        }
    }
    return nullptr;
}

/* The sqlite3 shell's .import names a column that has no name ?, or ?_2 and so on. */
static bool is_unnamed(const Column *column) {
    return column->name[0] == '?' && (column->name[1] == '\0' || column->name[1] == '_');
}

const char *get_import_hint(const Table *table) {
    size_t columns = 0, unnamed = 0;
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (strchr(column->name, '\r') && !strchr(column->name, '\n')) {
            return ". Its file's lines end in CR, a carriage return alone, which the sqlite3 shell "
                   "does not read: the kfold shell can import it";
        }
        columns += !column->is_hidden;
        unnamed += is_unnamed(column);
    }
    const char *name = table->columns[0].name;
    if (columns == 1 && strncmp(name, "sep=", 4) != 0 && strpbrk(name, ";|,\t")) {
        return ". It has one column, so its file may use another separator: drop the table, set "
               ".separator, and import it again without --csv";
    }
    if (columns == 1) {
        return ". It has one column, so the first line of its file looks like a title: drop the "
               "table, and import it again with --skip";
    }
    return 2 * unnamed > columns - is_unnamed(&table->columns[1])
               ? ". Most columns have no name, so the first line of its file looks like a title: "
                 "drop the table, and import it again with --skip"
               : "";
}

/* Suggests no nearest name if `name` is a list or expression that contains a column name. */
static Advice advise_on_name(const Table *table, const char *name, const Suggester *columns) {
    Advice advice = suggester_format_advice(columns, "columns");
    for (size_t i = 0; i < table->column_count; i++) {
        const char *column_name = table->columns[i].name;
        size_t length = strlen(column_name);
        if (length == 0 || strlen(name) < length + 2) {
            continue;
        }
        if (equals_ignoring_case(name, length, column_name) && name[length] == ',') {
            (void)snprintf(advice.text, sizeof advice.text,
                           "a list of names is a JSON array, like [\"%s\",\"...\"]",
                           FORMAT_EXCERPT(column_name));
        } else if (strchr(column_name, ' ') && strstr(name, column_name) &&
                   strpbrk(name, "(+-*/<>=") && !strchr(name, '"')) {
            (void)snprintf(advice.text, sizeof advice.text,
                           "in an expression, a name with spaces takes double quotes: \"%s\"",
                           FORMAT_EXCERPT(column_name));
        }
    }
    return advice;
}

Column *require_column(const Table *table, const char *name, const char *purpose) {
    Column *column = name ? find_column(table, name) : nullptr;
    if (column || !name) {
        return column;
    }
    Suggester columns = {.unknown = name};
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_hidden) {
            suggester_add(&columns, table->columns[i].name);
        }
    }
    const char *hint =
        columns.name_count == 1 && suggester_has_match(&columns) ? "" : get_import_hint(table);
    columns.distance = *hint ? SIZE_MAX : columns.distance; /* the header was misread */
    (void)FAIL(table->arena->error, "%s has no column \"%s\"%s%s; %s%s", table->name,
               FORMAT_EXCERPT(name), purpose ? " " : "", purpose ? purpose : "",
               advise_on_name(table, name, &columns).text, hint);
    return nullptr;
}

ColumnList require_columns(const Table *table, const json_t *names, const char *purpose) {
    size_t count = json_array_size(names);
    ColumnList list = {.items = count ? NEW(table->arena, Column *, count) : nullptr};
    for (size_t i = 0; list.items && i < count && list.count == i; i++) {
        list.items[i] =
            require_column(table, json_to_bytes(table->arena, json_array_get(names, i)), purpose);
        list.count += list.items[i] != nullptr;
    }
    return list;
}
