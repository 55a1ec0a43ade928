#include "sqlite/result_rows.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Numeric text hashes as its number, since SQLite may convert it to compare. A non-integer is
 * rounded to float, which hides any last-digit difference in that conversion. */
static size_t hash_key(Datum key) {
    double number = key.type == SQLITE_INTEGER ? (double)key.integer : 0;
    if (key.type == SQLITE_FLOAT) {
        number = key.real;
    } else if ((key.type == SQLITE_TEXT || key.type == SQLITE_BLOB) && key.bytes) {
        Value value = {.kind = VALUE_BLOB};
        if (key.type == SQLITE_TEXT) {
            value = value_from_text(key.bytes, (size_t)key.length);
        }
        if (!value_is_number(&value)) {
            return XXH3_64bits(key.bytes, (size_t)key.length);
        }
        number = value.number;
    }
    number = (number == floor(number) ? number : (float)number) + 0.0;
    return XXH3_64bits(&number, sizeof number);
}

void result_rows_append(ResultRows *rows, Datum *cells, size_t count) {
    for (Datum *cell = cells; cell < cells + count; cell++) {
        if (rows->next_column == 0 && !rows->arena.failed) {
            rows->cells = arena_grow(&rows->arena, rows->cells, rows->count, &rows->capacity,
                                     rows->width * sizeof(Datum));
        }
        if (datum_copy(cell, &rows->arena) && !rows->arena.failed) {
            rows->cells[rows->count * rows->width + rows->next_column] = *cell;
        }
        if (++rows->next_column == rows->width) {
            rows->next_column = 0;
            rows->count++;
        }
    }
}

/* There are count + 1 buckets. */
void result_rows_index(ResultRows *rows, size_t key_column, Job *job) {
    rows->first_in_bucket = NEW(&rows->arena, size_t, rows->count + 1);
    rows->next_in_bucket = NEW(&rows->arena, size_t, rows->count);
    if (rows->arena.failed) {
        return;
    }
    for (size_t bucket = 0; bucket <= rows->count && job_continues_at(job, bucket); bucket++) {
        rows->first_in_bucket[bucket] = rows->count;
    }
    for (size_t done = 0; done < rows->count && job_continues_at(job, done); done++) {
        size_t row = rows->count - 1 - done;
        size_t bucket = hash_key(rows->cells[row * rows->width + key_column]) % (rows->count + 1);
        rows->next_in_bucket[row] = rows->first_in_bucket[bucket];
        rows->first_in_bucket[bucket] = row;
    }
}

size_t result_rows_find(const ResultRows *rows, Datum key) {
    return rows->first_in_bucket[hash_key(key) % (rows->count + 1)];
}
