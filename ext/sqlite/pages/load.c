/* Each batch of records goes through three steps:
 * 1. Workers decode the records directly into the store, while the caller fetches the next batch.
 *    A cell that is not an ordinary number is deferred: it holds the offset of its value.
 * 2. The caller removes the rows that have no target or no weight.
 * 3. Workers parse the deferred cells. One worker handles each column, in row order. */
#include "sqlite/pages/load.h"

#include <stdlib.h>

#include "sqlite/pages/btree.h"
#include "sqlite/pages/record.h"

constexpr int CELLS_PER_TASK = 1 << 14;
constexpr int PREFETCH_CELLS = 200;
constexpr int PREFETCH_VALUES = 32;
constexpr int LINE_BYTES = 64;
constexpr int OPERATIONS_PER_CELL = 20;
constexpr int OPERATIONS_PER_DEFERRED_CELL = 100;

constexpr size_t NO_SLOT = SIZE_MAX;

/* Per-thread output state. */
typedef struct {
    bool *has_deferred; /* by slot */
    Buffer text;
    IntegerText digits;
    Error error;
} Workspace;

typedef struct {
    const StoredTable *stored;
    const Scan *scan;
    SqlSource *source;
    Loader *loader;
    Table *table;
    size_t *slot_of_field;
    size_t *rowid_slots, rowid_slot_count;
    size_t min_fields; /* a shorter record lacks a requested column that has a default */
    Workspace *workspaces;
    size_t rows_read;

    Btree *btree;
    RecordBatch batch, next_batch;
    WalkStatus walk; /* status after the last batch */
    bool has_next_batch;

    /* The part of the batch that fits in the store's current block: */
    const Record *records;
    size_t record_count, records_per_task;
    Cell *cells;
    size_t first_row;
    atomic_bool needs_scan;
    size_t *deferred_slots, deferred_slot_count, column_tasks;
} PageLoad;

/* A NaN that holds a serial type, and the value's offset in the batch. */
static inline Cell make_deferred_cell(uint64_t type, uint64_t offset) {
    return (Cell){.bits = cell_from_code(0).bits | type << BATCH_BYTES_BITS | offset};
}

ALWAYS_INLINE const uint8_t *get_deferred_value(const PageLoad *load, Cell cell) {
    return load->batch.bytes + (cell.bits & ((1 << BATCH_BYTES_BITS) - 1));
}

/* Prefetches the value of cell[ahead], and cell[2 * ahead] itself. */
ALWAYS_INLINE void prefetch_deferred(const PageLoad *load, const Cell *cell, size_t ahead,
                                     const Cell *end) {
    if ((size_t)(end - cell) > 2 * ahead) {
        __builtin_prefetch(cell + 2 * ahead, true);
        __builtin_prefetch(
            cell_is_code(cell[ahead]) ? (const void *)get_deferred_value(load, cell[ahead]) : cell);
    }
}

/* Returns false if the record is invalid, or only SQL can read it. */
ALWAYS_INLINE bool decode_record(const PageLoad *load, Record record, Cell *restrict cells,
                                 bool *restrict has_deferred) {
    const size_t *slots = load->slot_of_field, field_count = load->stored->field_count;
    FieldCursor fields;
    if (!fields_open(&fields, load->batch.bytes + record.start, record.size)) {
        return false;
    }
    size_t field = 0;
    for (; field < field_count && fields_remain(&fields); field++) {
        uint64_t type, offset;
        if (!fields_next(&fields, &type, &offset)) {
            return false;
        }
        size_t slot = slots[field];
        if (slot == NO_SLOT) {
            continue;
        }
        const uint8_t *value = fields.record + offset;
        /* Without the hint, Clang decodes every real as an integer too. */
        double number = __builtin_expect(type == SERIAL_REAL, true) ? decode_serial_real(value)
                        : serial_is_integer(type) ? (double)decode_serial_integer(type, value)
                                                  : NAN;
        if (is_ordinary_number(number)) {
            cells[slot].number = number;
        } else {
            cells[slot] = make_deferred_cell(type, record.start + offset);
            has_deferred[slot] = true;
        }
    }
    if (field < load->min_fields || !fields_agree(&fields)) {
        return false;
    }
    for (; field < field_count; field++) {
        if (slots[field] != NO_SLOT) {
            cells[slots[field]] = make_deferred_cell(SERIAL_NULL, 0);
            has_deferred[slots[field]] = true;
        }
    }
    for (size_t i = 0; i < load->rowid_slot_count; i++) {
        cells[load->rowid_slots[i]].number = (double)record.rowid;
    }
    return load->rowid_slot_count == 0 || is_ordinary_number((double)record.rowid);
}

