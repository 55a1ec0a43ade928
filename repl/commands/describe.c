/* .describe: a row about each column of a table. */
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "commands/command.h"
#include "parse/level_key.h"
#include "sql/profile.h"
#include "util/key_index.h"
#include "util/numeric.h"
#include "util/running_variance.h"
#include "view/activity.h"
#include "view/table.h"

enum { NAME, TYPE, MISSING, DISTINCT, MEAN, SD, MIN, MAX, HISTOGRAM, COLUMN_COUNT };

/* Counting distinct values takes memory, so each scan profiles one batch of columns, and the count
 * has a limit, which is lower in a table of several batches. */
constexpr int BATCH_COLUMN_COUNT = 30;
constexpr int MAX_DISTINCT = 100000;
constexpr int HISTOGRAM_BINS = 12;
constexpr int MAX_EXTREME_WIDTH = 12;

typedef struct {
    Value label;   /* owns a NUL-terminated copy of any text */
    double number; /* NaN if it has none */
} Extreme;

typedef struct {
    Arena *arena;
    const ValueFormat *format;
    RunningVariance variance;
    bool has_fractions;
    Extreme min, max;
    size_t max_distinct;
    KeyIndex variants, levels; /* hashes of the labels, before and after normalization */
    uint32_t *level_ids;       /* by variant */
    size_t bins[HISTOGRAM_BINS];
} Profile;

/* A number or a date is preferred to any text, so that one stray word does not hide the range. */
static void update_extreme(Extreme *extreme, const Value *label, double number, int sign,
                           Arena *arena) {
    bool replaces = extreme->label.kind == VALUE_MISSING || isnan(number) < isnan(extreme->number);
    if (!replaces && isnan(number) == isnan(extreme->number)) {
        int order = isnan(number) ? value_compare(label, &extreme->label)
                                  : COMPARE(number, extreme->number);
        replaces = sign * order > 0;
    }
    if (replaces) {
        arena_release(arena, (void *)extreme->label.text);
        *extreme = (Extreme){*label, number};
        char *text = label->kind == VALUE_NUMBER ? nullptr : NEW(arena, char, label->length + 1);
        extreme->label.text = text ? memcpy(text, label->text, label->length) : nullptr;
    }
}

static uint64_t hash_label(const Value *label) {
    double number = label->number + 0.0; /* converts -0 to 0 */
    return label->kind == VALUE_NUMBER ? XXH3_64bits_withSeed(&number, sizeof number, 1)
                                       : XXH3_64bits(label->text, label->length);
}

static void count_distinct(Profile *profile, const Value *label) {
    if (profile->variants.count == profile->max_distinct) {
        return;
    }
    uint32_t variant = key_index_add(&profile->variants, hash_label(label));
    Value key = *label;
    if (profile->variants.sizes[variant] > 1) {
        profile->levels.sizes[profile->level_ids[variant]]++;
    } else if (label->kind != VALUE_TEXT || level_key(label, false, profile->arena, &key)) {
        profile->level_ids[variant] = key_index_add(&profile->levels, hash_label(&key));
    }
}

static void add_to_profile(void *context, [[maybe_unused]] size_t row, size_t column,
                           const ParsedCell *cell) {
    Profile *profile = (Profile *)context + column;
    double number = get_cell_number(profile->format, cell);
    Value label = cell_get_label(cell);
    bool is_text = profile->format->kind == COLUMN_TEXT;
    if (is_text && cell->text && label.kind == VALUE_NUMBER) {
        label.kind = VALUE_TEXT;
    } else if (cell->kind == CELL_NUMBER && !isnan(number) && label.kind != VALUE_LONG_INTEGER) {
        label = number_value(number);
    }
    bool is_missing = label.kind == VALUE_MISSING || (!is_text && cell_is_absent(cell));
    if (!is_missing && label.kind != VALUE_BLOB && !profile->arena->failed) {
        count_distinct(profile, &label);
        update_extreme(&profile->min, &label, number, -1, profile->arena);
        update_extreme(&profile->max, &label, number, 1, profile->arena);
    }
    if (!isnan(number)) {
        variance_add(&profile->variance, number, 1);
        profile->has_fractions |= number != floor(number);
    }
}

static void add_to_histogram(void *context, [[maybe_unused]] size_t row, size_t column,
                             const ParsedCell *cell) {
    Profile *profile = (Profile *)context + column;
    double offset = get_cell_number(profile->format, cell) - profile->min.number;
    double bin = offset / (profile->max.number - profile->min.number) * HISTOGRAM_BINS;
    if (!isnan(offset)) {
        profile->bins[(size_t)fmin(fmax(bin, 0), HISTOGRAM_BINS - 1)]++;
    }
}

