/* One repeat's assignment of rows to folds. */
#pragma once

#include "data/store.h"

/* Indexes in a FoldAssignment's row order. The fold is tested on [test_begin, test_end) and trained
 * on [0, train_end) and [train_resume, all). All four are nondecreasing by fold, so consecutive
 * folds share most of their training rows. */
typedef struct {
    size_t train_end, test_begin, test_end, train_resume;
} Fold;

typedef struct {
    RowList order;
    const Fold *folds; /* fold_count of them, then one that trains on every row and tests none */
    size_t fold_count;
    bool is_in_time_order;
    bool is_hat; /* the one fold is fitted on every row, and tests each by the hat matrix */
} FoldAssignment;

/* The index of the fold that trains on every row. */
static inline size_t refit_fold(const FoldAssignment *assignment) {
    return assignment->fold_count;
}

static inline RowList test_rows(const FoldAssignment *assignment, size_t fold) {
    return row_range(assignment->order, assignment->folds[fold].test_begin,
                     assignment->folds[fold].test_end);
}

/* Whether `fold` trains on some of a set of rows, given their first and last index in the order. */
static inline bool assignment_trains_on_range(const FoldAssignment *assignment, size_t fold,
                                              size_t first, size_t last) {
    return first < assignment->folds[fold].train_end ||
           last >= assignment->folds[fold].train_resume;
}

constexpr int TRAINING_PARTS = 2;

typedef struct {
    RowList parts[TRAINING_PARTS];
    size_t count; /* of rows in both */
} TrainingRows;

TrainingRows training_rows(const FoldAssignment *assignment, size_t fold);

/* Sets *list to the training rows of `fold`, in stored order. */
bool assignment_training_list(const FoldAssignment *assignment, size_t fold, Job *job, Arena *arena,
                              RowList *list);

/* Sets fold_of_row[row] to the number, from 1, of the fold that tests it, or to 0. False if
 * cancelled. */
bool assignment_label_rows(const FoldAssignment *assignment, Job *job, uint32_t *fold_of_row);
