#include "data/levels.h"

#include "data/identifier.h"
#include "data/vocabulary.h"
#include "parse/column_name.h"
#include "parse/level_key.h"

Cell *create_identity_codes(const Dictionary *dictionary, Arena *arena) {
    Cell *of_code = NEW(arena, Cell, dictionary->count);
    for (uint32_t code = 0;
         of_code && code < dictionary->count && job_continues_at(dictionary->job, code); code++) {
        of_code[code] = cell_from_code(code);
    }
    return of_code;
}

/* Ties are broken by sort order, so the result is independent of row order. */
static bool is_more_frequent(const Entry *a, const Entry *b) {
    return a->uses != b->uses ? a->uses > b->uses : value_compare(&a->value, &b->value) < 0;
}

/* Lists the levels' keys, each with the code of its most frequent spelling as its `index`, and sets
 * each spelling's cell to the code of its key. */
static bool list_keys(const Column *column, Dictionary *keys, Cell *of_code, Arena *scratch) {
    const Dictionary *spellings = &column->dictionary;
    if (!dictionary_init(keys, SIZE_MAX, scratch)) {
        return false;
    }
    keys->job = spellings->job;
    for (uint32_t code = FIRST_CODE; code < spellings->count && job_continues_at(keys->job, code);
         code++) {
        const Entry *spelling = &spellings->entries[code];
        Value key;
        uint32_t key_code;
        if (!level_key(&spelling->value, column->keeps_case, scratch, &key) ||
            !dictionary_use(keys, &key, &key_code)) {
            return false;
        }
        Entry *level = &keys->entries[key_code];
        if (level->uses == 1 || is_more_frequent(spelling, &spellings->entries[level->index])) {
            level->index = code;
        }
        of_code[code] = cell_from_code(key_code);
    }
    return job_continues(keys->job);
}

/* Levels are added in the order of `keys`, so their codes are equal. */
static bool keep_most_frequent(Table *table, Column *column, const Dictionary *keys,
                               const Cell *of_code) {
    const Dictionary spellings = column->dictionary;
    Dictionary *levels = &column->dictionary;
    if (!dictionary_init(levels, spellings.limit, table->arena)) {
        return false;
    }
    levels->job = table->job;
    for (uint32_t code = FIRST_CODE; code < spellings.count && job_continues_at(table->job, code);
         code++) {
        uint32_t most_frequent = keys->entries[cell_get_code(of_code[code])].index, level;
        if (!dictionary_use(levels, &spellings.entries[most_frequent].value, &level)) {
            return false;
        }
        if (most_frequent != code && !column->merged[0]) {
            column->merged[0] = spellings.entries[most_frequent].value.text;
            column->merged[1] = spellings.entries[code].value.text;
        }
    }
    return job_continues(table->job);
}

/* Whether the variants other than the most frequent are too many to be typing errors. */
static bool has_recurring_variants(const Dictionary *spellings, const Entry *level) {
    constexpr int MAX_VARIANT_PERCENT = 5;
    size_t total = 0;
    for (size_t code = FIRST_CODE; code < spellings->count; code++) {
        total += spellings->entries[code].uses;
    }
    size_t variant_count = total - spellings->entries[level->index].uses;
    return variant_count > size_max(1, total * MAX_VARIANT_PERCENT / 100);
}

bool merge_levels(Table *table, Column *column, Cell **of_code) {
    Arena scratch = {.error = table->arena->error};
    Dictionary keys;
    column->keeps_case = column->is_case_sensitive;
    *of_code = create_identity_codes(&column->dictionary, table->arena);
    bool ok = *of_code && list_keys(column, &keys, *of_code, &scratch);
    if (ok && keys.count == FIRST_CODE + 1 &&
        has_recurring_variants(&column->dictionary, &keys.entries[FIRST_CODE]) &&
        column_count_cells(column, CELL_NUMBER).count == 0) {
        column->keeps_case = true;
        ok = list_keys(column, &keys, *of_code, &scratch);
    }
    if (ok && keys.count < column->dictionary.count) {
        ok = keep_most_frequent(table, column, &keys, *of_code);
    } else {
        arena_release(table->arena, *of_code);
        *of_code = nullptr;
    }
    arena_free(&scratch);
    return ok;
}

uint32_t *count_rows_by_code(const Table *table, const Column *column, const RowList *rows,
                             Arena *arena) {
    const Dictionary *dictionary = &column->dictionary;
    uint32_t *counts = NEW(arena, uint32_t, dictionary->count);
    if (counts && table && table_has_rows(table)) {
        for (size_t i = 0;
             i < (rows ? rows->count : table->store.count) && job_continues_at(table->job, i);
             i++) {
            counts[cell_get_code(table_get_cell(table, column, rows ? rows->rows[i] : i))]++;
        }
        return counts;
    }
    for (size_t code = 0; counts && code < dictionary->count; code++) {
        counts[code] = code == CODE_MISSING ? (uint32_t)size_min(UINT32_MAX, column->missing.count)
                                            : dictionary->entries[code].uses;
    }
    return counts;
}

bool infer_pooled_category(const Table *table, Column *column) {
    uint32_t *counts = count_rows_by_code(table, column, nullptr, table->arena);
    size_t covered = 0, addresses = 0, value_count = table->store.count - column->missing.count;
    for (size_t code = FIRST_CODE; counts && code < column->dictionary.count; code++) {
        const char *text = column->dictionary.entries[code].value.text;
        covered += counts[code] >= get_min_level_rows(column) ? counts[code] : 0;
        addresses += text && strchr(text, '@') && !strchr(text, ' ') ? counts[code] : 0;
    }
    bool is_identifier = has_identifier_name(column->name) || has_personal_name(column->name) ||
                         names_equal(column->name, "name") || 2 * addresses > value_count ||
                         (covered < value_count / 4 && !column->min_level_rows) ||
                         describe_text_identifier(table, column);
    if (covered > 0 && (!is_identifier || column->is_named || column->is_categorical)) {
        column->role = ROLE_CATEGORY;
    }
    arena_release(table->arena, counts);
    return counts != nullptr;
}