static int compare_descending(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

/* For a column without numbers, the bins are its most frequent levels. */
static const char *format_histogram(Profile *profile, Arena *arena) {
    static const char *const heights[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t bin_count = HISTOGRAM_BINS, max = 1;
    bool has_numbers = profile->variance.weight > 0;
    if (!has_numbers) {
        qsort(profile->levels.sizes, profile->levels.count, sizeof(uint32_t), compare_descending);
        bin_count = size_min(bin_count, profile->levels.count);
    }
    for (size_t i = 0; i < bin_count; i++) {
        profile->bins[i] = has_numbers ? profile->bins[i] : profile->levels.sizes[i];
        max = size_max(max, profile->bins[i]);
    }
    const char *text = "";
    for (size_t i = 0; i < bin_count; i++) {
        text = sql_format(arena, "%s%s", text, heights[divide_up(8 * profile->bins[i], max)]);
    }
    return text;
}

static const char *get_type_name(const ColumnType *type, const ColumnCounts *counts,
                                 bool is_whole) {
    if (type->type_error) {
        return type->type_error == TYPE_ERROR_AMBIGUOUS ? "ambiguous" : "mixed";
    }
    const char *const names[] = {[COLUMN_TEXT] = counts->kinds[CELL_BLOB].count ? "blob" : "text",
                                 [COLUMN_NUMBERS] = is_whole ? "integer" : "real",
                                 [COLUMN_DATES] = "date",
                                 [COLUMN_TIMES] = "time",
                                 [COLUMN_EMPTY] = "empty"};
    return names[type->value_format.kind];
}

static Datum format_statistic(double number) {
    return isfinite(number) ? datum_label(&(Value){.kind = VALUE_NUMBER, .number = number})
                            : (Datum){};
}

static Datum format_extreme(const Value *label, Shell *shell) {
    if (!label->text) {
        return format_statistic(label->kind == VALUE_NUMBER ? label->number : NAN);
    }
    const char *text = arena_text(&shell->arena, label->text, label->length);
    return datum_text(
        shell->output.mode == MODE_BOX
            ? truncate_text(escape_text(text, &shell->arena), MAX_EXTREME_WIDTH, &shell->arena)
            : text);
}

static void fill_row(Datum *row, const TypedTable *table, size_t column, Profile *profile,
                     Shell *shell) {
    const ColumnCounts *counts = &table->counts[column];
    bool has_numbers = profile->variance.weight > 0;
    row[NAME] = datum_text(table->relation.names[column]);
    row[TYPE] = datum_text(
        get_type_name(&table->types[column], counts, has_numbers && !profile->has_fractions));
    row[MISSING] = datum_count(count_missing_cells(counts, profile->format->kind).count +
                               table->types[column].strays.count);
    row[DISTINCT] = profile->variants.count == profile->max_distinct
                        ? datum_text(arena_format(&shell->arena, "%zu+", profile->levels.count))
                        : datum_count(profile->levels.count);
    row[MEAN] = format_statistic(
        has_numbers && profile->format->kind != COLUMN_DATES ? profile->variance.mean : NAN);
    row[SD] = format_statistic(sample_sd(profile->variance));
    row[MIN] = format_extreme(&profile->min.label, shell);
    row[MAX] = format_extreme(&profile->max.label, shell);
    row[HISTOGRAM] = datum_text(format_histogram(profile, &shell->arena));
}

/* Fills the rows of the batch that starts at column `first`. The histograms need the ranges, so
 * they take a second scan. */
static bool describe_batch(Shell *shell, const TypedTable *table, size_t first, Datum *cells) {
    const NamedTable *relation = &table->relation;
    Arena scratch = {.error = &shell->error};
    Profile profiles[BATCH_COLUMN_COUNT];
    size_t count = size_min(BATCH_COLUMN_COUNT, relation->count - first);
    size_t limit = relation->count > BATCH_COLUMN_COUNT ? MAX_DISTINCT / 10 : MAX_DISTINCT;
    const char *columns = "";
    for (size_t i = 0; i < count; i++) {
        profiles[i] = (Profile){.arena = &scratch,
                                .format = &table->types[first + i].value_format,
                                .max_distinct = limit,
                                .level_ids = NEW(&scratch, uint32_t, limit)};
        (void)key_index_init(&profiles[i].variants, limit, &scratch);
        (void)key_index_init(&profiles[i].levels, limit, &scratch);
        columns = list_append(&scratch, columns, "\"%w\"", relation->names[first + i]);
    }
    bool ok = scan_cells(shell->db, columns, relation, add_to_profile, profiles, &scratch) &&
              scan_cells(shell->db, columns, relation, add_to_histogram, profiles, &scratch);
    for (size_t i = 0; ok && i < count; i++) {
        fill_row(cells + (first + i) * COLUMN_COUNT, table, first + i, &profiles[i], shell);
    }
    arena_free(&scratch);
    return ok;
}

static bool describe_table(Shell *shell, const Arguments *arguments) {
    static const char *names[] = {"column", "type", "missing", "distinct", "mean",
                                  "sd",     "min",  "max",     "histogram"};
    Arena *arena = &shell->arena;
    TypedTable table;
    if (!relation_find(shell->db, arguments->words[0], &table.relation, arena) ||
        !read_column_types(shell->db, &table, arena)) {
        return false;
    }
    Rows rows = {.width = COLUMN_COUNT, .count = table.relation.count, .names = names};
    rows.cells = NEW(arena, Datum, rows.count * COLUMN_COUNT);
    bool ok = rows.cells != nullptr;
    for (size_t first = 0; ok && first < rows.count; first += BATCH_COLUMN_COUNT) {
        ok = describe_batch(shell, &table, first, rows.cells);
    }
    activity_hide();
    return ok && write_rows(&shell->output, &rows, WHOLE_RESULT, arena);
}

const Command DESCRIBE = {
    .name = "describe",
    .usage = "TABLE",
    .summary =
        "Show each column's type, missing and distinct values, mean, SD, range and histogram",
    .details =
        "Values are read as a search reads them, so numbers stored as text count as numbers.\n"
        "The histogram of a text column is of its commonest values. The SD of a date is in days.",
    .example = ".describe seals",
    .min_words = 1,
    .max_words = 1,
    .run = describe_table,
};
