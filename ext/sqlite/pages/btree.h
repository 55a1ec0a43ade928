/* Walks a table's b-tree in the order of its rowids, and copies out the records in batches
 * (https://sqlite.org/fileformat2.html, section 1.6). The file may be damaged, so every number in
 * it is checked before it is used. For the calling thread only. */
#pragma once

#include "sqlite/pages/stored_table.h"

typedef struct {
    int64_t rowid;
    uint32_t start, size; /* in its batch's bytes; unused trailing fields may be cut off */
} Record;

constexpr int BATCH_BYTES_BITS = 22;

typedef struct {
    uint8_t *bytes;
    size_t used, capacity; /* at most 2^BATCH_BYTES_BITS */
    Record *records;
    size_t count, max_records;
} RecordBatch;

/* batch_init and btree_open record failures in `arena`. */
void batch_init(RecordBatch *batch, const StoredTable *stored, Arena *arena);

typedef struct Btree Btree;

Btree *btree_open(const StoredTable *stored, Job *job, Arena *arena);

typedef enum {
    WALK_CONTINUES,
    WALK_ENDED,
    WALK_ABORTED, /* on corruption, a read error, an oversized record, or an interrupt */
} WalkStatus;

/* Refills the batch with the next records. They are valid whatever the status. */
WalkStatus btree_read(Btree *btree, RecordBatch *batch);
