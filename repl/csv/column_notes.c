/* An import's notes on its columns: assumptions, and unresolved type errors. */
#include "csv/column.h"

constexpr int MAX_NAMED_COLUMNS = 4;

/* Columns that share one note. */
typedef struct {
    const char *action;
    size_t count;
    const CsvColumn *columns[MAX_NAMED_COLUMNS];
    OccurrenceCount example;
} Group;

enum {
    COMMAS,
    THOUSANDS,
    UNITS,
    DAY_FIRST,
    MONTH_FIRST,
    OTHER_DATES,
    MARKERS,
    CODES,
    INTO_TEXT,
    QUANTITIES,
    GROUP_COUNT
};

static void group_add_column(Group *group, const CsvColumn *column, OccurrenceCount example) {
    if (example.count > 0 && group->count < MAX_NAMED_COLUMNS) {
        group->example = group->count ? group->example : example;
        group->columns[group->count] = column;
    }
    group->count += example.count > 0;
}

static void note_invalid_cells(const CsvColumn *column, Notes *notes) {
    static const char *const kinds[] = {
        [COLUMN_NUMBERS] = "numbers", [COLUMN_DATES] = "dates", [COLUMN_TIMES] = "times"};
    const ColumnType *type = &column->type;
    if (type->type_error) {
        NOTE(notes,
             "line %zu: \"%s\" is among the %s of \"%s\"%s, and was kept as text; correct it or "
             "set it to NULL",
             type->example.index, FORMAT_EXCERPT(type->example.text),
             kinds[type->value_format.kind], FORMAT_EXCERPT(column->name),
             format_similar_count(type->example.count, notes));
    } else if (type->strays.count > 0) {
        NOTE(notes,
             "line %zu: \"%s\" is among the numbers of \"%s\"%s, and was kept as text; a search "
             "reads it as missing",
             type->strays.index, FORMAT_EXCERPT(type->strays.text), FORMAT_EXCERPT(column->name),
             format_similar_count(type->strays.count, notes));
    }
}

/* Both separators fit every value of the column, and differ by a factor of 1,000. */
static void note_inferred_decimal(const CsvColumn *column, OccurrenceCount example, Notes *notes) {
    bool is_comma = column->value_format.conventions.decimal == DECIMAL_COMMA;
    ParsedCell cell;
    double value;
    read_cell(example.text, strlen(example.text), &cell);
    if (convert_cell_value(&column->value_format, &cell, &value) == MATCH_FOUND) {
        NOTE(notes,
             "line %zu: \"%s\" in \"%s\" was read as %.15g only because other columns have "
             "decimal %s; if that is wrong, pass --decimal %s",
             example.index, FORMAT_EXCERPT(example.text), FORMAT_EXCERPT(column->name), value,
             is_comma ? "commas" : "points", is_comma ? "point" : "comma");
    }
}

static void explain_numbers(const CsvColumn *column, char separator, Group *groups, Notes *notes) {
    const ColumnType *type = &column->type;
    const OccurrenceCount *marks = column->counts.marks;
    OccurrenceCount ambiguous =
        occurrences_merge(marks[MARKS_AMBIGUOUS_POINT], marks[MARKS_AMBIGUOUS_COMMA]);
    if (type->follows_others && type->value_format.is_formatted) {
        note_inferred_decimal(column, ambiguous, notes);
    } else if (column->value_format.conventions.decimal == DECIMAL_COMMA) {
        group_add_column(&groups[COMMAS], column, occurrences_merge(marks[MARKS_COMMA], ambiguous));
    } else if (type->value_format.thousands &&
               column->counts.traits[TRAIT_FORMATTED].count > marks[MARKS_COMMA].count) {
        group_add_column(&groups[THOUSANDS], column, column->counts.traits[TRAIT_FORMATTED]);
    }
    group_add_column(&groups[UNITS], column,
                     *type->value_format.unit.suffix ? column->counts.by_unit->cells
                                                     : column->counts.in_unit[0]);
    note_invalid_cells(column, notes);
    /* Semicolons suggest decimal commas, and then a point would mark thousands. */
    if (separator == ';' && type->is_open && !type->follows_others) {
        NOTE(notes,
             "line %zu: the point in \"%s\" in \"%s\" was read as a decimal point; if it marks "
             "thousands, pass --decimal comma",
             ambiguous.index, FORMAT_EXCERPT(ambiguous.text), FORMAT_EXCERPT(column->name));
    }
}

