#include "learn/linear/least_squares/spectrum.h"

#include <float.h>
#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"

constexpr int QR_BLOCK = 16;

bool spectrum_init(Spectrum *spectrum, const Dataset *data, size_t largest_rank, Arena *arena) {
    size_t columns = data->terms.count + 1, work_size = lapack_work_size(columns);
    size_t block_rows = size_min(MOMENTS_TILE_ROWS, data->rows.count);
    *spectrum =
        (Spectrum){.sigma = NEW(arena, double, largest_rank),
                   .coordinates = NEW(arena, double, largest_rank),
                   .off_diagonal = NEW(arena, double, largest_rank),
                   .left_tau = NEW(arena, double, largest_rank),
                   .right_tau = NEW(arena, double, largest_rank),
                   .block = arena_allocate_bulk(arena, block_rows * columns * sizeof(double)),
                   .reflectors = NEW(arena, double, (QR_BLOCK * columns)),
                   .work = arena_allocate_bulk(arena, work_size * sizeof(double)),
                   .work_size = work_size};
    return !arena->failed;
}

double spectrum_bytes(const Dataset *data) {
    size_t columns = data->terms.count + 1;
    return sizeof(double) *
           (double)((MOMENTS_TILE_ROWS + QR_BLOCK) * columns + lapack_work_size(columns));
}

/* The singular value that rounding error could produce. A column's values are uncertain in their
 * 15th digit, the last that text preserves, however small its variance is. */
static double estimate_noise(const Spectrum *spectrum, const Standardizer *standardizer,
                             size_t direction) {
    const double max_relative_noise = 1e-7;
    double squares = 0;
    for (size_t column = 0; column < standardizer->count; column++) {
        size_t term = standardizer->term_of[column];
        double sd = standardizer->sd[term],
               size = term < standardizer->terms->numbers ? fabs(standardizer->centre[term]) : 0;
        double noise = DBL_EPSILON * (32 * size + (32 + (double)standardizer->count) * sd);
        noise = fmin(noise, max_relative_noise * sd) * standardizer->inverse_scale[column] *
                spectrum->directions[column * spectrum->leading + direction];
        squares += noise * noise;
    }
    return sqrt(squares);
}

static void drop_noise(Spectrum *spectrum, const Standardizer *standardizer, size_t found) {
    spectrum->rank = 0;
    for (size_t direction = 0; direction < found; direction++) {
        if (spectrum->sigma[direction] <= estimate_noise(spectrum, standardizer, direction)) {
            continue;
        }
        size_t index = spectrum->rank++;
        spectrum->sigma[index] = spectrum->sigma[direction];
        spectrum->coordinates[index] = spectrum->coordinates[direction];
        for (size_t column = 0; column < standardizer->count && index < direction; column++) {
            double *values = spectrum->directions + column * spectrum->leading;
            values[index] = values[direction];
        }
    }
}

bool spectrum_from_design(Spectrum *spectrum, const Standardizer *standardizer, double *design,
                          size_t rows, size_t leading) {
    Job *job = standardizer->job;
    size_t found = size_min(rows, standardizer->count);
    Svd svd = {(int)rows,
               (int)standardizer->count,
               (int)leading,
               (int)spectrum->work_size,
               design,
               design + standardizer->count * leading,
               .sigma = spectrum->sigma,
               spectrum->off_diagonal,
               spectrum->left_tau,
               spectrum->right_tau,
               spectrum->work};
    svd_bidiagonalize(&svd);
    if (!job_continues(job) || !svd_form_basis(&svd) || !job_continues(job) ||
        !svd_diagonalize(&svd)) {
        return false;
    }
    memcpy(spectrum->coordinates, svd.y, found * sizeof(double));
    spectrum->directions = design;
    spectrum->leading = leading;
    drop_noise(spectrum, standardizer, found);
    return true;
}

bool spectrum_from_rows(Spectrum *spectrum, const Standardizer *standardizer, TrainingRows rows,
                        Tile *tile, double *triangle) {
    size_t columns = standardizer->count + 1;
    size_t block = size_min(QR_BLOCK, columns);
    memset(triangle, 0, columns * columns * sizeof(double));
    while (training_next(standardizer, &rows, tile)) {
        standardizer_design(standardizer, tile, spectrum->block, tile->count);
        qr_append_rows(tile->count, columns, block, triangle, spectrum->block, spectrum->reflectors,
                       spectrum->work);
    }
    return job_continues(standardizer->job) &&
           spectrum_from_design(spectrum, standardizer, triangle, standardizer->count, columns);
}

static size_t count_eigen_doubles(size_t count) {
    return 1 + 6 * count + 2 * count * count + lapack_work_size(count);
}

static size_t count_eigen_integers(size_t count) {
    return 3 + 5 * count;
}

size_t spectrum_estimate_gram_work(size_t count) {
    return count_eigen_doubles(count) + count_eigen_integers(count);
}

bool spectrum_from_gram(Spectrum *spectrum, size_t count, double *gram,
                        const double *target_products, double *work) {
    if (!symmetric_find_eigenvectors(count, gram, spectrum->sigma, work, count_eigen_doubles(count),
                                     count_eigen_integers(count))) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        spectrum->sigma[i] = sqrt(fmax(0, spectrum->sigma[i]));
        spectrum->coordinates[i] =
            vector_dot(count, gram + i * count, target_products) / spectrum->sigma[i];
    }
    for (size_t i = 1; i < count; i++) {
        vector_swap(i, gram + i * count, 1, gram + i, count); /* transposes V */
    }
    spectrum->directions = gram;
    spectrum->leading = spectrum->rank = count;
    return true;
}
