#include "data/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "data/vocabulary.h"

static Origin get_run_origin(const OriginRun *run, size_t row) {
    size_t offset = row - run->first_row;
    return (Origin){run->origin.position + offset, (int64_t)((uint64_t)run->origin.rowid + offset)};
}

bool table_append_row(Table *table, Origin origin) {
    size_t row = table->store.count++;
    if (table->run_count > 0) {
        Origin expected = get_run_origin(&table->runs[table->run_count - 1], row);
        if (expected.position == origin.position && expected.rowid == origin.rowid) {
            return true;
        }
    }
    OriginRun *runs = arena_grow(table->arena, table->runs, table->run_count, &table->run_capacity,
                                 sizeof(OriginRun));
    if (!runs) {
        return false;
    }
    table->runs = runs;
    runs[table->run_count++] = (OriginRun){row, origin};
    return true;
}

Origin table_get_origin(const Table *table, size_t row) {
    size_t low = 0, high = table->run_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(table->runs[middle].first_row <= row ? &low : &high) = middle;
    }
    return get_run_origin(&table->runs[low], row);
}

Excerpt format_origin(Origin origin) {
    Excerpt shown;
    if (origin.rowid == (int64_t)origin.position) {
        (void)snprintf(shown.text, sizeof shown.text, "row %zu", origin.position);
    } else {
        (void)snprintf(shown.text, sizeof shown.text, "row %zu (rowid %" PRId64 ")",
                       origin.position, origin.rowid);
    }
    return shown;
}

bool table_encode_numbers(Table *table, Column *column) {
    if (column->is_encoded || column->is_overflowed ||
        (column->counts && column->counts->kinds[CELL_NUMBER].count == 0 &&
         column->type.value_format.kind == COLUMN_TEXT)) {
        return true;
    }
    for (size_t row = 0; row < table->store.count && job_continues_at(table->job, row); row++) {
        Cell *cell = &store_row(&table->store, row)[column->slot];
        if (cell_is_code(*cell)) {
            continue;
        }
        Value value = number_value(cell->number);
        uint32_t code;
        if ((column->dictionary.count == column->dictionary.limit &&
             !extend_dictionary(column, row)) ||
            !dictionary_use(&column->dictionary, &value, &code)) {
            return false;
        }
        if (code == CODE_UNLISTED) {
            column->is_overflowed = true; /* too many levels to be a feature */
            break;
        }
        *cell = cell_from_code(code);
    }
    column->is_encoded = true;
    return job_continues(table->job);
}

RowList table_list_all_rows(const Table *table, Arena *arena) {
    size_t count = table->store.count;
    Row *rows = arena_allocate_bulk(arena, count * sizeof(Row));
    for (size_t row = 0; rows && row < count && job_continues_at(table->job, row); row++) {
        rows[row] = (Row)row;
    }
    return (RowList){job_continues(table->job) ? rows : nullptr, count};
}

Excerpt format_example(const Column *column, const OccurrenceCount *example) {
    OccurrenceCount blobs = column_count_cells(column, CELL_BLOB);
    Value value = text_value(example->text, strlen(example->text));
    if (value.length == 0) {
        value = (Value){.kind = blobs.count && blobs.index == example->index ? VALUE_BLOB
                                                                             : VALUE_MISSING};
    }
    return format_value_excerpt(&value);
}

Value table_get_value(const Table *table, const Column *column, size_t row) {
    Cell cell = table_get_cell(table, column, row);
    return cell_is_code(cell) ? column->dictionary.entries[cell_get_code(cell)].value
                              : number_value(cell.number);
}