static void explain_dates(const CsvColumn *column, Group *groups, Notes *notes) {
    const OccurrenceCount *traits = column->counts.traits;
    const ValueFormat *value_format = &column->value_format;
    DateOrder order = value_format->conventions.order;
    if (value_format->kind == COLUMN_DATES) {
        int group = order == ORDER_DMY ? DAY_FIRST : order == ORDER_MDY ? MONTH_FIRST : OTHER_DATES;
        group_add_column(&groups[group], column, traits[TRAIT_FORMATTED]);
    }
    if (value_format->first_year) {
        NOTE(notes,
             "took the two-digit years of \"%s\" to lie from %d to %d (as \"%s\" on line %zu)",
             FORMAT_EXCERPT(column->name), value_format->first_year, value_format->first_year + 99,
             FORMAT_EXCERPT(traits[TRAIT_SHORT_YEAR].text), traits[TRAIT_SHORT_YEAR].index);
    }
    note_invalid_cells(column, notes);
}

static void explain_type_error(const CsvColumn *column, Notes *notes) {
    const ColumnType *type = &column->type;
    const Excerpt name = format_excerpt(column->name), example = format_excerpt(type->example.text);
    size_t line = type->example.index;
    bool is_of_numbers = type->value_format.kind == COLUMN_NUMBERS;
    if (type->type_error == TYPE_ERROR_AMBIGUOUS && is_of_numbers) {
        NOTE(notes,
             "line %zu: it is not clear whether the mark in \"%s\" is for decimals or for "
             "thousands, so \"%s\" was kept as text; pass --decimal point or --decimal comma",
             line, example.text, name.text);
    } else if (type->type_error == TYPE_ERROR_AMBIGUOUS) {
        NOTE(
            notes,
            "line %zu: it is not clear whether \"%s\" has the day, the month or the year first, so "
            "\"%s\" was kept as text; pass --dates dmy, --dates mdy or --dates ymd",
            line, example.text, name.text);
    } else if (type->type_error == TYPE_ERROR_MIXED) {
        NOTE(notes,
             "line %zu: \"%s\" and, on line %zu, \"%s\" differ in their %s, so \"%s\" was kept as "
             "text; make them agree",
             line, example.text, type->other.index, FORMAT_EXCERPT(type->other.text),
             is_of_numbers ? "units" : "number of parts", name.text);
    } else {
        NOTE(notes,
             "line %zu: \"%s\" cannot be read as a %s, so \"%s\" was kept as text; rewrite it like "
             "%s",
             line, example.text, is_of_numbers ? "number" : "date", name.text,
             is_of_numbers ? "1234.5" : "2020-12-31");
    }
}

static bool is_spaced_numbers(const char *text) {
    return strstr(text, "  ") && strspn(text, "0123456789.-+eE? ") == strlen(text);
}

static void explain_text(const CsvColumn *column, char separator, Group *groups, Notes *notes) {
    const ColumnCounts *counts = &column->counts;
    const ColumnType *type = &column->type;
    OccurrenceCount words = counts->kinds[CELL_WORD];
    size_t numbers = counts->kinds[CELL_NUMBER].count;
    bool is_mostly_numbers = 2 * numbers > counts_get_value_count(counts);
    if (column->target == TARGET_TEXT && numbers > 0) {
        if (is_mostly_numbers) {
            group_add_column(&groups[INTO_TEXT], column, counts->traits[TRAIT_FORMATTED]);
        }
    } else if (is_mostly_numbers && count_lossy_numbers(column).count > 0) {
        group_add_column(&groups[CODES], column, count_lossy_numbers(column));
    } else if (type->type_error) {
        explain_type_error(column, notes);
    } else if (is_extended_format(&type->value_format)) {
        note_invalid_cells(column, notes);
    } else if (numbers > 0 && 2 * numbers == counts_get_value_count(counts) && words.count > 0) {
        NOTE(notes,
             "line %zu: \"%s\" is among the numbers of \"%s\", so the column was kept as text",
             words.index, FORMAT_EXCERPT(words.text), FORMAT_EXCERPT(column->name));
    } else if (separator != SEPARATOR_NONE && is_spaced_numbers(words.text)) {
        NOTE(notes, "line %zu: \"%s\" looks like several columns; if so, pass --sep space",
             words.index, FORMAT_EXCERPT(words.text));
    }
}

