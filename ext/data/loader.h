/* Fills a table's rows from a source.
 *
 * For each row, take its cells from loader_next_row; store the numbers that SQLite holds directly,
 * and pass the rest to loader_add; and call table_append_row. End with loader_finish.
 *
 * SQLite occupies one core, so in a large table the columns that are slow to parse (words, dates
 * and formatted numbers) are queued and parsed on a second thread. Each column's cells are still
 * parsed in order, so the result is the same. */
#pragma once

#include <string.h>

#include "data/fill.h"
#include "util/buffer.h"
#include "util/number.h"

/* An unparsed cell: NUL-terminated `text`, or else the arguments of column_add_other. */
typedef struct {
    const char *text;
    size_t length;
    CellKind kind;
    double number;
} RawCell;

/* Whether a number from SQLite can be stored unchanged. False for NaN. */
static inline bool is_ordinary_number(double number) {
    return fabs(number) <= (double)MAX_EXACT_INTEGER;
}

/* An infinity is passed as its SQL text, Inf or -Inf. */
static inline RawCell raw_real(double real) {
    const char *text = real > 0 ? "Inf" : "-Inf";
    return isinf(real) ? (RawCell){.text = text, .length = strlen(text)}
                       : (RawCell){.kind = CELL_NUMBER, .number = real};
}

/* Return false, and count the dropped row, if its target is missing or its weight is 0. */
bool loader_admits_target(Table *table, const RawCell *target);
bool loader_admits_weight(Table *table, const RawCell *weight);

typedef struct {
    Table *table;
    Buffer queued, in_progress;
    Background reader;
    Error reader_error;
} Loader;

/* Assigns each stored column a dictionary and a slot: the target's first, then the weights'. The
 * table's arena owns the loader. NULL on failure. */
Loader *loader_new(Table *table);

/* The error slot of a column's arena. */
static inline Error *loader_get_error(Loader *loader, const Column *column) {
    return column->is_queued ? &loader->reader_error : loader->table->arena->error;
}

bool loader_reserve(Loader *loader);

/* NULL on failure. */
static inline Cell *loader_next_row(Loader *loader) {
    Store *store = &loader->table->store;
    return store->count < store->next_stop || loader_reserve(loader)
               ? store_position(store, store->count)
               : nullptr;
}

bool loader_queue(Loader *loader, Column *column, const RawCell *raw, Cell *cell);

static inline bool column_add(Column *column, size_t row, const RawCell *raw, Cell *cell) {
    return raw->text ? column_add_text(column, row, raw->text, raw->length, cell)
                     : column_add_other(column, row, raw->kind, raw->number, cell);
}

static inline bool loader_add(Loader *loader, Column *column, const RawCell *raw, Cell *cell) {
    return column->is_queued ? loader_queue(loader, column, raw, cell)
                             : column_add(column, loader->table->store.count, raw, cell);
}

bool loader_finish(Loader *loader);
