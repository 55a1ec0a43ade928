#include "learn/standardizer.h"

#include <stdlib.h>
#include <string.h>

#include "util/numeric.h"
#include "util/platform.h"

bool standardizer_init(Standardizer *standardizer, const Problem *problem, Arena *arena) {
    const Terms *terms = &problem->data->terms;
    size_t sparse = terms->indicators + terms->missing_indicator_count;
    *standardizer = (Standardizer){.data = problem->data,
                                   .terms = terms,
                                   .standardize = problem->standardize,
                                   .job = problem->job,
                                   .centre = NEW(arena, double, terms->width),
                                   .mean = NEW(arena, double, terms->count),
                                   .sd = NEW(arena, double, terms->count),
                                   .term_of = NEW(arena, uint32_t, terms->count),
                                   .column_of = NEW(arena, uint32_t, terms->count),
                                   .inverse_scale = NEW(arena, double, terms->count),
                                   .sums = NEW(arena, double, terms->width + sparse),
                                   .squares = NEW(arena, double, terms->width),
                                   .crosses = NEW(arena, double, terms->width + sparse),
                                   .shift = NEW(arena, double, terms->width),
                                   .counts = NEW(arena, size_t, sparse)};
    return !arena->failed;
}

/* Moves one dense column's centre to the mean of its values. */
static void finalize_dense(Standardizer *standardizer, size_t index, double *mean, double *sd) {
    const Terms *terms = standardizer->terms;
    uint32_t indicator = terms->missing_indicator_of[index];
    double present = standardizer->weight -
                     (indicator == NO_TERM ? 0 : standardizer->sums[terms->width + indicator]);
    bool has_values = !isnan(standardizer->centre[index]) && present > 0;
    double old_centre = has_values ? standardizer->centre[index] : 0;
    double shift = has_values ? standardizer->sums[index] / present : 0;
    standardizer->shift[index] = shift;
    standardizer->centre[index] = old_centre + shift;
    *mean = (old_centre - standardizer->centre[index]) + shift;
    *sd = sqrt(fmax(0, standardizer->squares[index] - shift * standardizer->sums[index]) /
               standardizer->weight);
}

static int compare_by_size(const void *a, const void *b, void *context) {
    const double *sd = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return sd[first] != sd[second] ? COMPARE(sd[second], sd[first]) : COMPARE(first, second);
}

static void choose_columns(Standardizer *standardizer) {
    standardizer->count = 0;
    for (uint32_t term = 0; term < standardizer->terms->count; term++) {
        standardizer->column_of[term] = NO_TERM;
        if (standardizer->sd[term] > 0) {
            standardizer->term_of[standardizer->count++] = term;
        }
    }
    if (!standardizer->standardize) {
        sort_with_context(standardizer->term_of, standardizer->count, sizeof(uint32_t),
                          compare_by_size, standardizer->sd);
    }
    for (uint32_t column = 0; column < standardizer->count; column++) {
        standardizer->column_of[standardizer->term_of[column]] = column;
        standardizer->inverse_scale[column] =
            1 / standardizer_get_scale(standardizer, standardizer->term_of[column]);
    }
}

/* A category of two levels has one term. That also holds where only two occur in training, since a
 * second, opposite term would halve their L2 penalty. */
static void drop_reference_level(Standardizer *standardizer, const Feature *category) {
    TermRange range = get_level_terms(category);
    size_t seen_count = 0, first_seen = range.end;
    for (size_t term = range.first; term < range.end; term++) {
        if (standardizer->counts[term - standardizer->terms->numbers] > 0) {
            seen_count++;
            first_seen = size_min(first_seen, term);
        }
    }
    if (seen_count == 2) {
        standardizer->sd[first_seen] = 0;
    }
}

/* Within one period a calendar part is confounded with the date's trend, and extrapolates badly. So
 * it is unused if the training dates vary less than uniform ones over 1.5 periods do, as in the
 * early folds of a time split. */
static void drop_confounded_cycles(Standardizer *standardizer) {
    const Transformer *transformer = &standardizer->data->transformer;
    const Terms *terms = standardizer->terms;
    uint32_t date = NO_TERM;
    for (size_t i = 0; i < transformer->feature_count; i++) {
        const Feature *feature = &transformer->features[i];
        date = feature->shares_column ? date : feature->term;
        if (feature->period == 0 || date == NO_TERM) {
            continue;
        }
        uint32_t missing = terms->missing_indicator_of[date];
        double missing_weight = missing == NO_TERM ? 0 : standardizer->sums[terms->width + missing];
        double span =
            standardizer->sd[date] * sqrt(12 / (1 - missing_weight / standardizer->weight));
        TermRange range = feature->levels ? get_level_terms(feature)
                                          : (TermRange){feature->term, feature->term + 1};
        for (size_t term = range.first; span < 1.5 * feature->period && term < range.end; term++) {
            standardizer->sd[term] = 0;
        }
    }
}

