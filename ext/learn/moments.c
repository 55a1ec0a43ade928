#include "learn/moments.h"

#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"

static size_t moments_size(const Terms *terms) {
    return terms->width + terms->indicators + terms->missing_indicator_count;
}

double moments_bytes(const Terms *terms) {
    double size = (double)moments_size(terms);
    return sizeof(double) * size * (size + 2);
}

bool moments_init(Moments *moments, const Terms *terms, Arena *arena) {
    size_t size = moments_size(terms);
    *moments = (Moments){.terms = terms,
                         .size = size,
                         .centre = NEW(arena, double, terms->width),
                         .products = arena_allocate_bulk(arena, size * size * sizeof(double)),
                         .counts = NEW(arena, size_t, size - terms->width)};
    return !arena->failed;
}

bool moments_work_init(MomentsWork *work, const Terms *terms, Arena *arena) {
    *work = (MomentsWork){.step = NEW(arena, double, terms->width),
                          .sums = NEW(arena, double, terms->width),
                          .moved_row = NEW(arena, double, moments_size(terms))};
    return !arena->failed;
}

/* The row of a dense column's missing indicator, or 0 if none. */
static size_t get_missing_indicator_row(const Terms *terms, size_t column) {
    return terms->missing_indicator_of[column] == NO_TERM
               ? 0
               : terms->width + terms->missing_indicator_of[column];
}

void moments_clear(Moments *moments) {
    const Terms *terms = moments->terms;
    moments->rows = 0;
    for (size_t column = 0; column < terms->width; column++) {
        moments->centre[column] = column == get_constant_index(terms) ? 0 : NAN;
    }
    for (size_t row = 0; row < moments->size; row++) {
        memset(moments->products + row * moments->size, 0, (row + 1) * sizeof(double));
    }
    memset(moments->counts, 0, (moments->size - terms->width) * sizeof(size_t));
}

void moments_copy(Moments *moments, const Moments *original) {
    size_t width = moments->terms->width, size = moments->size;
    moments->rows = original->rows;
    memcpy(moments->centre, original->centre, width * sizeof(double));
    for (size_t row = 0; row < size; row++) {
        memcpy(moments->products + row * size, original->products + row * size,
               (row + 1) * sizeof(double));
    }
    memcpy(moments->counts, original->counts, (size - width) * sizeof(size_t));
}

/* Adds the products that involve any indicator, then scales each dense row by the square root of
 * its weight, for the dense products. */
VECTORIZED static void add_sparse_products(Moments *moments, Tile *tile) {
    size_t width = tile->data->terms.width;
    for (size_t i = 0; i < tile->count; i++) {
        double *dense = tile->dense + i * width, weight = tile->weight[i];
        const uint32_t *first = tile->sparse + tile->sparse_start[i];
        const uint32_t *end = tile->sparse + tile->sparse_start[i + 1];
        for (const uint32_t *entry = first; entry < end; entry++) {
            double *restrict products = moments->products + (width + *entry) * moments->size;
            for (size_t column = 0; column < width; column++) {
                products[column] += weight * dense[column];
            }
            for (const uint32_t *other = first; other <= entry; other++) {
                products[width + *other] += weight;
            }
            moments->counts[*entry]++;
        }
        if (weight != 1) {
            double root = sqrt(weight);
            for (size_t column = 0; column < width; column++) {
                dense[column] *= root;
            }
        }
    }
}

void moments_add_tile(Moments *moments, Tile *tile) {
    size_t width = moments->terms->width;
    moments->rows += tile->count;
    add_sparse_products(moments, tile);
    symmetric_add_gram(UPPER_TRIANGLE, UNTRANSPOSED, width, tile->count, 1, tile->dense, width, 1,
                       moments->products, moments->size);
}

void moments_add_rows(Moments *moments, RowList rows, Tile *tile, Job *job) {
    while (rows.count > 0 && job_continues(job)) {
        tile_choose_centre(tile, rows, moments->centre);
        (void)tile_next(tile, &rows, moments->centre);
        moments_add_tile(moments, tile);
    }
}