bool explain_columns(const CsvTable *table, Notes *notes) {
    char separator = table->layout.separator;
    Group groups[GROUP_COUNT] = {
        [COMMAS] = {.action = "read a decimal comma, and any point as a thousands mark,"},
        [THOUSANDS] = {.action = "read a decimal point, and removed thousands marks,"},
        [UNITS] = {.action = "stored the numbers as they are written, without their units,"},
        [DAY_FIRST] = {.action = "read dates with the day first, and stored them as ISO dates,"},
        [MONTH_FIRST] = {.action =
                             "read dates with the month first, and stored them as ISO dates,"},
        [OTHER_DATES] = {.action = "stored ISO dates"},
        [MARKERS] = {.action = "stored NULL for missing values"},
        [CODES] = {.action = "kept text, as numbers would lose digits,"},
        [QUANTITIES] = {.action = "kept text that a search reads as numbers"},
        [INTO_TEXT] = {.action = "kept numbers as they are spelled, since the table has text,"}};
    for (const CsvColumn *column = table->columns; column < table->columns_end; column++) {
        OccurrenceCount lost = count_lossy_numbers(column);
        if (lost.count && has_numeric_target(column) && !column->takes_any_value) {
            return FAIL(notes->arena->error,
                        "line %zu: \"%s\" would lose digits in the numeric column \"%s\"; import "
                        "into a new table",
                        lost.index, FORMAT_EXCERPT(lost.text), FORMAT_EXCERPT(column->name));
        }
        if (has_numeric_storage(column)) {
            explain_numbers(column, separator, groups, notes);
        } else if (column->storage == TYPE_DATE) {
            explain_dates(column, groups, notes);
        } else if (column->storage == TYPE_TEXT) {
            explain_text(column, separator, groups, notes);
        }
        const ValueFormat *format = &column->type.value_format;
        if (!column->type.type_error &&
            ((format->notations & (NOTATION_BOUNDS | NOTATION_RANGES)) ||
             (is_extended_format(format) && column->storage == TYPE_TEXT))) {
            group_add_column(&groups[QUANTITIES], column, column->counts.by_unit->cells);
        }
        if (column->cleared_markers > 0) {
            NOTE(notes, "stored NULL for the missing values that \"%s\" had in %zu earlier row%s",
                 FORMAT_EXCERPT(column->name), column->cleared_markers,
                 column->cleared_markers == 1 ? "" : "s");
        }
        if (stores_markers_as_null(column)) {
            group_add_column(&groups[MARKERS], column, column->counts.kinds[CELL_MARKER]);
        }
    }
    for (const Group *group = groups; group < groups + GROUP_COUNT; group++) {
        const char *names = "";
        for (size_t i = 0; i < size_min(group->count, MAX_NAMED_COLUMNS); i++) {
            names =
                list_append(notes->arena, names, "\"%s\"", FORMAT_EXCERPT(group->columns[i]->name));
        }
        if (group->count > 0 && names) {
            NOTE(notes, "%s in %s%s (as \"%s\" on line %zu)", group->action, names,
                 group->count > MAX_NAMED_COLUMNS ? " and others" : "",
                 FORMAT_EXCERPT(group->example.text), group->example.index);
        }
    }
    return !notes->arena->failed;
}
