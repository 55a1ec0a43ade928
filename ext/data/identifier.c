#include "data/identifier.h"

#include "data/rank.h"
#include "parse/column_name.h"
#include "util/numeric.h"

constexpr int MANY_LEVELS = 20;
constexpr int MAX_ROWS_OF_CHANCE_COUNT = 50;

static bool holds_whole_numbers(const Table *table, const Column *column) {
    for (size_t row = 0; row < table->store.count && job_continues_at(table->job, row); row++) {
        double number = table_get_number(table, column, row);
        if (number != floor(number) && !isnan(number)) {
            return false;
        }
    }
    return column->type.value_format.kind == COLUMN_NUMBERS;
}

/* Whether the number could be a date as yyyymmdd, with or without hhmmss, or a Unix time in seconds
 * or a fraction of a second. */
static bool could_encode_time(double number, int digits) {
    double leading = floor(number / pow(10, digits - 2));
    return digits >= 8 && leading <= 20 && (leading >= 19 || digits % 3 == 1);
}

/* Whole numbers of one length: 4 or more digits under a name such as `account_no`, or in a narrow
 * range 9 or more, or 7 or more that ascend. Measurements rarely match. */
static bool has_serial_format(const Table *table, const Column *column) {
    constexpr int MIN_ROWS = 20;
    bool has_name = has_serial_name(column->name), is_sorted = true;
    double first = NAN, previous = 0, lower = 1;
    int digits = 1;
    for (size_t row = 0; row < table->store.count && job_continues_at(table->job, row); row++) {
        double number = table_get_number(table, column, row);
        if (isnan(number)) {
            continue;
        }
        for (; isnan(first) && 10 * lower <= number; digits++) {
            lower *= 10;
        }
        first = isnan(first) ? number : first;
        is_sorted &= number > previous;
        previous = number;
        if (number != floor(number) || number < lower || number >= 10 * lower ||
            digits < (has_name    ? 4
                      : is_sorted ? 7
                                  : 9) ||
            (!has_name && fabs(number - first) > first / 2)) {
            return false;
        }
    }
    return table->store.count >= MIN_ROWS && column->type.value_format.kind == COLUMN_NUMBERS &&
           !column->type.value_format.is_formatted && !has_time_name(column->name) &&
           (has_name || !could_encode_time(first, digits));
}

/* Counts the distinct values that are not missing. Ascending ones need no sort. */
static bool count_distinct(const Table *table, const Column *column, size_t *count) {
    double previous = -INFINITY;
    for (*count = 0; *count < table->store.count && job_continues_at(table->job, *count) &&
                     table_get_number(table, column, *count) > previous;
         ++*count) {
        previous = table_get_number(table, column, *count);
    }
    if (*count == table->store.count) {
        return true;
    }
    Arena scratch = {.error = table->arena->error};
    RowList rows = table_list_all_rows(table, &scratch);
    Ranks ranks = {};
    bool ok = rows.rows && rank_column(table, column, rows, RANK_LABELS, &scratch, &ranks);
    arena_free(&scratch);
    *count = ranks.count - ranks.has_missing;
    return ok;
}

bool find_numeric_ids(const Table *table, const Column *column, NumericIds *ids) {
    *ids = IDS_NONE;
    bool is_named =
        column->is_hashed || ((column->is_row_key || has_identifier_name(column->name)) &&
                              holds_whole_numbers(table, column));
    if (!is_named && !has_serial_format(table, column)) {
        return true;
    }
    size_t distinct_count;
    bool ok = count_distinct(table, column, &distinct_count);
    if (100 * distinct_count >= 95 * (table->store.count - column->missing.count)) {
        *ids = is_named ? IDS_DISTINCT : IDS_SERIAL;
    } else if (is_named) {
        *ids = IDS_REPEATED;
    }
    return ok;
}

bool find_row_count(const Table *table, const Column *column, bool *counts_rows) {
    size_t rows = table->store.count, slack = divide_up(rows, 100);
    size_t left_out = table->rows_without_target + table->rows_without_weight;
    size_t limit = rows + left_out + slack + 1, repeats = 0, min = limit, max = 0, row = 0;
    uint64_t *is_seen = nullptr; /* a bit for each number below the limit */
    *counts_rows = false;
    if (rows <= MAX_ROWS_OF_CHANCE_COUNT || column->missing.count > slack ||
        column->type.value_format.kind != COLUMN_NUMBERS) {
        return true;
    }
    for (; row < rows && repeats <= slack && job_continues_at(table->job, row); row++) {
        double number = table_get_number(table, column, row);
        if (isnan(number)) {
            continue;
        }
        if (number < 0 || number >= (double)limit || number != floor(number)) {
            break;
        }
        is_seen = is_seen ? is_seen : NEW(table->arena, uint64_t, divide_up(limit, 64));
        if (!is_seen) {
            return false;
        }
        size_t whole = (size_t)number;
        repeats += is_seen[whole / 64] >> whole % 64 & 1;
        is_seen[whole / 64] |= (uint64_t)1 << whole % 64;
        min = size_min(min, whole);
        max = size_max(max, whole);
    }
    arena_release(table->arena, is_seen);
    if (row == rows && repeats <= slack) {
        size_t absent_count = max + (min == 0) - (rows - column->missing.count - repeats);
        *counts_rows = absent_count <= slack + left_out;
    }
    return true;
}

const char *describe_text_identifier(const Table *table, const Column *column) {
    size_t rows = table->store.count, distinct = column->dictionary.count - FIRST_CODE;
    if (distinct == rows) {
        return "different on every row";
    }
    return distinct > MANY_LEVELS && 2 * distinct > rows - column->missing.count
               ? "more levels than half its values"
               : nullptr;
}

static bool has_final_word(const char *name, const char *const *words, size_t count) {
    size_t length;
    name = trim_column_name(name, &length);
    length -= length >= 4 && equals_ignoring_case(name + length - 4, 4, "name") ? 4 : 0;
    while (length > 0 && !is_letter(name[length - 1])) {
        length--;
    }
    for (size_t start = 0; start < length; start++) {
        if (equals_any_ignoring_case(name + start, length - start, words, count)) {
            return true;
        }
    }
    return false;
}

bool has_personal_name(const char *name) {
    static const char *const words[] = {"customer",  "client", "person",  "patient", "employee",
                                        "user",      "member", "author",  "contact", "student",
                                        "passenger", "player", "full",    "first",   "last",
                                        "sur",       "email",  "address", "phone"};
    return has_final_word(name, words, COUNT_OF(words));
}

bool has_description_name(const char *name) {
    static const char *const words[] = {"product", "item",    "title",  "description",
                                        "model",   "comment", "review", "text"};
    return has_final_word(name, words, COUNT_OF(words));
}

bool increments_by_one(const Table *table, const Column *column) {
    if (!table_has_rows(table)) {
        return false;
    }
    double first = table_get_number(table, column, 0);
    size_t start = table_get_origin(table, 0).position;
    for (size_t row = 1; row < table->store.count && job_continues_at(table->job, row); row++) {
        size_t rows_since = table_get_origin(table, row).position - start;
        if (table_get_number(table, column, row) - first != (double)rows_since) {
            return false;
        }
    }
    return table->store.count > 2;
}
