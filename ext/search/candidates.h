/* The `learners` argument of cv_compare: the searches to compare, each with its options. */
#pragma once

#include "data/schema.h"
#include "search/blend.h"
#include "search/run_search.h"

constexpr int MAX_CANDIDATES = 100;

typedef struct {
    const char *name;
    SearchSpec spec;      /* its request is the call's, with the candidate's options applied */
    bool chooses_columns; /* those options can change the columns' roles */
    bool joins_ensemble;  /* if it can be fitted */
    const Schema *schema; /* once the source is read; NULL if there is an `error` */
    const char *error;
} Candidate;

typedef struct {
    Candidate *items; /* with capacity for one more, the baseline */
    size_t count;
    Blend *blend;     /* the learner of the ensemble, which precedes the baseline; or NULL */
    const char *note; /* on default candidates that were omitted; or NULL */
} Candidates;

/* `learners` is a name, an object, or an array of those. Fails if their target kinds differ. */
bool read_candidates(json_t *learners, const Request *shared, Candidates *candidates, Arena *arena);

/* Lists the default learners for `source`, which must have been read. */
bool list_default_candidates(const DataSource *source, Candidates *candidates);

/* Appends the candidate that ignores the features. */
bool add_baseline(TargetKind kind, const Request *shared, Candidates *candidates, Arena *arena);

/* Returns a linear candidate equivalent to `baseline`, or NULL on failure. */
Candidate *make_constant_candidate(const Candidate *baseline, Arena *arena);
