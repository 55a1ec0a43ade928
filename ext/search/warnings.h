/* Warnings about a search's best point, derived from its metrics alone. */
#pragma once

#include "objective/family.h"
#include "util/json.h"
#include "util/notes.h"

typedef struct {
    double loss, standard_error, baseline_loss;
    const Family *family;
    bool has_classes;
    bool is_leak_ruled_out;    /* however good the fit is */
    bool wins_by_fold;         /* it beats the baseline fold by fold */
    bool is_tuned_on_test_set; /* several points were scored on one split */
    const char *edge;          /* a parameter that is at an edge that could be moved, or NULL */
    bool edge_is_min;
    double edge_value;
    const char *counter;  /* a feature that only counts the rows, or NULL */
    const char *suspects; /* the features that probably leak the target, or NULL */
    const json_t *model;  /* names the suspects of a nearly perfect fit instead; may be NULL */
} BestPoint;

/* Whether the fit is better than features without a leak give. */
bool may_leak(const BestPoint *best);

/* Returns a sentence if the best point is not clearly better than the baseline, and else NULL. */
const char *describe_weak_fit(const BestPoint *best, Arena *arena);

/* Adds the other warnings. */
void add_warnings(const BestPoint *best, Notes *notes);

/* Whether `note` is the warning that advises a wider grid. */
bool is_grid_edge_warning(const char *note);
