/* Several learners' searches of one DataSource, on the same rows and folds. */
#pragma once

#include "search/candidates.h"
#include "search/selection.h"

/* A candidate at its best point. A text that was not requested is NULL. */
typedef struct {
    const Candidate *candidate;
    double metric_columns[MAX_METRIC_COLUMNS]; /* of its learner's family */
    double loss;          /* NaN if it could not be fitted; `notes` then has the error */
    double ranking_score; /* the ranking metric, signed so that larger is better */
    double *fold_losses;  /* of that metric's FoldMetric, signed so that smaller is better */
    double *block_losses; /* likewise; NULL unless the gaps are taken by block */
    Selections selections;
    SearchNotes search_notes;
    LossDifference gap; /* from the best candidate */
    const char *params, *notes, *model, *scores;
    const char *model_error; /* why a requested model is NULL */
} CandidateResult;

/* The optional results to compute. */
typedef struct {
    bool notes, model, scores, corrected_scores;
} ComparisonOutputs;

typedef struct {
    /* Set by the caller: */
    DataSource *source; /* opened and not yet read */
    ComparisonOutputs outputs;

    Candidates candidates;
    CandidateResult *results;  /* one for each candidate, the best first */
    CorrectedScores corrected; /* of the best */

    /* Private: */
    const Schema *undeclared_schema;      /* before any request_declare */
    const char *loss_name, *ranking_name; /* of metric columns */
    size_t fold_count;                    /* over all the repeats */
    size_t block_count;                   /* likewise; see block_scores.h */
    double test_ratio;                    /* test rows per training row */
    size_t fitted_count;
} Comparison;

/* Fails if the split has no folds to compare on. Call it before opening the source. */
bool check_comparison_split(const Request *request, Error *error);

/* `learners` is NULL for the defaults. Fails if no candidate could be fitted. */
bool run_comparison(Comparison *comparison, json_t *learners);

/* Returns NaN if the candidate has no metric column called `name`. */
double get_candidate_metric(const CandidateResult *result, const char *name);
