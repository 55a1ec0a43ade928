/* The layout of a row that has been transformed into terms. It holds no rows, so it also describes
 * moments that another engine aggregated.
 *
 * Terms are numbered with the numbers and dates first, then the indicators of levels. A row has a
 * dense part, [numbers..., 1, target], and a sparse part: the indexes of its level indicators, then
 * that of a missing indicator for each missing number. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr uint32_t NO_TERM = UINT32_MAX;

typedef struct {
    size_t numbers, indicators;
    size_t count;                      /* numbers + indicators */
    size_t width;                      /* of the dense part: numbers + 2 */
    size_t missing_indicator_count;    /* numeric terms that have a missing value */
    uint32_t *missing_indicator_of;    /* by dense column: its missing indicator's sparse index, or
                                          NO_TERM */
    uint32_t *missing_indicator_terms; /* the term of each missing indicator, ascending */
} Terms;

static inline size_t get_constant_index(const Terms *terms) {
    return terms->numbers;
}

static inline size_t target_index(const Terms *terms) {
    return terms->numbers + 1;
}
