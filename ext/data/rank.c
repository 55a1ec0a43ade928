#include "data/rank.h"

#include "data/order.h"
#include "util/sort.h"

static uint64_t get_number_key(double number) {
    return isnan(number) ? MISSING_KEY : sort_key(number);
}

static uint64_t *compute_code_keys(const Column *column, RankBy by, Arena *arena) {
    const Dictionary *dictionary = &column->dictionary;
    uint64_t *keys = NEW(arena, uint64_t, dictionary->count);
    const uint32_t *codes = sort_codes(dictionary, arena);
    if (!keys || !codes) {
        return nullptr;
    }
    for (size_t i = 0; i < dictionary->count && job_continues_at(dictionary->job, i); i++) {
        const Entry *entry = &dictionary->entries[codes[i]];
        keys[codes[i]] =
            by == RANK_LABELS && entry->value.text
                ? FIRST_TEXT_KEY + i
                : get_number_key(entry->value.kind == VALUE_NUMBER ? entry->value.number
                                                                   : entry->number);
    }
    return keys;
}

bool rank_column(const Table *table, const Column *column, RowList rows, RankBy by, Arena *arena,
                 Ranks *ranks) {
    *ranks = (Ranks){.of_row = arena_allocate_bulk(arena, rows.count * sizeof(uint32_t)),
                     .row_count = rows.count};
    SortItem *items = arena_allocate_bulk(arena, 2 * rows.count * sizeof(SortItem));
    const uint64_t *key_of_code = compute_code_keys(column, by, arena);
    if (arena->failed || !key_of_code) {
        return false;
    }
    for (uint32_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        Cell cell = table_get_cell(table, column, rows.rows[i]);
        items[i] = (SortItem){
            cell_is_code(cell) ? key_of_code[cell_get_code(cell)] : get_number_key(cell.number), i};
    }
    sort_items(items, items + rows.count, rows.count, table->job);
    uint32_t count = 0, *of_row = ranks->of_row;
    for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        count += i == 0 || items[i].key != items[i - 1].key;
        of_row[items[i].index] = count - 1;
    }
    ranks->count = count;
    ranks->has_missing = count > 0 && items[0].key == MISSING_KEY;
    arena_release(arena, items);
    return job_continues(table->job);
}

size_t *count_rows_before(const Ranks *ranks, Job *job, Arena *arena) {
    size_t *before = NEW(arena, size_t, ranks->count + 1);
    for (size_t i = 0; before && i < ranks->row_count && job_continues_at(job, i); i++) {
        before[ranks->of_row[i] + 1]++;
    }
    for (size_t rank = 0; before && rank < ranks->count && job_continues_at(job, rank); rank++) {
        before[rank + 1] += before[rank];
    }
    return job_continues(job) ? before : nullptr;
}
