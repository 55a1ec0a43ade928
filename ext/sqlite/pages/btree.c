#include "sqlite/pages/btree.h"

#include "sqlite/pages/record.h"

constexpr int INTERIOR_PAGE = 5;
constexpr int LEAF_PAGE = 13;
constexpr int CELL_COUNT = 3; /* these four are offsets in a page */
constexpr int LAST_CHILD = 8;
constexpr int LEAF_POINTERS = 8;
constexpr int INTERIOR_POINTERS = 12;
constexpr int PAGE_NUMBER_BYTES = 4;
constexpr int LEAF_OVERHEAD = 35;   /* max inline record size is the page size minus this */
constexpr int MIN_CELL_BYTES = 6;   /* with its pointer */
constexpr int MAX_LEVEL_COUNT = 16; /* just under SQLite's limit; far over any real depth */

/* An interior page on the path from the root. */
typedef struct {
    uint8_t *page;
    size_t next_child;
} Ancestor;

struct Btree {
    const StoredTable *stored;
    Job *job;
    uint8_t *window; /* the pages that were last read */
    uint64_t window_first, window_count;
    Ancestor ancestors[MAX_LEVEL_COUNT];
    size_t depth;
    uint64_t page_number; /* of the page to visit */
    size_t next_cell;     /* where to resume, in a partly copied leaf */
    bool has_rowid;
    int64_t last_rowid;
};

void batch_init(RecordBatch *batch, const StoredTable *stored, Arena *arena) {
    constexpr int BYTES_PER_RECORD = 64;
    size_t bytes =
        size_min(2 * stored->page_count * stored->page_size, (1 << BATCH_BYTES_BITS) - READ_MARGIN);
    *batch = (RecordBatch){.bytes = arena_allocate_bulk(arena, bytes + READ_MARGIN),
                           .capacity = bytes,
                           .max_records = bytes / BYTES_PER_RECORD};
    batch->records = arena_allocate_bulk(arena, batch->max_records * sizeof(Record));
}

Btree *btree_open(const StoredTable *stored, Job *job, Arena *arena) {
    Btree *btree = NEW(arena, Btree, 1);
    uint8_t *pages = arena_allocate_bulk(
        arena, stored->max_read_bytes + MAX_LEVEL_COUNT * stored->page_size + READ_MARGIN);
    if (!btree || !pages) {
        return nullptr;
    }
    *btree =
        (Btree){.stored = stored, .job = job, .window = pages, .page_number = stored->root_page};
    for (size_t i = 0; i < MAX_LEVEL_COUNT; i++) {
        btree->ancestors[i].page = pages + stored->max_read_bytes + i * stored->page_size;
    }
    return btree;
}

/* Section 1.4 of the file format. The page that starts there holds no data. */
constexpr int LOCK_BYTES_OFFSET = 1 << 30;

/* Returns the page, valid until the next call, or NULL. Page 1 belongs to the schema. The read size
 * doubles while the requested pages are close together. */
static const uint8_t *fetch_page(Btree *btree, uint64_t number) {
    const StoredTable *stored = btree->stored;
    if (number < 2 || number > stored->page_count) {
        return nullptr;
    }
    if (number - btree->window_first >= btree->window_count) {
        size_t max = stored->max_read_bytes / stored->page_size;
        bool is_near = number + max - btree->window_first < 3 * max;
        size_t count = is_near ? size_min(2 * btree->window_count + 1, max) : 1;
        count = size_min(count, stored->page_count + 1 - number);
        /* On Windows a read fails if it overlaps bytes that another connection has locked. */
        uint64_t lock_page = LOCK_BYTES_OFFSET / stored->page_size + 1;
        count = number < lock_page ? size_min(count, lock_page - number) : count;
        btree->window_count = 0;
        if (!job_continues(btree->job) ||
            stored->file->pMethods->xRead(
                stored->file, btree->window, (int)(count * stored->page_size),
                (sqlite3_int64)((number - 1) * stored->page_size)) != SQLITE_OK) {
            return nullptr;
        }
        btree->window_first = number;
        btree->window_count = count;
    }
    return btree->window + (number - btree->window_first) * stored->page_size;
}

static size_t get_cell_count(const uint8_t *page) {
    return read_big_endian(page + CELL_COUNT, 2);
}

/* Returns NULL if the cell is not between the cell pointer array and the page's end. */
static inline const uint8_t *find_cell(const uint8_t *page, size_t page_size, size_t pointers,
                                       size_t index) {
    size_t offset = read_big_endian(page + pointers + 2 * index, 2);
    return offset >= pointers + 2 * get_cell_count(page) && offset + PAGE_NUMBER_BYTES <= page_size
               ? page + offset
               : nullptr;
}

/* Moves to the next unvisited child of the deepest ancestor. Returns false at the end. */
static bool advance(Btree *btree) {
    for (; btree->depth > 0; btree->depth--) {
        Ancestor *parent = &btree->ancestors[btree->depth - 1];
        size_t index = parent->next_child++, cells = get_cell_count(parent->page);
        if (index <= cells) {
            const uint8_t *child = index < cells ? find_cell(parent->page, btree->stored->page_size,
                                                             INTERIOR_POINTERS, index)
                                                 : parent->page + LAST_CHILD;
            btree->page_number = child ? read_big_endian(child, PAGE_NUMBER_BYTES) : 0;
            btree->next_cell = 0;
            return true;
        }
    }
    return false;
}