/* A page's records are in descending address order and were read on another core, which defeats the
 * hardware prefetcher. */
ALWAYS_INLINE void prefetch_record(const PageLoad *load, Record record) {
    size_t size = size_min(record.size, 2 * sizeof(Cell) * load->stored->field_count);
    for (size_t offset = 0; offset < size; offset += LINE_BYTES) {
        __builtin_prefetch(load->batch.bytes + record.start + offset);
    }
}

static void decode_records(void *state, size_t task, size_t worker) {
    PageLoad *load = state;
    size_t first = task * load->records_per_task, width = load->table->store.width;
    size_t end = size_min(first + load->records_per_task, load->record_count);
    size_t ahead = divide_up(PREFETCH_CELLS, width);
    for (size_t i = first; i < end; i++) {
        prefetch_record(load, load->records[size_min(i + ahead, end - 1)]);
        if (!decode_record(load, load->records[i], load->cells + i * width,
                           load->workspaces[worker].has_deferred)) {
            load->needs_scan = true;
            return;
        }
    }
}

static void fetch_next_batch(void *state) {
    PageLoad *load = state;
    if (!load->has_next_batch && load->walk == WALK_CONTINUES) {
        load->walk = btree_read(load->btree, &load->next_batch);
        load->has_next_batch = true;
    }
}

static void list_deferred_slots(PageLoad *load, size_t workers) {
    load->deferred_slot_count = 0;
    for (size_t slot = 0; slot < load->table->store.width; slot++) {
        bool has_deferred = false;
        for (size_t i = 0; i < workers; i++) {
            has_deferred |= load->workspaces[i].has_deferred[slot];
            load->workspaces[i].has_deferred[slot] = false;
        }
        load->deferred_slots[load->deferred_slot_count] = slot;
        load->deferred_slot_count += has_deferred;
    }
}

/* Returns the cell as a scan would read it. Its text is copied, so that a NUL can follow it. A
 * failed allocation is recorded in `workspace`. */
ALWAYS_INLINE RawCell read_raw_cell(const PageLoad *load, size_t slot, Cell cell,
                                    Workspace *workspace) {
    if (!cell_is_code(cell)) {
        return (RawCell){.kind = CELL_NUMBER, .number = cell.number};
    }
    Datum datum = decode_serial_datum((cell.bits ^ cell_from_code(0).bits) >> BATCH_BYTES_BITS,
                                      get_deferred_value(load, cell),
                                      load->stored->columns[slot].has_real_affinity);
    if (datum.type == SQLITE_INTEGER) {
        ParsedCell parsed_cell;
        read_integer(datum.integer, &workspace->digits, &parsed_cell);
        return (RawCell){.text = parsed_cell.text, .length = parsed_cell.length};
    }
    if (datum.type != SQLITE_TEXT) {
        return datum.type == SQLITE_FLOAT
                   ? raw_real(datum.real)
                   : (RawCell){.kind = datum.type == SQLITE_BLOB ? CELL_BLOB : CELL_EMPTY};
    }
    size_t length = (size_t)datum.length;
    Buffer *text = &workspace->text;
    if (text->failed || (length + READ_MARGIN >= text->capacity &&
                         !buffer_extend(text, length + READ_MARGIN + 1))) {
        (void)FAIL_MEMORY(&workspace->error);
        return (RawCell){.kind = CELL_EMPTY};
    }
    for (size_t done = 0; done < length; done += READ_MARGIN) { /* a fixed size is inlined */
        memcpy(text->bytes + done, datum.bytes + done, READ_MARGIN);
    }
    text->bytes[length] = '\0';
    return (RawCell){.text = text->bytes, .length = length};
}

