#include "learn/linear/duplicate_columns.h"

#include <stdlib.h>

#include "util/numeric.h"

/* In SDs: far above rounding error, and far below any difference that affects a fit. */
constexpr double TOLERANCE = 1e-10;

bool duplicates_init(DuplicateColumns *duplicates, const Standardizer *standardizer, Arena *arena) {
    size_t terms = standardizer->terms->count;
    *duplicates = (DuplicateColumns){.standardizer = standardizer,
                                     .columns = NEW(arena, DuplicateColumn, terms),
                                     .probe = NEW(arena, double, terms),
                                     .product = NEW(arena, double, terms)};
    return !arena->failed;
}

/* The sines and cosines of integers serve as pseudorandom numbers. */
static void compute_fingerprints(DuplicateColumns *duplicates, size_t probe, GramProduct *multiply,
                                 void *context) {
    const Standardizer *standardizer = duplicates->standardizer;
    for (size_t column = 0; column < standardizer->count; column++) {
        double angle = (double)column + 1;
        duplicates->probe[column] =
            (probe ? cos(angle) : sin(angle)) / standardizer_get_column_sd(standardizer, column);
    }
    multiply(context, duplicates->probe, duplicates->product);
    for (size_t column = 0; column < standardizer->count; column++) {
        duplicates->columns[column].prints[probe] =
            duplicates->product[column] / standardizer_get_column_sd(standardizer, column);
    }
}

static double get_sort_key(const DuplicateColumn *column) {
    return isnan(column->prints[0]) ? INFINITY : fabs(column->prints[0]);
}

static int compare_fingerprints(const void *a, const void *b) {
    return COMPARE(get_sort_key(a), get_sort_key(b));
}

/* Columns of different SDs are not duplicates, as the penalty prefers the larger. */
static void match_columns(const Standardizer *standardizer, DuplicateColumn *duplicate,
                          const DuplicateColumn *other) {
    double sign = copysign(1, duplicate->prints[0] * other->prints[0] +
                                  duplicate->prints[1] * other->prints[1]);
    double ratio = standardizer_get_column_sd(standardizer, duplicate->column) /
                   standardizer_get_column_sd(standardizer, other->column);
    if (standardizer->term_of[other->column] < duplicate->first && fabs(ratio - 1) <= TOLERANCE &&
        fabs(duplicate->prints[0] - sign * other->prints[0]) <= TOLERANCE &&
        fabs(duplicate->prints[1] - sign * other->prints[1]) <= TOLERANCE) {
        duplicate->first = standardizer->term_of[other->column];
        duplicate->sign = sign;
    }
}

void duplicates_find(DuplicateColumns *duplicates, GramProduct *multiply, void *context) {
    const Standardizer *standardizer = duplicates->standardizer;
    DuplicateColumn *columns = duplicates->columns, *end = columns + standardizer->count;
    for (uint32_t column = 0; column < standardizer->count; column++) {
        columns[column] =
            (DuplicateColumn){.column = column, .first = standardizer->term_of[column]};
    }
    for (size_t probe = 0; probe < DUPLICATE_PROBES; probe++) {
        compute_fingerprints(duplicates, probe, multiply, context);
    }
    qsort(columns, standardizer->count, sizeof *columns, compare_fingerprints);
    duplicates->count = 0;
    for (DuplicateColumn *a = columns; a < end; a++) {
        for (DuplicateColumn *b = a + 1; b < end && get_sort_key(b) - get_sort_key(a) <= TOLERANCE;
             b++) {
            match_columns(standardizer, a, b);
            match_columns(standardizer, b, a);
        }
        if (a->first != standardizer->term_of[a->column]) {
            columns[duplicates->count++] = *a;
        }
    }
}

void duplicates_merge(const DuplicateColumns *duplicates, LinearFit *linear, size_t point) {
    const Standardizer *standardizer = duplicates->standardizer;
    double *coefficients = linear->coefficients + point;
    size_t stride = linear->fit.stride;
    for (const DuplicateColumn *duplicate = duplicates->columns;
         duplicate < duplicates->columns + duplicates->count; duplicate++) {
        size_t term = standardizer->term_of[duplicate->column];
        double *coefficient = &coefficients[linear_get_row(standardizer->terms, term) * stride];
        double moved = *coefficient * duplicate->sign * standardizer->sd[term] /
                       standardizer->sd[duplicate->first];
        coefficients[linear_get_row(standardizer->terms, duplicate->first) * stride] += moved;
        coefficients[get_constant_index(standardizer->terms) * stride] +=
            *coefficient * standardizer->mean[term] - moved * standardizer->mean[duplicate->first];
        *coefficient = 0;
    }
}