typedef enum { COPY_DONE, COPY_BUFFER_FULL, COPY_ABORTED } CopyStatus;

static bool append(RecordBatch *batch, const uint8_t *bytes, size_t count) {
    if (count > batch->capacity - batch->used) {
        return false;
    }
    memcpy(batch->bytes + batch->used, bytes, count);
    batch->used += count;
    return true;
}

/* Returns the record length needed, given its first `known` bytes. A blob after the last requested
 * field is then never read, as in SQL. */
static size_t count_needed_bytes(const StoredTable *stored, const uint8_t *record, size_t known,
                                 size_t size) {
    FieldCursor fields;
    if (stored->needs_last_field || !fields_open(&fields, record, size) || fields.offset > known) {
        return size;
    }
    for (size_t i = 0; i < stored->field_count && fields_remain(&fields); i++) {
        uint64_t type, offset;
        if (!fields_next(&fields, &type, &offset)) {
            return size;
        }
    }
    return fields_remain(&fields) ? fields.offset : size;
}

/* Joins the start of a record, which is in its leaf, to the rest, which is in a chain of overflow
 * pages. Each of those begins with the number of the next. The file format gives the formula for
 * the length of the start. */
static CopyStatus copy_overflow(Btree *btree, RecordBatch *batch, const uint8_t *leaf_end,
                                Record *record) {
    size_t page_size = btree->stored->page_size, size = record->size;
    size_t per_page = page_size - PAGE_NUMBER_BYTES, min = (page_size - 12) * 32 / 255 - 23;
    size_t known = min + (size - min) % per_page;
    known = known <= page_size - LEAF_OVERHEAD ? known : min;
    const uint8_t *start = batch->bytes + record->start;
    if (start + known + PAGE_NUMBER_BYTES > leaf_end) {
        return COPY_ABORTED;
    }
    uint64_t next = read_big_endian(start + known, PAGE_NUMBER_BYTES);
    record->start = (uint32_t)batch->used;
    if (!append(batch, start, known)) {
        return COPY_BUFFER_FULL;
    }
    for (size_t needed = size;; known = batch->used - record->start) {
        if (needed == size && known <= 2 * page_size) { /* covers nearly any header */
            needed = count_needed_bytes(btree->stored, batch->bytes + record->start, known, size);
        }
        if (known >= needed) {
            record->size = (uint32_t)needed;
            return COPY_DONE;
        }
        const uint8_t *page = fetch_page(btree, next);
        if (!page) {
            return COPY_ABORTED;
        }
        next = read_big_endian(page, PAGE_NUMBER_BYTES);
        if (!append(batch, page + PAGE_NUMBER_BYTES, size_min(per_page, needed - known))) {
            return COPY_BUFFER_FULL;
        }
    }
}

/* A cell is a record's size, its rowid, and the record. Rowids must increase, so no corruption
 * can make the walk cycle. */
static CopyStatus copy_leaf(Btree *btree, const uint8_t *page, RecordBatch *batch) {
    const size_t page_size = btree->stored->page_size, cells = get_cell_count(page);
    const uint8_t *copy = batch->bytes + batch->used;
    if (!append(batch, page, page_size)) {
        return COPY_BUFFER_FULL;
    }
    for (; btree->next_cell < cells; btree->next_cell++) {
        const uint8_t *next = find_cell(page, page_size, LEAF_POINTERS, btree->next_cell);
        if (!next || batch->count == batch->max_records) {
            return next ? COPY_BUFFER_FULL : COPY_ABORTED;
        }
        uint64_t size = read_varint(&next);
        int64_t rowid = (int64_t)read_varint(&next);
        size_t offset = (size_t)(next - page);
        if (size > btree->stored->max_value_bytes ||
            (btree->has_rowid && rowid <= btree->last_rowid)) {
            return COPY_ABORTED;
        }
        Record record = {rowid, (uint32_t)(copy + offset - batch->bytes), (uint32_t)size};
        if (size > page_size - LEAF_OVERHEAD) {
            page = copy; /* slower to read, but stays valid across fetch_page */
            CopyStatus status = copy_overflow(btree, batch, copy + page_size, &record);
            if (status != COPY_DONE) {
                return status;
            }
        } else if (offset + size > page_size) {
            return COPY_ABORTED;
        }
        batch->records[batch->count++] = record;
        btree->has_rowid = true;
        btree->last_rowid = rowid;
    }
    return COPY_DONE;
}

WalkStatus btree_read(Btree *btree, RecordBatch *batch) {
    size_t page_size = btree->stored->page_size;
    batch->used = batch->count = 0;
    do {
        const uint8_t *page = fetch_page(btree, btree->page_number);
        if (!page || get_cell_count(page) == 0 ||
            get_cell_count(page) > (page_size - LEAF_POINTERS) / MIN_CELL_BYTES) {
            return WALK_ABORTED;
        }
        if (*page == INTERIOR_PAGE && btree->depth < MAX_LEVEL_COUNT) {
            Ancestor *parent = &btree->ancestors[btree->depth++];
            memcpy(parent->page, page, page_size);
            parent->next_child = 0;
            continue;
        }
        CopyStatus copy = *page == LEAF_PAGE ? copy_leaf(btree, page, batch) : COPY_ABORTED;
        if (copy != COPY_DONE) {
            return copy == COPY_BUFFER_FULL && batch->count > 0 ? WALK_CONTINUES : WALK_ABORTED;
        }
    } while (advance(btree));
    return WALK_ENDED;
}