/* The record has been decoded, so it is valid. */
static Datum read_key(const PageLoad *load, Record record) {
    StoredColumn key = load->stored->columns[load->table->store.width];
    FieldCursor fields;
    if (key.field == FIELD_ROWID ||
        !fields_open(&fields, load->batch.bytes + record.start, record.size)) {
        return datum_integer(record.rowid);
    }
    uint64_t type, offset;
    for (size_t i = 0; fields_remain(&fields) && fields_next(&fields, &type, &offset); i++) {
        if (i == key.field) {
            return decode_serial_datum(type, fields.record + offset, key.has_real_affinity);
        }
    }
    return (Datum){.type = SQLITE_NULL};
}

/* Whether the row has a target and a weight other than 0. */
static bool admit_row(PageLoad *load, const Cell *cells) {
    Table *table = load->table;
    size_t width = table->store.width;
    prefetch_deferred(load, cells, PREFETCH_VALUES * width,
                      load->cells + load->record_count * width);
    RawCell raw = read_raw_cell(load, 0, cells[0], load->workspaces);
    bool has_target = loader_admits_target(table, &raw);
    if (!has_target || !table->weight) {
        return has_target;
    }
    raw = read_raw_cell(load, 1, cells[1], load->workspaces);
    return loader_admits_weight(table, &raw);
}

static bool append_admitted_rows(PageLoad *load) {
    Table *table = load->table;
    size_t width = table->store.width;
    bool admits_all =
        !table->weight && (load->deferred_slot_count == 0 || load->deferred_slots[0] != 0);
    for (size_t i = 0; i < load->record_count; i++) {
        const Cell *cells = load->cells + i * width;
        Record record = load->records[i];
        size_t admitted_count = table->store.count - load->first_row;
        load->rows_read++;
        if (!admits_all && !admit_row(load, cells)) {
            continue;
        }
        if (admitted_count < i) {
            memcpy(load->cells + admitted_count * width, cells, width * sizeof(Cell));
        }
        if ((load->scan->width > width &&
             !sql_source_store_key(load->source, read_key(load, record))) ||
            !table_append_row(table, (Origin){load->rows_read, record.rowid})) {
            return false;
        }
    }
    return true;
}

/* Parses the slots from `first` to `end`, row by row. */
static bool read_columns(const PageLoad *load, const size_t *first, const size_t *end,
                         Workspace *workspace) {
    const Store *store = &load->table->store;
    Column *const *columns = (Column *const *)load->scan->columns;
    Cell *cells = load->cells;
    const Cell *cells_end = cells + (store->count - load->first_row) * store->width;
    size_t ahead = divide_up(PREFETCH_VALUES, (size_t)(end - first)) * store->width;
    bool ok = true;
    for (size_t row = load->first_row; ok && row < store->count; row++, cells += store->width) {
        for (const size_t *slot = first; ok && slot < end; slot++) {
            prefetch_deferred(load, cells + *slot, ahead, cells_end);
            if (cell_is_code(cells[*slot])) {
                RawCell raw = read_raw_cell(load, *slot, cells[*slot], workspace);
                ok = column_add(columns[*slot], row, &raw, &cells[*slot]);
            }
        }
        ok = ok && job_continues_at(store->job, row);
    }
    return ok;
}

/* A task takes adjacent columns, which share cache lines. Each pass over the rows covers as many as
 * have dictionaries that fit in the cache. */
static void read_deferred_cells(void *state, size_t task, size_t worker) {
    constexpr int ENTRIES_AT_ONCE = 4096;
    const PageLoad *load = state;
    Workspace *workspace = &load->workspaces[worker];
    Column *const *columns = (Column *const *)load->scan->columns;
    const size_t *all = load->deferred_slots, count = load->deferred_slot_count;
    const size_t *first = all + count * task / load->column_tasks,
                 *end = all + count * (task + 1) / load->column_tasks;
    for (const size_t *slot = first; slot < end; slot++) {
        columns[*slot]->arena.error = &workspace->error;
    }
    for (const size_t *next = first; next < end;) {
        const size_t *start = next;
        for (size_t entries = 0; next < end && entries < ENTRIES_AT_ONCE; next++) {
            entries += columns[*next]->dictionary.count;
        }
        if (!read_columns(load, start, next, workspace)) {
            break;
        }
    }
    for (const size_t *slot = first; slot < end; slot++) {
        columns[*slot]->arena.error = loader_get_error(load->loader, columns[*slot]);
    }
}