/* Derives the other members from centre, sums, squares and counts. */
static void finalize_scales(Standardizer *standardizer, size_t rows) {
    const Terms *terms = standardizer->terms;
    standardizer->weight = standardizer->sums[get_constant_index(terms)];
    for (size_t term = 0; term < terms->numbers; term++) {
        finalize_dense(standardizer, term, &standardizer->mean[term], &standardizer->sd[term]);
    }
    finalize_dense(standardizer, target_index(terms), &standardizer->target_mean,
                   &standardizer->target_sd);
    for (size_t i = 0; i < terms->indicators; i++) {
        double fraction = standardizer->counts[i] == rows
                              ? 1
                              : standardizer->sums[terms->width + i] / standardizer->weight;
        standardizer->mean[terms->numbers + i] = fraction;
        standardizer->sd[terms->numbers + i] = sqrt(fmax(0, fraction * (1 - fraction)));
    }
    for (size_t i = 0; i < standardizer->data->category_count; i++) {
        drop_reference_level(standardizer, standardizer->data->categories[i]);
    }
    drop_confounded_cycles(standardizer);
    choose_columns(standardizer);
}

void standardizer_from_moments(Standardizer *standardizer, const Moments *moments) {
    size_t width = moments->terms->width;
    memcpy(standardizer->centre, moments->centre, width * sizeof(double));
    memcpy(standardizer->counts, moments->counts, (moments->size - width) * sizeof(size_t));
    for (size_t column = 0; column < moments->size; column++) {
        standardizer->sums[column] = moments_get_sum(moments, column);
        standardizer->crosses[column] =
            moments_get_product(moments, column, target_index(moments->terms));
    }
    for (size_t column = 0; column < width; column++) {
        standardizer->squares[column] = moments_get_product(moments, column, column);
    }
    finalize_scales(standardizer, moments->rows);
}

VECTORIZED static void add_tile(Standardizer *standardizer, const Tile *tile) {
    size_t width = tile->data->terms.width;
    double *restrict sums = standardizer->sums, *restrict squares = standardizer->squares,
                     *restrict crosses = standardizer->crosses;
    for (size_t i = 0; i < tile->count; i++) {
        const double *dense = tile->dense + i * width;
        double weight = tile->weight[i], target = weight * dense[target_index(&tile->data->terms)];
        for (size_t column = 0; column < width; column++) {
            crosses[column] += target * dense[column];
            sums[column] += weight * dense[column];
            squares[column] += weight * dense[column] * dense[column];
        }
        for (size_t entry = tile->sparse_start[i]; entry < tile->sparse_start[i + 1]; entry++) {
            sums[width + tile->sparse[entry]] += weight;
            crosses[width + tile->sparse[entry]] += target;
            standardizer->counts[tile->sparse[entry]]++;
        }
    }
}

void standardizer_from_rows(Standardizer *standardizer, TrainingRows rows, Tile *tile) {
    const Terms *terms = standardizer->terms;
    size_t sparse = terms->indicators + terms->missing_indicator_count;
    memset(standardizer->sums, 0, (terms->width + sparse) * sizeof(double));
    memset(standardizer->crosses, 0, (terms->width + sparse) * sizeof(double));
    memset(standardizer->counts, 0, sparse * sizeof(size_t));
    for (size_t column = 0; column < terms->width; column++) {
        standardizer->centre[column] = NAN;
        standardizer->squares[column] = 0;
    }
    for (RowList *part = rows.parts; part < rows.parts + TRAINING_PARTS; part++) {
        while (part->count > 0 && job_continues(standardizer->job)) {
            tile_choose_centre(tile, *part, standardizer->centre);
            (void)tile_next(tile, part, standardizer->centre);
            add_tile(standardizer, tile);
        }
    }
    finalize_scales(standardizer, rows.count);
}

/* The sum of w (u - shift, or 0 if u is missing) (y - target_shift). */
double standardizer_target_product(const Standardizer *standardizer, size_t column) {
    const Terms *terms = standardizer->terms;
    size_t term = standardizer->term_of[column], index = get_term_moment_index(terms, term);
    double target_shift = standardizer->shift[target_index(terms)],
           product = standardizer->crosses[index] - target_shift * standardizer->sums[index];
    if (term < terms->numbers && terms->missing_indicator_of[term] != NO_TERM) {
        size_t indicator = terms->width + terms->missing_indicator_of[term];
        product += standardizer->shift[term] * (standardizer->crosses[indicator] -
                                                target_shift * standardizer->sums[indicator]);
    }
    return product * standardizer->inverse_scale[column] / standardizer->weight;
}

