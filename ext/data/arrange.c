/* store_arrange: sorts the rows of each chunk into read order. A fold's rows are then in a few
 * contiguous runs, and a pass reads each page once, not once per fold. */
#include <string.h>

#include "data/store.h"
#include "util/numeric.h"

typedef struct {
    Store *store;
    uint16_t *indexes; /* the new Store.indexes */
    Cell *buffers[JOB_MAX_THREADS];
    atomic_int error_number;
} Arrangement;

static void arrange_chunk(void *state, size_t chunk, size_t worker) {
    Arrangement *arrangement = state;
    const Store *store = arrangement->store;
    size_t first = chunk << store->chunk_bits,
           count = size_min(store->count - first, (size_t)1 << store->chunk_bits);
    size_t row_bytes = store->width * sizeof(Cell);
    Cell *buffer = arrangement->buffers[worker];
    for (size_t row = first; row < first + count; row++) {
        memcpy(buffer + arrangement->indexes[row] * store->width, store_row(store, row), row_bytes);
        store->indexes[row] = arrangement->indexes[row];
    }
    if (!store->mapped) {
        memcpy(store_position(store, first), buffer, count * row_bytes);
        return;
    }
    int error_number = spill_write(store->mapped, buffer, count * row_bytes, first * row_bytes);
    if (error_number) {
        arrangement->error_number = error_number;
    }
}

bool store_create_indexes(Store *store) {
    if (store->indexes) {
        return true;
    }
    uint16_t *indexes = arena_allocate_bulk(&store->arena, store->count * sizeof *indexes);
    for (size_t row = 0; indexes && row < store->count && job_continues_at(store->job, row);
         row++) {
        indexes[row] = (uint16_t)(row & (((size_t)1 << store->chunk_bits) - 1));
    }
    store->indexes = job_continues(store->job) ? indexes : nullptr;
    return store->indexes != nullptr;
}

bool store_arrange(Store *store, RowList order) {
    Job *job = store->job;
    size_t chunks = divide_up(store->count, (size_t)1 << store->chunk_bits);
    size_t workers =
        size_min(job_count_workers(job, chunks, (double)(store->count * store->width)), 4);
    Arena scratch = {.error = store->arena.error};
    Arrangement arrangement = {.store = store, .indexes = NEW(&scratch, uint16_t, store->count)};
    uint32_t *next = NEW(&scratch, uint32_t, chunks);
    bool *is_listed = NEW(&scratch, bool, store->count);
    for (size_t i = 0; i < workers; i++) {
        arrangement.buffers[i] =
            arena_allocate_bulk(&scratch, (store->width * sizeof(Cell)) << store->chunk_bits);
    }
    bool ok = !scratch.failed && store_create_indexes(store);
    /* Rows absent from `order` go last. */
    for (size_t i = 0; ok && i < order.count + store->count && job_continues_at(job, i); i++) {
        size_t row = i < order.count ? order.rows[i] : i - order.count;
        if (!is_listed[row]) {
            is_listed[row] = true;
            arrangement.indexes[row] = (uint16_t)next[row >> store->chunk_bits]++;
        }
    }
    ok = ok && job_run(job, workers, chunks, arrange_chunk, &arrangement) &&
         (!arrangement.error_number ||
          spill_report(store->mapped, arrangement.error_number, scratch.error));
    arena_free(&scratch);
    return ok;
}
