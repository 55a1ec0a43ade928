#include "data/column_errors.h"

#include <string.h>

#include "data/lookup.h"
#include "data/totals.h"
#include "parse/column_name.h"

typedef struct {
    const char *reason;  /* NULL if there is no error */
    const char *finding; /* follows the column's name */
    OccurrenceCount example;
    const char *remedy;
    bool could_be_levels;
} ColumnError;

static const char CORRECT_IT[] = "correct that value or set it to NULL";

static ColumnError describe_mixture(const Table *table, const Column *column) {
    const ColumnType *type = &column->type;
    bool is_of_times = type->value_format.kind == COLUMN_TIMES;
    return (ColumnError){is_of_times ? "mixed_times" : "mixed_units",
                         arena_format(table->arena, "mixes %s: %s has %s, and",
                                      is_of_times ? "times of two parts and of three" : "units",
                                      FORMAT_ROW(table, type->other.index),
                                      format_example(column, &type->other).text),
                         type->example,
                         is_of_times
                             ? "two parts could be minutes and seconds, so write all as H:MM:SS"
                             : "convert the values to one unit",
                         true};
}

static ColumnError describe_type_error(const Table *table, const Column *column) {
    static const char *const mostly[] = {[COLUMN_NUMBERS] = "is mostly numbers, but",
                                         [COLUMN_DATES] = "is mostly dates, but",
                                         [COLUMN_TIMES] = "is mostly times, but"};
    static const char AS_ISO[] = "write it like 2020-12-31 or set it to NULL";
    const ColumnType *type = &column->type;
    bool is_of_dates = type->value_format.kind == COLUMN_DATES;
    switch (type->type_error) {
    case TYPE_ERROR_STRAY:
        return (ColumnError){"stray_value", mostly[type->value_format.kind], type->example,
                             is_of_dates ? AS_ISO : CORRECT_IT, true};
    case TYPE_ERROR_INFINITE:
        return (ColumnError){"infinite", "must stay finite and below 1e100, but", type->example,
                             CORRECT_IT, false};
    case TYPE_ERROR_UNREADABLE:
        return (ColumnError){
            "unreadable",
            is_of_dates ? "holds dates that cannot be read:"
                        : "holds quantities that cannot be read:",
            type->example,
            is_of_dates ? "rewrite them like 2020-12-31"
                        : "rewrite them as plain numbers like 1234.5, with replace() for example",
            true};
    case TYPE_ERROR_AMBIGUOUS:
        return (ColumnError){is_of_dates ? "ambiguous_dates" : "ambiguous_decimal",
                             is_of_dates
                                 ? "does not show the order of day, month and year:"
                                 : "does not show whether its mark is for decimals or thousands:",
                             type->example, is_of_dates ? PASS_DATES : PASS_DECIMAL, true};
    case TYPE_ERROR_MIXED:
        return describe_mixture(table, column);
    default:
        return (ColumnError){};
    }
}

/* The first of a text column's values that is no number or date, or else any. */
static OccurrenceCount find_first_text(const Column *column) {
    OccurrenceCount words = occurrences_merge(column_count_cells(column, CELL_WORD),
                                              column_count_cells(column, CELL_BLOB));
    return words.count ? words : column_count_cells(column, CELL_QUANTITY);
}

static ColumnError find_column_error(const Table *table, const Column *column,
                                     Expectation expectation) {
    if (expectation == EXPECT_LEVELS && column->type.type_error != TYPE_ERROR_INFINITE) {
        return (ColumnError){};
    }
    if (expectation == EXPECT_NUMBERS && column->type.value_format.kind == COLUMN_TEXT) {
        return (ColumnError){
            "not_numbers",
            column->is_time ? "must hold numbers or dates, but" : "must hold numbers, but",
            find_first_text(column), "choose another column or convert this one", false};
    }
    return describe_type_error(table, column);
}

/* The code of the column's own name among its values, or CODE_UNLISTED. */
static uint32_t find_name_code(const Column *column) {
    Value name = {.kind = VALUE_TEXT};
    name.text = trim_column_name(column->name, &name.length);
    return dictionary_find(&column->dictionary, &name);
}

