/* A learner's input: the rows in use of a table whose roles are set, and its fitted Transformer. */
#pragma once

#include "data/classes.h"
#include "data/roles.h"
#include "features/transformer.h"
#include "util/running_variance.h"

/* Dense columns that are also consecutive in a stored row. */
typedef struct {
    size_t index, slot, count;
} DenseRun;

typedef struct FoldSums FoldSums; /* see learn/fold_sums.h */

typedef struct {
    Table *table;
    RowList rows;
    Transformer transformer;
    size_t derived_count; /* of the features whose kind has `derive` */
    Terms terms;
    const Column **dense; /* by index; the constant's is NULL */
    size_t *dense_slots; /* by index: the slot of its value, which may be derived from the column */
    DenseRun *runs;
    size_t run_count;
    size_t *coded; /* the dense columns that are not all plain numbers, ascending */
    size_t coded_count;
    const Feature **categories;
    size_t category_count;
    const Feature **encoders; /* `categories`, with only the first word of each column */
    size_t encoder_count;
    size_t max_indicators, mean_indicators; /* level indicators per row; the mean is an estimate */
    bool has_words;
    Classes classes;
    /* Set by a DataSource that has aggregated its rows; otherwise NULL and zero. */
    const FoldSums *sums;
    RunningVariance aggregated_target;
} Dataset;

/* Whether individual rows can be read. If not, `rows` has only a count, and `sums` is set. */
static inline bool dataset_has_rows(const Dataset *data) {
    return data->rows.rows != nullptr;
}

/* Sets *rows to the stored rows that the policy `missing` keeps. Fails if fewer than 2 remain. */
bool dataset_choose_rows(const Table *table, MissingPolicy missing, RowList *rows);

/* Fails if no column is a feature. Allocates in the table's arena. */
bool dataset_build(Dataset *data, Table *table, RowList rows, Classes classes);

/* The target's weighted mean and sum of squares, and its 1/n SD. Both depend only on the rows, bit
 * for bit. */
RunningVariance dataset_compute_target_variance(const Dataset *data);
double dataset_compute_target_sd(const Dataset *data);