static bool read_all_deferred_cells(PageLoad *load) {
    Job *job = load->table->job;
    size_t cells = (load->table->store.count - load->first_row) * load->deferred_slot_count;
    size_t workers = job_count_workers(job, load->deferred_slot_count,
                                       (double)cells * OPERATIONS_PER_DEFERRED_CELL);
    load->column_tasks = size_min(workers, load->deferred_slot_count);
    if (!job_run_with_caller(job, workers, load->column_tasks, read_deferred_cells, load,
                             nullptr)) {
        return false;
    }
    for (size_t i = 0; i < workers; i++) {
        if (load->workspaces[i].error.kind != ERROR_NONE) {
            return FAIL_MEMORY(load->table->arena->error);
        }
    }
    return true;
}

/* Returns false on failure or an undecodable record; `rows_read` then excludes `records`. */
static bool load_batch(PageLoad *load) {
    Store *store = &load->table->store;
    for (size_t done = 0; done < load->batch.count; done += load->record_count) {
        load->cells = loader_next_row(load->loader);
        if (!load->cells) {
            return false;
        }
        load->first_row = store->count;
        load->records = load->batch.records + done;
        load->record_count = size_min(load->batch.count - done, store->next_stop - store->count);
        size_t tasks = divide_up(load->record_count, load->records_per_task);
        size_t workers = job_count_workers(
            store->job, tasks, (double)(load->record_count * store->width) * OPERATIONS_PER_CELL);
        if (!job_run_with_caller(store->job, workers, tasks, decode_records, load,
                                 fetch_next_batch) ||
            load->needs_scan) {
            return false;
        }
        list_deferred_slots(load, workers);
        if (!append_admitted_rows(load) || !read_all_deferred_cells(load)) {
            return false;
        }
    }
    return true;
}

static bool init_load(PageLoad *load, size_t threads, Arena *arena) {
    const StoredTable *stored = load->stored;
    size_t width = load->table->store.width;
    load->records_per_task = divide_up(CELLS_PER_TASK, width);
    load->deferred_slots = NEW(arena, size_t, width);
    load->slot_of_field = NEW(arena, size_t, stored->field_count);
    load->rowid_slots = NEW(arena, size_t, width);
    load->btree = btree_open(stored, load->table->job, arena);
    batch_init(&load->batch, stored, arena);
    batch_init(&load->next_batch, stored, arena);
    load->workspaces = NEW(arena, Workspace, threads);
    for (size_t i = 0; load->workspaces && i < threads; i++) {
        load->workspaces[i].has_deferred = NEW(arena, bool, width);
    }
    if (arena->failed) {
        return false;
    }
    for (size_t field = 0; field < stored->field_count; field++) {
        load->slot_of_field[field] = NO_SLOT;
    }
    for (size_t i = 0; i < load->scan->width; i++) {
        StoredColumn column = stored->columns[i];
        if (column.field != FIELD_ROWID && column.has_default) {
            load->min_fields = size_max(load->min_fields, column.field + 1);
        }
        if (i < width && column.field == FIELD_ROWID) {
            load->rowid_slots[load->rowid_slot_count++] = i;
        } else if (i < width) {
            load->slot_of_field[column.field] = i;
        }
    }
    return true;
}

static bool load_batches(PageLoad *load) {
    for (fetch_next_batch(load); load->has_next_batch; fetch_next_batch(load)) {
        RecordBatch previous = load->batch;
        load->batch = load->next_batch;
        load->next_batch = previous;
        load->has_next_batch = false;
        if (!load_batch(load)) {
            return false;
        }
    }
    return load->walk == WALK_ENDED;
}

bool load_pages(const StoredTable *stored, const Scan *scan, SqlSource *source, Loader *loader,
                size_t *rows_read) {
    Arena scratch = {.error = loader->table->arena->error};
    PageLoad load = {
        .stored = stored, .scan = scan, .source = source, .loader = loader, .table = loader->table};
    load.table->store.is_filled_on_all_cores = true;
    size_t threads = size_min(load.table->job->threads, JOB_MAX_THREADS);
    bool is_done = init_load(&load, threads, &scratch) && load_batches(&load);
    load.table->store.is_filled_on_all_cores = false;
    *rows_read = load.rows_read;
    for (size_t i = 0; load.workspaces && i < threads; i++) {
        free(load.workspaces[i].text.bytes);
    }
    arena_free(&scratch);
    return is_done;
}