bool has_name_as_value(const Column *column) {
    return find_name_code(column) != CODE_UNLISTED;
}

static bool holds_code(const Table *table, const Column *column, size_t row, uint32_t code) {
    return code != CODE_UNLISTED &&
           table_get_cell(table, column, row).bits == cell_from_code(code).bits;
}

/* One column is not enough: "spam" is a fair value for a column of that name. */
static bool is_header(const Table *table, size_t row) {
    size_t names = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        names += column->is_stored && holds_code(table, column, row, find_name_code(column));
    }
    return names > 1;
}

/* The sqlite3 shell's .import into a table that exists appends the header too. Deleting just that
 * row would leave every other one there twice, and so on both sides of a split. */
const char *describe_repeated_header(const Table *table, const Column *column) {
    uint32_t code = find_name_code(column);
    for (size_t row = 0;
         code != CODE_UNLISTED && row < table->store.count && job_continues_at(table->job, row);
         row++) {
        if (holds_code(table, column, row, code) && is_header(table, row)) {
            return arena_format(
                table->arena,
                "%s repeats the header, with \"%s\" as a value. If a file was imported twice, drop "
                "the table and import it once, as repeated rows make scores too good; if two files "
                "were joined, delete that row",
                FORMAT_ROW(table, row), FORMAT_EXCERPT(column->name));
        }
    }
    return nullptr;
}

static const char *format_column_error(const Table *table, const Column *column,
                                       const ColumnError *error, Expectation expectation) {
    Arena *arena = table->arena;
    Excerpt name = format_excerpt(column->name);
    const char *message = arena_format(arena, "%s \"%s\" %s %s has %s; %s",
                                       column == table->target ? "the target" : "column", name.text,
                                       error->finding, FORMAT_ROW(table, error->example.index),
                                       format_example(column, &error->example).text, error->remedy);
    if (!message || expectation == EXPECT_NUMBERS) {
        return message;
    }
    if (!error->could_be_levels) {
        return arena_format(arena, "%s, or pass {\"exclude\":[\"%s\"]}", message, name.text);
    }
    return arena_format(arena,
                        "%s, or pass {\"exclude\":[\"%s\"]} to leave the column out or "
                        "{\"categorical\":[\"%s\"]} to use its values as categories",
                        message, name.text, name.text);
}

bool reject_invalid_column(const Table *table, Column *column, Expectation expectation) {
    ColumnError error = find_column_error(table, column, expectation);
    if (!error.reason || !error.finding) {
        return false;
    }
    const char *header_message = describe_repeated_header(table, column);
    column_set_role(column, ROLE_ERROR, header_message ? "repeated_header" : error.reason,
                    header_message ? header_message
                                   : format_column_error(table, column, &error, expectation));
    return true;
}

bool report_invalid_columns(const Table *table, const Column *first) {
    constexpr int SUFFIX_CAPACITY = 256;
    if (!check_no_totals(table)) { /* its label may be what makes a column invalid */
        return false;
    }
    const char *names = "";
    size_t count = 0, listed_count = 0;
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        bool is_other = column->role == ROLE_ERROR && strcmp(column->note, first->note) != 0;
        count += is_other;
        if (is_other && names &&
            strlen(first->note) + strlen(names) + SUFFIX_CAPACITY < ERROR_MESSAGE_SIZE) {
            names = arena_format(table->arena, "%s%s\"%s\" (%s)", names, *names ? ", " : "",
                                 FORMAT_EXCERPT(column->name), column->reason);
            listed_count++;
        }
    }
    if (count == 0 || !names) {
        return FAIL(table->arena->error, "%s", first->note);
    }
    return FAIL(table->arena->error,
                "%s. %zu more column%s invalid: %s%s; cv_columns() gives each cause and remedy",
                first->note, count, count == 1 ? " is" : "s are", names,
                listed_count < count ? ", ..." : "");
}
