#include "split/stored_order.h"

#include <string.h>

RowList list_in_stored_order(TrainingRows training, uint64_t *bitmap, size_t word_count, Row *rows,
                             Job *job) {
    size_t count = 0;
    memset(bitmap, 0, word_count * sizeof *bitmap);
    for (const RowList *part = training.parts; part < training.parts + TRAINING_PARTS; part++) {
        for (size_t i = 0; i < part->count && job_continues_at(job, i); i++) {
            bitmap[part->rows[i] / 64] |= (uint64_t)1 << (part->rows[i] % 64);
        }
    }
    for (size_t word = 0; word < word_count && job_continues_at(job, word); word++) {
        for (uint64_t bits = bitmap[word]; bits; bits &= bits - 1) {
            rows[count++] = (Row)(64 * word + (size_t)__builtin_ctzll(bits));
        }
    }
    return (RowList){rows, count};
}
