#include "data/loader.h"

#include <stdlib.h>
#include <string.h>

/* A dictionary has capacity for several variants of each level's label. */
constexpr int DICTIONARY_LIMIT = FIRST_CODE + 2 * MAX_LEVELS;
constexpr int BATCH_BYTES = 1 << 20;

/* In a queue this is followed by any text and its NUL, and is not aligned. */
typedef struct {
    Column *column;
    Cell *cell;
    double number;
    Row row;
    int32_t length; /* of the text; or -1 - CellKind if there is none */
} QueuedCell;

static void read_raw(const RawCell *raw, ParsedCell *parsed_cell) {
    if (raw->text) {
        read_cell(raw->text, raw->length, parsed_cell);
    } else if (raw->kind == CELL_NUMBER) {
        read_real(raw->number, parsed_cell);
    } else {
        read_valueless_cell(raw->kind, parsed_cell);
    }
}

bool loader_admits_target(Table *table, const RawCell *target) {
    ParsedCell cell;
    read_raw(target, &cell);
    bool is_admitted = !cell_is_absent(&cell) ||
                       (table->target_kind != TARGET_IS_NUMBER && cell_could_be_class(&cell));
    table->rows_without_target += !is_admitted;
    return is_admitted;
}

bool loader_admits_weight(Table *table, const RawCell *weight) {
    ParsedCell cell;
    read_raw(weight, &cell);
    bool is_admitted = cell.kind != CELL_NUMBER || cell.numeral.value != 0;
    table->rows_without_weight += !is_admitted;
    return is_admitted;
}

static void release_loader(void *state) {
    Loader *loader = state;
    background_wait(&loader->reader);
    free(loader->queued.bytes);
    free(loader->in_progress.bytes);
    for (size_t i = 0; i < loader->table->column_count; i++) {
        arena_free(&loader->table->columns[i].arena);
    }
}

Loader *loader_new(Table *table) {
    size_t width = 1; /* the target's slot is 0 */
    if (table->weight) {
        table->weight->slot = width++;
    }
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        column->arena.error = table->arena->error;
        if (column->is_stored && column != table->target && column != table->weight) {
            column->slot = width++;
        }
    }
    Loader *loader = NEW(table->arena, Loader, 1);
    if (!loader || !store_init(&table->store, width, table->job, table->arena)) {
        return nullptr;
    }
    loader->table = table;
    /* After the store, so that the reader has stopped before the rows are freed. */
    if (!arena_adopt(table->arena, loader, release_loader)) {
        return nullptr;
    }
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        size_t limit = column->has_labels ? SIZE_MAX : DICTIONARY_LIMIT;
        if (column->is_stored && !dictionary_init(&column->dictionary, limit, &column->arena)) {
            return nullptr;
        }
        column->dictionary.job = table->job;
    }
    return loader;
}

/* Stops at a failure, which is then in reader_error unless the job was cancelled. */
static void *read_batch(void *state) {
    const Buffer *batch = &((Loader *)state)->in_progress;
    const char *next = batch->bytes, *end = next + batch->length;
    for (bool ok = true; ok && next < end;) {
        QueuedCell queued;
        memcpy(&queued, next, sizeof queued);
        next += sizeof queued;
        RawCell raw = {.kind = (CellKind)(-1 - queued.length), .number = queued.number};
        if (queued.length >= 0) {
            raw = (RawCell){.text = next, .length = (size_t)queued.length};
            next += raw.length + 1;
        }
        ok = column_add(queued.column, queued.row, &raw, queued.cell);
    }
    return state;
}

static bool wait_for_reader(Loader *loader) {
    const Table *table = loader->table;
    return job_wait(table->job, &loader->reader) &&
           (loader->reader_error.kind == ERROR_NONE || FAIL_MEMORY(table->arena->error));
}

static bool submit_batch(Loader *loader) {
    if (!wait_for_reader(loader)) {
        return false;
    }
    Buffer full = loader->queued;
    loader->queued = loader->in_progress;
    loader->queued.length = 0;
    loader->in_progress = full;
    if (full.length > 0) {
        background_start(&loader->reader, read_batch, loader);
    }
    return true;
}

bool loader_queue(Loader *loader, Column *column, const RawCell *raw, Cell *cell) {
    QueuedCell queued = {column, cell, raw->number, (Row)loader->table->store.count,
                         raw->text ? (int32_t)raw->length : -1 - (int32_t)raw->kind};
    char *bytes = buffer_extend(&loader->queued, sizeof queued + (raw->text ? raw->length + 1 : 0));
    if (!bytes) {
        return FAIL_MEMORY(loader->table->arena->error);
    }
    memcpy(bytes, &queued, sizeof queued);
    if (raw->text) {
        memcpy(bytes + sizeof queued, raw->text, raw->length + 1);
    }
    return loader->queued.length < BATCH_BYTES || submit_batch(loader);
}

/* Reads all that is queued, and chooses the columns to queue from now on. */
static bool drain_queue(Loader *loader, bool has_more_rows) {
    Table *table = loader->table;
    if (!submit_batch(loader) || !wait_for_reader(loader)) {
        return false;
    }
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        column->is_queued = has_more_rows && table->job->threads > 1 &&
                            is_slow_to_parse(column, table->store.count);
        column->arena.error = loader_get_error(loader, column);
    }
    return true;
}

/* The store may spill its rows, so the queue must be drained first. */
bool loader_reserve(Loader *loader) {
    return drain_queue(loader, true) && store_reserve(&loader->table->store);
}

bool loader_finish(Loader *loader) {
    return drain_queue(loader, false) && store_finish(&loader->table->store);
}
