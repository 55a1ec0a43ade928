#include "data/column_types.h"

#include <string.h>

#include "data/column_errors.h"
#include "data/fill.h"
#include "data/levels.h"
#include "parse/level_key.h"
#include "util/number.h"
#include "util/numeric.h"

/* The numbers that SQLite held as numbers went uncounted, to save time. */
static void count_stored_numbers(const Table *table, Column *column) {
    size_t uncounted = table->store.count, row = 0;
    for (CellKind kind = 0; kind < CELL_KIND_COUNT; kind++) {
        uncounted -= column->counts->kinds[kind].count;
    }
    if (uncounted == 0) {
        return;
    }
    while (cell_is_code(table_get_cell(table, column, row)) && job_continues_at(table->job, row)) {
        row++;
    }
    ParsedCell parsed_cell;
    read_real(table_get_cell(table, column, row).number, &parsed_cell);
    NumberText digits = number_text(parsed_cell.numeral.value);
    parsed_cell.text = digits.text;
    parsed_cell.length = strlen(digits.text);
    ColumnCounts *counts = column->counts;
    counts_add(counts, &parsed_cell, row, uncounted);
    /* Their maximum matters only beside quantities. A code, hash or packed value fails the test. */
    for (; counts->quantities.count > 0 && row < table->store.count &&
           job_continues_at(table->job, row);
         row++) {
        double number = fabs(table_get_cell(table, column, row).number);
        counts->max_bare = double_max(counts->max_bare, number <= MAX_MAGNITUDE ? number : 0);
    }
}

bool table_count_cells(Table *table, ColumnContext *context) {
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!column->counts) {
            continue;
        }
        if (!column->is_overflowed) {
            count_entries(column);
        }
        if (job_continues(table->job)) {
            count_stored_numbers(table, column);
            context_add_column(context, column->counts);
        }
    }
    return job_continues(table->job);
}

void table_infer_column_type(const Table *table, Column *column, ColumnContext context) {
    bool is_numeric_target = column == table->target && table->target_kind != TARGET_IS_CLASS;
    context.expects_numbers = is_numeric_target || column == table->weight ||
                              column == table->exposure || column->is_time ||
                              column->is_model_number;
    context.keeps_labels = column->is_categorical ||
                           (column == table->target && !is_numeric_target) ||
                           (column->has_labels && !context.expects_numbers);
    /* A repeated header is an error of its own, which is found in an invalid column. */
    context.rejects_strays |= column == table->weight || column == table->exposure ||
                              column->is_required || has_name_as_value(column);
    context.allows_words_among_dates = !context.rejects_strays && !context.keeps_labels;
    column->type = column->is_text  ? (ColumnType){.value_format.kind = COLUMN_TEXT}
                   : column->counts ? column_type(column->counts, &context)
                                    : (ColumnType){.value_format.kind = COLUMN_NUMBERS};
}

/* How one column's cells are to change. */
typedef struct {
    size_t slot;
    ValueFormat value_format;
    Cell *of_code; /* NULL if codes stay as they are */
} Rewrite;

/* Dates and long integers keep their text where they are levels, since numbers would not show them
 * as the user knows them. */
static bool needs_labels(const Table *table, const Column *column) {
    return column->is_categorical || column->has_labels || column->may_name_cases ||
           (column == table->target && table->target_kind == TARGET_IS_CLASS);
}

static bool finalize_entry(Table *table, Column *column, const Entry *entry, Dictionary *labels,
                           Cell *cell) {
    ParsedCell parsed_cell;
    read_entry(entry, &parsed_cell);
    const ValueFormat *format = &column->type.value_format;
    if (column_is_numeric(column) && is_word_among_dates(format, &parsed_cell)) {
        *cell = cell_from_code(CODE_MISSING);
        return true;
    }
    bool is_extended =
        column_is_numeric(column) && format->kind == COLUMN_NUMBERS && is_extended_format(format);
    if (column->is_overflowed && (!is_extended || has_trait(&parsed_cell, TRAIT_LONG))) {
        *cell = get_provisional_cell(column, &parsed_cell);
        return true;
    }
    IsoText storage;
    Value label = convert_cell_label(format, &parsed_cell, &storage);
    if (label.kind == VALUE_MISSING || label.kind == VALUE_NUMBER || !needs_labels(table, column)) {
        *cell = label.kind == VALUE_MISSING ? cell_from_code(CODE_MISSING) : (Cell){label.number};
        return true;
    }
    uint32_t code;
    if (!dictionary_use(labels, &label, &code)) {
        return false;
    }
    labels->entries[code].number = label.number;
    *cell = cell_from_code(code);
    return true;
}

