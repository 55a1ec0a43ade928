#include "features/computed.h"

Dataset *computed_dataset_new(const Dataset *like, size_t rows, size_t features, Arena *arena) {
    constexpr int ALL_IN_ONE_BLOCK = 31;
    static const Role roles[] = {
        [TARGET_SLOT] = ROLE_TARGET, [WEIGHT_SLOT] = ROLE_WEIGHT, [EXPOSURE_SLOT] = ROLE_EXPOSURE};
    size_t width = FIRST_FEATURE_SLOT + features;
    Dataset *data = NEW(arena, Dataset, 1);
    Table *table = NEW(arena, Table, 1);
    Column *columns = NEW(arena, Column, width);
    Cell **blocks = NEW(arena, Cell *, 1);
    Cell *cells = NEW(arena, Cell, rows * width);
    if (arena->failed) {
        return nullptr;
    }
    blocks[0] = cells;
    for (size_t slot = 0; slot < width; slot++) {
        columns[slot].slot = slot;
        columns[slot].type.value_format.kind = COLUMN_NUMBERS;
        columns[slot].role = slot < FIRST_FEATURE_SLOT ? roles[slot] : ROLE_NUMBER;
    }
    *table = (Table){
        .arena = arena,
        .job = like->table->job,
        .columns = columns,
        .column_count = width,
        .target = &columns[TARGET_SLOT],
        .weight = &columns[WEIGHT_SLOT],
        .exposure = like->table->exposure ? &columns[EXPOSURE_SLOT] : nullptr,
        .store = {.width = width, .count = rows, .block_bits = ALL_IN_ONE_BLOCK, .blocks = blocks}};
    RowList all;
    return dataset_choose_rows(table, MISSING_IMPUTE, &all) &&
                   dataset_build(data, table, all, like->classes)
               ? data
               : arena_record_failure(arena);
}
