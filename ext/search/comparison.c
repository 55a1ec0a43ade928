/* Runs each candidate's search in turn. comparison_steps.h lists the steps before and after. */
#include "search/comparison.h"

#include <string.h>

#include "learn/baseline.h"
#include "search/choose.h"
#include "search/comparison_steps.h"

double get_candidate_metric(const CandidateResult *result, const char *name) {
    const Family *family = result->candidate->spec.problem.learner->family;
    for (size_t i = 0; i < family->metric_column_count && !isnan(result->loss); i++) {
        if (strcmp(family->metric_columns[i].name, name) == 0) {
            return result->metric_columns[i];
        }
    }
    return NAN;
}

static bool record_best_point(Comparison *comparison, Search *search, CandidateResult *result) {
    const Table *table = comparison->source->table;
    const Problem *problem = search->problem;
    if (!record_ranking_scores(comparison, search, result)) {
        return false;
    }
    for (size_t i = 0; i < problem->learner->family->metric_column_count; i++) {
        result->metric_columns[i] = search_get_score(search, search->best, i);
    }
    result->params = serialize_json(point_to_json(problem->learner, &problem->points[search->best]),
                                    table->job, table->arena);
    if (comparison->outputs.scores) {
        result->scores =
            serialize_json(search_scores_to_json(search, search->best), table->job, table->arena);
    }
    result->loss = get_candidate_metric(result, comparison->loss_name);
    return table->arena->error->kind == ERROR_NONE;
}

static bool is_baseline(const Candidate *candidate) {
    const Learner *learner = candidate->spec.problem.learner;
    return learner == baseline_get_learner(learner->family);
}

static bool record_model(Comparison *comparison, Search *search, CandidateResult *result) {
    const DataSource *source = comparison->source;
    Arena *arena = source->table->arena;
    if (require_best_model(search, arena->error)) {
        json_t *arguments = write_candidate_arguments(comparison, result->candidate);
        result->model = serialize_json(search_write_model(search, search->best, arguments),
                                       source->table->job, arena);
        if (result->model && result->candidate->joins_ensemble) {
            (void)blend_add_model(comparison->candidates.blend, search, arguments, arena);
        }
    } else { /* the ranking must not depend on whether models are requested */
        result->model_error = data_source_take_input_error(source);
    }
    return arena->error->kind == ERROR_NONE;
}

/* Searches the source's current table, with `scratch` and `saved` for temporary memory. */
static bool search_candidate(Comparison *comparison, Candidate *candidate, CandidateResult *result,
                             Arena *scratch, SavedPredictions *saved) {
    DataSource *source = comparison->source;
    bool is_learner = !is_baseline(candidate) && !is_ensemble(comparison, candidate);
    bool needs_model = comparison->outputs.model && !is_baseline(candidate);
    Extras extras = {.fold_scores = true,
                     .refits = needs_model && is_learner,
                     .error_sample = needs_model,
                     .only_best = true,
                     .block_scores = true,
                     .predictions = candidate->joins_ensemble ? saved : nullptr};
    Search search;
    if (!run_search(source, &candidate->spec, extras, scratch, &search,
                    comparison->outputs.notes && is_learner ? &result->search_notes : nullptr) ||
        !record_best_point(comparison, &search, result)) {
        return false;
    }
    if (is_ensemble(comparison, candidate)) {
        return record_ensemble(comparison, &search, result);
    }
    if (needs_model && !record_model(comparison, &search, result)) {
        return false;
    }
    arena_free(scratch);
    return !candidate->joins_ensemble ||
           add_ensemble_member(comparison, candidate, saved, search.best, scratch);
}

/* Searches a view of the table with the candidate's schema. An input error becomes the result's
 * notes; returns false for any other. */