/* For a column that is numeric, or is overflowed. */
static Cell *finalize_entries(Table *table, Column *column) {
    const Dictionary *texts = &column->dictionary;
    Dictionary labels;
    Cell *of_code = create_identity_codes(texts, table->arena);
    if (!of_code || !dictionary_init(&labels, texts->limit, table->arena)) {
        return nullptr;
    }
    labels.job = table->job;
    for (size_t code = FIRST_CODE; code < texts->count && job_continues_at(table->job, code);
         code++) {
        if (!finalize_entry(table, column, &texts->entries[code], &labels, &of_code[code])) {
            return nullptr;
        }
    }
    column->dictionary = labels;
    return of_code;
}

typedef struct {
    const Store *store;
    Rewrite *rewrites;
    size_t count;
} Rewriting;

/* Adds the column's rewrite, unless its cells are final already. */
static bool add_rewrite(Table *table, Column *column, Rewriting *rewriting) {
    Rewrite rewrite = {.slot = column->slot, .value_format = column_get_value_format(column)};
    bool is_numeric = column_is_numeric(column), has_texts = column->dictionary.count > FIRST_CODE;
    column->missing = occurrences_merge(
        count_missing_cells(column->counts, rewrite.value_format.kind), column->type.strays);
    if (has_texts && (is_numeric || column->is_overflowed)) {
        rewrite.of_code = finalize_entries(table, column);
    } else if (has_texts && !merge_levels(table, column, &rewrite.of_code)) {
        return false;
    }
    column->is_overflowed &= !is_numeric;
    column->is_hashed &= !is_numeric || column->counts->traits[TRAIT_LONG].count > 0;
    rewriting->rewrites[rewriting->count] = rewrite;
    rewriting->count += rewrite.of_code || column->counts->marks[MARKS_AMBIGUOUS_POINT].count > 0;
    return !table->arena->failed && job_continues(table->job);
}

constexpr int ROWS_PER_TASK = 1 << 13;

static void rewrite_rows(void *state, size_t task, [[maybe_unused]] size_t worker) {
    const Rewriting *rewriting = state;
    size_t end = size_min(rewriting->store->count, (task + 1) * ROWS_PER_TASK);
    for (size_t row = task * ROWS_PER_TASK; row < end; row++) {
        Cell *cells = store_row(rewriting->store, row);
        for (size_t i = 0; i < rewriting->count; i++) {
            const Rewrite *rewrite = &rewriting->rewrites[i];
            Cell cell = cells[rewrite->slot];
            if (cell_is_code(cell) && rewrite->of_code) {
                cell = rewrite->of_code[cell_get_code(cell)];
            }
            if (is_packed(cell.bits)) {
                cell.number = unpack_value(&rewrite->value_format, cell.bits);
            } else if (is_word_hash(cell) && (rewrite->value_format.kind == COLUMN_NUMBERS ||
                                              is_extended_format(&rewrite->value_format))) {
                cell = cell_from_code(CODE_MISSING);
            }
            cells[rewrite->slot] = cell;
        }
    }
}

bool finalize_column_types(Table *table) {
    constexpr int OPERATIONS_PER_CELL = 20;
    Rewrite *rewrites = NEW(table->arena, Rewrite, table->column_count);
    Rewriting rewriting = {&table->store, rewrites, 0};
    for (size_t i = 0; rewrites && i < table->column_count; i++) {
        if (table->columns[i].counts && !add_rewrite(table, &table->columns[i], &rewriting)) {
            return false;
        }
    }
    size_t tasks = rewriting.count ? divide_up(table->store.count, ROWS_PER_TASK) : 0;
    double operations = (double)(table->store.count * rewriting.count) * OPERATIONS_PER_CELL;
    return rewrites && job_run(table->job, job_count_workers(table->job, tasks, operations), tasks,
                               rewrite_rows, &rewriting);
}

bool table_find_label(const Table *table, const Column *column, const ParsedCell *requested,
                      Value *label) {
    const Dictionary *dictionary = &column->dictionary;
    IsoText *storage = NEW(table->arena, IsoText, 1);
    if (!storage) {
        return false;
    }
    ValueFormat value_format = column_get_value_format(column);
    *label = convert_cell_label(&value_format, requested, storage);
    if (!requested->text || column_is_numeric(column) ||
        dictionary_find(dictionary, label) != CODE_UNLISTED) {
        return true;
    }
    Value key, other;
    bool ok = level_key(&(Value){.text = requested->text, .length = requested->length},
                        column->keeps_case, table->arena, &key);
    for (size_t code = FIRST_CODE;
         ok && code < dictionary->count && job_continues_at(table->job, code); code++) {
        const Value *level = &dictionary->entries[code].value;
        ok = !level->text || level_key(level, column->keeps_case, table->arena, &other);
        if (ok && level->text && value_compare(&key, &other) == 0) {
            *label = *level;
        }
    }
    return ok;
}
