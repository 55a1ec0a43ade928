/* Duplicate columns are terms that are equal or opposite on a training set, once they are centred
 * and scaled: for example, the levels "no garage" of two columns. The lasso can divide a
 * coefficient among duplicates arbitrarily, and rounding would decide how, although the held-out
 * rows may distinguish them. So the first gets all of it, as in plain coordinate descent.
 *
 * With G the Gram matrix, duplicates have equal or opposite entries in G v for every v, and other
 * terms have them for almost no v. So two products and a sort find them all. */
#pragma once

#include "learn/standardizer.h"

constexpr int DUPLICATE_PROBES = 2;

typedef struct {
    double prints[DUPLICATE_PROBES]; /* its entries of G v, per SD */
    uint32_t column;
    uint32_t first; /* the lowest term among it and its duplicates */
    double sign;    /* -1 if `first` is its negation */
} DuplicateColumn;

typedef struct {
    const Standardizer *standardizer;
    DuplicateColumn *columns;
    size_t count; /* once they are found, `columns` has just those with an earlier duplicate */
    double *probe, *product; /* by column */
} DuplicateColumns;

/* product = Z'WZ v, by the standardizer's columns. */
typedef void GramProduct(void *context, const double *v, double *product);

bool duplicates_init(DuplicateColumns *duplicates, const Standardizer *standardizer, Arena *arena);

/* For the standardizer's current training set. */
void duplicates_find(DuplicateColumns *duplicates, GramProduct *multiply, void *context);

/* Moves one point's coefficients to the first of their duplicates. No training row's output
 * changes. */
void duplicates_merge(const DuplicateColumns *duplicates, LinearFit *linear, size_t point);
