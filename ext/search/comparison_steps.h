/* The steps of run_comparison. A function that returns false has recorded its error. */
#pragma once

#include "search/comparison.h"

/* comparison_input.c */

/* Reads the source, lists the candidates, and sets their shared rows and split and their schemas.
 */
bool prepare_comparison_input(Comparison *comparison, json_t *learners);

/* comparison_ensemble.c */

bool is_ensemble(const Comparison *comparison, const Candidate *candidate);

/* Chooses the metric that the weights minimize, or cancels an ensemble that has no rows. */
void set_up_ensemble(Comparison *comparison);

/* Marks the ensemble as failed if none of its members was fitted. */
void cancel_ensemble_if_empty(Comparison *comparison);

/* Adds `candidate` as a member, with the held-out outputs of its point `best`. An input error here
 * does not fail the candidate. */
bool add_ensemble_member(Comparison *comparison, const Candidate *candidate,
                         SavedPredictions *saved, size_t best, Arena *arena);

/* Completes the result of the blend's search from those of its members. */
bool record_ensemble(Comparison *comparison, const Search *search, CandidateResult *result);

/* comparison_ranking.c */

/* Records the ranking metric at the best point: overall, by fold and by block. */
bool record_ranking_scores(Comparison *comparison, const Search *search, CandidateResult *result);

/* Sorts the results, and sets their gaps and the corrected scores. */
void rank_results(Comparison *comparison);

/* Returns the arguments to store in the candidate's model. */
static inline json_t *write_candidate_arguments(const Comparison *comparison,
                                                const Candidate *candidate) {
    return comparison->source->methods->write_arguments(comparison->source,
                                                        &candidate->spec.request);
}
