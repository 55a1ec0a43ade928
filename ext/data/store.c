#include "data/store.h"

#include <string.h>

#include "util/numeric.h"
#include "util/platform.h"

constexpr int MAX_BLOCK_BYTES = 16 << 20;
constexpr int MAX_CHUNK_BYTES = 4 << 20;
constexpr int MAX_CHUNK_BITS = 16;
constexpr int FIRST_LOOK_AHEAD_BYTES = 1 << 20; /* a smaller table starts no thread */
constexpr int POPULATE_BYTES = 2 << 20;
constexpr int MIN_WINDOW_BYTES = 4 * MAX_CHUNK_BYTES;

RowList row_range(RowList list, size_t begin, size_t end) {
    return (RowList){list.rows ? list.rows + begin : nullptr, end - begin};
}

static size_t get_row_bytes(const Store *store) {
    return store->width * sizeof(Cell);
}

static size_t get_block_bytes(const Store *store) {
    return get_row_bytes(store) << store->block_bits;
}

static size_t get_budget_bytes(const Store *store) {
    return store->job->memory_mb << 20;
}

static void release_store(void *store) {
    store_release(store);
}

bool store_init(Store *store, size_t width, Job *job, Arena *arena) {
    *store = (Store){.width = width, .job = job, .arena = {.error = arena->error}};
    while (2 * get_block_bytes(store) <= MAX_BLOCK_BYTES) {
        store->block_bits++;
    }
    while (store->chunk_bits < MAX_CHUNK_BITS &&
           get_row_bytes(store) << (store->chunk_bits + 1) <= MAX_CHUNK_BYTES) {
        store->chunk_bits++;
    }
    return arena_adopt(arena, store, release_store) != nullptr;
}

static bool wait_for_helper(Store *store) {
    store->stops_helper = true;
    bool continues = job_wait(store->job, &store->helper);
    store->stops_helper = false;
    return continues && (store->write_errno == 0 ||
                         spill_report(store->spill, store->write_errno, store->arena.error));
}

void store_release(Store *store) {
    store->stops_helper = true;
    background_wait(&store->helper);
    arena_free(&store->arena);
}

/* Page faults can cost as much as the scan, so a background thread prefaults. */
static void *populate_blocks(void *state) {
    Store *store = state;
    Cell *blocks[] = {store->block_count == 1 ? store->blocks[0] : nullptr, store->scratch};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        for (size_t done = 0; blocks[i] && done < get_block_bytes(store) && !store->stops_helper;
             done += POPULATE_BYTES) {
            pages_populate((char *)blocks[i] + done, POPULATE_BYTES);
        }
    }
    return store;
}

static bool fits_another_block(const Store *store) {
    return !store->spill &&
           (store->block_count + 1) * get_block_bytes(store) <= get_budget_bytes(store);
}

static bool prefault_next_block(Store *store) {
    if (store->job->threads > 1 && !store->is_filled_on_all_cores && fits_another_block(store)) {
        store->scratch = arena_allocate_bulk(&store->arena, get_block_bytes(store));
        background_start(&store->helper, populate_blocks, store);
    }
    return !store->arena.failed;
}

static void *write_blocks(void *state) {
    Store *store = state;
    for (size_t block = store->written_blocks;
         block < store->blocks_to_write && !store->write_errno && job_continues(store->job);
         block++) {
        size_t rows = size_min(store->rows_to_write - (block << store->block_bits),
                               (size_t)1 << store->block_bits);
        store->write_errno =
            spill_write(store->spill, store->blocks[block], rows * get_row_bytes(store),
                        block * get_block_bytes(store));
    }
    store->written_blocks = store->blocks_to_write;
    return store;
}

static void start_writing(Store *store) {
    store->blocks_to_write = store->block_count;
    store->rows_to_write = store->count;
    background_start(&store->helper, write_blocks, store);
}

/* Once the budget is reached every row is spilled, which frees the budget for the search. Two
 * blocks are then double-buffered: one is filled while the other is written. */
static Cell *spill_and_reuse(Store *store) {
    size_t last = store->block_count - 1;
    if (store->spill) {
        start_writing(store);
        return store->blocks[last - 1] != store->blocks[last]
                   ? store->blocks[last - 1]
                   : arena_allocate_bulk(&store->arena, get_block_bytes(store));
    }
    store->spill = spill_open(&store->arena);
    if (!store->spill) {
        return nullptr;
    }
    start_writing(store);
    if (!wait_for_helper(store)) {
        return nullptr;
    }
    for (size_t block = 0; block < last; block++) {
        arena_release(&store->arena, store->blocks[block]);
    }
    return store->blocks[last];
}

static bool add_block(Store *store) {
    if (!wait_for_helper(store)) {
        return false;
    }
    Cell **blocks = arena_grow(&store->arena, store->blocks, store->block_count,
                               &store->block_capacity, sizeof(Cell *));
    if (!blocks) {
        return false;
    }
    store->blocks = blocks;
    Cell *block = store->scratch ? store->scratch
                  : store->block_count == 0 || fits_another_block(store)
                      ? arena_allocate_bulk(&store->arena, get_block_bytes(store))
                      : spill_and_reuse(store);
    store->scratch = nullptr;
    blocks[store->block_count++] = block;
    return block && (store->block_count == 1 || prefault_next_block(store));
}

bool store_reserve(Store *store) {
    if (store->count >= MAX_ROWS) {
        return FAIL(store->arena.error,
                    "the source is over the limit of %d rows; search a sample of it", MAX_ROWS);
    }
    bool ok = store->count == store->block_count << store->block_bits ? add_block(store)
                                                                      : prefault_next_block(store);
    store->next_stop = store->count == 0
                           ? FIRST_LOOK_AHEAD_BYTES / get_row_bytes(store)
                           : size_min(store->block_count << store->block_bits, MAX_ROWS);
    return ok;
}

bool store_finish(Store *store) {
    if (!wait_for_helper(store)) {
        return false;
    }
    arena_release(&store->arena, store->scratch);
    if (!store->spill) {
        return true;
    }
    start_writing(store);
    if (!wait_for_helper(store) ||
        !spill_map(store->spill, store->count * get_row_bytes(store),
                   size_max(get_budget_bytes(store) / 8, MIN_WINDOW_BYTES), &store->arena)) {
        return false;
    }
    Cell *last = store->blocks[store->block_count - 1],
         *previous = store->blocks[store->block_count - 2];
    arena_release(&store->arena, last);
    arena_release(&store->arena, previous == last ? nullptr : previous);
    for (size_t block = 0; block < store->block_count; block++) {
        store->blocks[block] = (Cell *)(store->spill->mapping + block * get_block_bytes(store));
    }
    store->mapped = store->spill;
    return true;
}
