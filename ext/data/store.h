/* The rows of a source, kept in blocks. A cell is 8 bytes and holds a number or, inside a NaN, a
 * code from its column's dictionary, so the rows can be stored before their types are known. */
#pragma once

#include <math.h>
#include <stdint.h>

#include "data/spill.h"
#include "util/job.h"

typedef union {
    double number;
    uint64_t bits;
} Cell;

static inline Cell cell_from_code(uint32_t code) {
    const uint64_t quiet_nan = 0x7ff8000000000000;
    return (Cell){.bits = quiet_nan | code};
}

static inline bool cell_is_code(Cell cell) {
    return isnan(cell.number);
}

static inline uint32_t cell_get_code(Cell cell) {
    return (uint32_t)cell.bits;
}

/* The index of a stored row. */
typedef uint32_t Row;
constexpr int MAX_ROWS = 2147483647;

typedef struct {
    const Row *rows; /* NULL for a moments table, which has only a count */
    size_t count;
} RowList;

RowList row_range(RowList list, size_t begin, size_t end);

typedef struct {
    size_t width;        /* cells in a row */
    size_t count;        /* rows */
    unsigned block_bits; /* a block holds 2^block_bits rows */
    unsigned chunk_bits; /* likewise a chunk, within which rows can be reordered */
    Cell **blocks;
    uint16_t *indexes; /* by row: its index in its chunk; NULL until store_create_indexes */
    Spill *mapped;     /* the mapped file that holds the blocks, or NULL */
    Job *job;
    Arena arena;

    /* While it is being filled: */
    size_t block_count, block_capacity;
    size_t next_stop;            /* the count at which to call store_reserve */
    Cell *scratch;               /* the next block */
    bool is_filled_on_all_cores; /* so none is free to prefault the next block */
    Spill *spill;
    Background helper; /* prefaults the scratch block, or writes to the file */
    atomic_bool stops_helper;
    size_t written_blocks, blocks_to_write, rows_to_write;
    int write_errno;
} Store;

/* `arena` releases the store, which must not move. */
bool store_init(Store *store, size_t width, Job *job, Arena *arena);

/* Call whenever `count` equals `next_stop`. The caller then fills that row and increments
 * `count`. */
bool store_reserve(Store *store);

static inline Cell *store_position(const Store *store, size_t position) {
    size_t within = position & (((size_t)1 << store->block_bits) - 1);
    return store->blocks[position >> store->block_bits] + within * store->width;
}

/* Ends loading. Rows can be read only after this. */
bool store_finish(Store *store);

/* A row's location; read it with store_row. */
static inline Cell *store_address(const Store *store, size_t row) {
    return store_position(store, store->indexes ? (row >> store->chunk_bits << store->chunk_bits) +
                                                      store->indexes[row]
                                                : row);
}

static inline Cell *store_row(const Store *store, size_t row) {
    Cell *cells = store_address(store, row);
    if (store->mapped) {
        spill_touch(store->mapped, cells);
    }
    return cells;
}

/* Reorders storage for sequential reads in `order`. Row numbers and values are unchanged. On
 * failure `store` is invalid. */
bool store_arrange(Store *store, RowList order);

/* Allocates `indexes`, which store_arrange then updates in place, so that a copy of the struct
 * remains valid. */
bool store_create_indexes(Store *store);

/* Frees the rows before the arena is freed. */
void store_release(Store *store);