static bool run_candidate(Comparison *comparison, Candidate *candidate, CandidateResult *result) {
    DataSource *source = comparison->source;
    Table *table = source->table;
    Arena view = {.error = table->arena->error}, scratch = view, predictions = view;
    *result = (CandidateResult){.candidate = candidate};
    if (is_ensemble(comparison, candidate)) {
        cancel_ensemble_if_empty(comparison);
    }
    source->table =
        candidate->schema ? table_create_view(table, candidate->schema, &view) : nullptr;
    bool ok = source->table && search_candidate(comparison, candidate, result, &scratch,
                                                &(SavedPredictions){.arena = &predictions});
    source->table = table;
    arena_free(&predictions);
    arena_free(&scratch);
    arena_free(&view);
    if (!ok) {
        const char *error =
            candidate->schema ? data_source_take_input_error(source) : candidate->error;
        *result = (CandidateResult){
            .candidate = candidate, .loss = NAN, .ranking_score = NAN, .notes = error};
    }
    return ok || result->notes;
}

/* The note on a weak fit is added only if every fitted learner has it. */
static bool join_notes(Comparison *comparison) {
    CandidateResult *results = comparison->results;
    bool are_all_weak = true;
    for (size_t i = 0; i < comparison->fitted_count; i++) {
        are_all_weak &= is_baseline(results[i].candidate) || results[i].search_notes.weak_fit;
    }
    for (size_t i = 0; i < comparison->fitted_count; i++) {
        SearchNotes *notes = &results[i].search_notes;
        notes_add(&notes->notes, notes->notes.arena ? comparison->candidates.note : nullptr);
        notes_add(&notes->notes, are_all_weak ? notes->weak_fit : nullptr);
        results[i].notes = notes_join(&notes->notes);
    }
    if (is_baseline(results->candidate)) { /* a query of the best row alone must still see them */
        results[0].notes = results[1].notes;
    }
    return !comparison->source->table->arena->failed;
}

/* The best row always has a model. For the baseline that is a linear model whose penalty makes
 * every coefficient 0, so that every function accepts it. */
static bool add_baseline_model(Comparison *comparison) {
    CandidateResult *best = comparison->results, fitted;
    if (!comparison->outputs.model || !is_baseline(best->candidate)) {
        return true;
    }
    Candidate *constant =
        make_constant_candidate(best->candidate, comparison->source->table->arena);
    comparison->outputs.notes = false;
    bool ok = constant && run_candidate(comparison, constant, &fitted);
    best->model = ok ? fitted.model : nullptr;
    return ok;
}

/* The baseline runs last, with the schema of the last candidate that was fitted. */
static bool run_candidates(Comparison *comparison) {
    Candidate *items = comparison->candidates.items;
    CandidateResult *results = comparison->results;
    size_t last = comparison->candidates.count - 1;
    for (size_t i = 0; i < last; i++) {
        if (!run_candidate(comparison, &items[i], &results[i])) {
            return false;
        }
        items[last].schema = isnan(results[i].loss) ? items[last].schema : items[i].schema;
    }
    return items[last].schema ? run_candidate(comparison, &items[last], &results[last])
                              : FAIL(comparison->source->table->arena->error, "%s", results->notes);
}

bool check_comparison_split(const Request *request, Error *error) {
    return request->split.kind != SPLIT_LOO_HAT ||
           FAIL(error, "'loo_hat' has no folds to compare on; use 'loo' or a number of folds");
}

bool run_comparison(Comparison *comparison, json_t *learners) {
    DataSource *source = comparison->source;
    Table *table = source->table;
    Candidates *candidates = &comparison->candidates;
    if (!prepare_comparison_input(comparison, learners) ||
        !add_baseline(table->target_kind, source->request, candidates, table->arena)) {
        return false;
    }
    const Family *family = table->target_kind == TARGET_IS_CLASS ? &CLASSIFICATION : &REGRESSION;
    const char *metric = source->request->options.metric;
    source->search_count = candidates->count;
    comparison->loss_name = family->metric_names[LOSS_METRIC];
    comparison->ranking_name = metric ? metric : comparison->loss_name;
    comparison->results = NEW(table->arena, CandidateResult, candidates->count);
    if (candidates->blend) {
        set_up_ensemble(comparison);
    }
    if (!comparison->results || !run_candidates(comparison)) {
        return false;
    }
    rank_results(comparison);
    bool ok = join_notes(comparison) && add_baseline_model(comparison) &&
              (!comparison->results->model_error ||
               FAIL(table->arena->error, "%s", comparison->results->model_error));
    store_release(&table->store);
    return ok;
}