void moments_begin_move(const Moments *moments, MomentsWork *work) {
    for (size_t column = 0; column < moments->terms->width; column++) {
        work->sums[column] = moments_get_sum(moments, column);
    }
}

/* Adding d to the nonmissing values of column u gives u + d (1 - g), for missing indicator g.
 * Computes `factor` times the products of one unmoved column with the moved dense columns up to
 * `count`, from its products with the unmoved ones. */
static inline void add_moved_products(const Moments *moments, size_t column, double factor,
                                      const double *products, size_t count, MomentsWork *work) {
    const Terms *terms = moments->terms;
    double *restrict moved = work->moved_row;
    double sum = moments_get_sum(moments, column);
    for (size_t other = 0; other < count; other++) {
        moved[other] += factor * (products[other] + work->step[other] * sum);
    }
    for (size_t i = 0;
         i < terms->missing_indicator_count && terms->missing_indicator_terms[i] < count; i++) {
        size_t other = terms->missing_indicator_terms[i];
        moved[other] -=
            factor * work->step[other] *
            moments_get_product(moments, column, get_missing_indicator_row(terms, other));
    }
}

VECTORIZED static void move_row(const Moments *moments, size_t row, MomentsWork *work) {
    size_t width = moments->terms->width, dense = size_min(row + 1, width);
    const double *products = moments->products + row * moments->size;
    memset(work->moved_row, 0, dense * sizeof(double));
    memcpy(work->moved_row + dense, products + dense, (row + 1 - dense) * sizeof(double));
    add_moved_products(moments, row, 1, products, dense, work);
    if (row >= width) {
        return;
    }
    double step = work->step[row];
    size_t indicator = get_missing_indicator_row(moments->terms, row);
    add_moved_products(moments, get_constant_index(moments->terms), step, work->sums, dense, work);
    if (indicator) {
        add_moved_products(moments, indicator, -step, moments->products + indicator * moments->size,
                           dense, work);
    }
}

const double *moments_get_moved_row(const Moments *moments, size_t row, MomentsWork *work) {
    move_row(moments, row, work);
    return work->moved_row;
}

static double compute_merged_centre(const Moments *const *parts, size_t count, size_t column,
                                    size_t indicator) {
    double first = NAN, sum = 0, total_weight = 0;
    for (size_t i = 0; i < count; i++) {
        const Moments *part = parts[i];
        if (isnan(part->centre[column])) {
            continue;
        }
        double weight = moments_get_sum(part, get_constant_index(part->terms)) -
                        (indicator ? moments_get_sum(part, indicator) : 0);
        first = isnan(first) ? part->centre[column] : first;
        sum += weight * (part->centre[column] - first) + moments_get_sum(part, column);
        total_weight += weight;
    }
    return total_weight > 0 ? first + sum / total_weight : first;
}

VECTORIZED static void add_part(Moments *merged, const Moments *part, MomentsWork *work) {
    size_t width = merged->terms->width;
    for (size_t column = 0; column < width; column++) {
        work->step[column] =
            isnan(part->centre[column]) ? 0 : part->centre[column] - merged->centre[column];
    }
    moments_begin_move(part, work);
    for (size_t row = 0; row < merged->size; row++) {
        const double *moved = moments_get_moved_row(part, row, work);
        double *restrict products = merged->products + row * merged->size;
        for (size_t column = 0; column <= row; column++) {
            products[column] += moved[column];
        }
    }
    for (size_t i = 0; i < merged->size - width; i++) {
        merged->counts[i] += part->counts[i];
    }
    merged->rows += part->rows;
}

void moments_merge(Moments *merged, const Moments *const *parts, size_t count, MomentsWork *work,
                   Job *job) {
    const Terms *terms = merged->terms;
    moments_clear(merged);
    for (size_t column = 0; column < terms->width; column++) {
        if (column != get_constant_index(terms)) {
            merged->centre[column] = compute_merged_centre(
                parts, count, column, get_missing_indicator_row(terms, column));
        }
    }
    for (size_t i = 0; i < count && job_continues(job); i++) {
        add_part(merged, parts[i], work);
    }
}