void standardizer_gram(const Standardizer *standardizer, const Moments *moments, MomentsWork *work,
                       double *gram, double *target_products) {
    const Terms *terms = moments->terms;
    for (size_t index = 0; index < terms->width; index++) {
        work->step[index] = -standardizer->shift[index];
    }
    moments_begin_move(moments, work);
    for (size_t column = 0;
         column < standardizer->count && job_continues_at(standardizer->job, column); column++) {
        size_t term = standardizer->term_of[column];
        double factor = standardizer->inverse_scale[column] / standardizer->weight;
        const double *moved =
            moments_get_moved_row(moments, get_term_moment_index(terms, term), work);
        target_products[column] = standardizer_target_product(standardizer, column);
        /* The numbers are centred by the move; the indicators are centred here. */
        for (size_t other_term = 0; other_term <= term; other_term++) {
            size_t other = standardizer->column_of[other_term];
            if (other == NO_TERM) {
                continue;
            }
            double product = moved[get_term_moment_index(terms, other_term)];
            if (other_term >= terms->numbers) {
                product -= standardizer->weight * standardizer->mean[term] *
                           standardizer->mean[other_term];
            }
            gram[size_min(column, other) * standardizer->count + size_max(column, other)] =
                product * factor * standardizer->inverse_scale[other];
        }
    }
}

void standardizer_design(const Standardizer *standardizer, const Tile *tile, double *design,
                         size_t column_stride) {
    const Terms *terms = standardizer->terms;
    double *target = design + standardizer->count * column_stride;
    for (size_t i = 0; i < tile->count; i++) {
        target[i] = sqrt(tile->weight[i] / standardizer->weight); /* scratch until the last loop */
    }
    for (size_t column = 0; column < standardizer->count; column++) {
        size_t term = standardizer->term_of[column];
        for (size_t i = 0; i < tile->count; i++) {
            double value = term < terms->numbers ? tile->dense[i * terms->width + term] : 0;
            design[column * column_stride + i] = target[i] * (value - standardizer->mean[term]) *
                                                 standardizer->inverse_scale[column];
        }
    }
    for (size_t i = 0; i < tile->count; i++) {
        for (const uint32_t *entry = tile_get_indicators(tile, i),
                            *end = tile_get_indicators_end(tile, i);
             entry < end; entry++) {
            size_t column = standardizer->column_of[terms->numbers + *entry];
            if (column != NO_TERM) {
                design[column * column_stride + i] +=
                    target[i] * standardizer->inverse_scale[column];
            }
        }
        target[i] *=
            tile->dense[i * terms->width + target_index(terms)] - standardizer->target_mean;
    }
}

void standardizer_gradient(const Standardizer *standardizer, const double *products, size_t stride,
                           double *gradient, size_t spacing) {
    double sum = products[get_constant_index(standardizer->terms) * stride];
    for (size_t column = 0; column < standardizer->count; column++) {
        size_t term = standardizer->term_of[column];
        double product = products[linear_get_row(standardizer->terms, term) * stride] -
                         standardizer->mean[term] * sum;
        gradient[column * spacing] =
            product * standardizer->inverse_scale[column] / standardizer->weight;
    }
}

VECTORIZED static void restore(const Standardizer *standardizer, const double *standardized,
                               size_t stride, double level, double *coefficients) {
    const Terms *terms = standardizer->terms;
    memset(coefficients, 0, (terms->count + 1) * stride * sizeof(double));
    double *restrict constant = coefficients + get_constant_index(terms) * stride;
    for (size_t point = 0; point < stride; point++) {
        constant[point] = level;
    }
    for (size_t column = 0; column < standardizer->count; column++) {
        size_t term = standardizer->term_of[column];
        double *restrict row = coefficients + linear_get_row(terms, term) * stride;
        double inverse_scale = standardizer->inverse_scale[column], mean = standardizer->mean[term];
        for (size_t point = 0; point < stride; point++) {
            row[point] = standardized[column * stride + point] * inverse_scale;
            constant[point] -= row[point] * mean;
        }
    }
}

void standardizer_restore(const Standardizer *standardizer, const double *standardized,
                          size_t stride, double level, double *coefficients) {
    restore(standardizer, standardized, stride, level, coefficients);
}

void standardizer_attach_to_fit(const Standardizer *standardizer, Fit *fit) {
    fit->centre = fit->means = standardizer->centre;
    fit->fractions = standardizer->mean;
    fit->sd = standardizer->sd;
    fit->target_mean = standardizer->target_mean;
}

const Fit *standardizer_finish_fit(const Standardizer *standardizer, LinearFit *linear,
                                   bool counts_nonzero) {
    standardizer_attach_to_fit(standardizer, &linear->fit);
    if (counts_nonzero) {
        linear_count_nonzero(linear);
    }
    linear_impute_unseen_levels(linear);
    return &linear->fit;
}
