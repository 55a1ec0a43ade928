/* Connects a comparison's candidates and results to its Blend. */
#include <string.h>

#include "learn/ensemble/ensemble.h"
#include "search/comparison_steps.h"
#include "search/warnings.h"

bool is_ensemble(const Comparison *comparison, const Candidate *candidate) {
    const Blend *blend = comparison->candidates.blend;
    return blend && candidate->spec.problem.learner == &blend->learner;
}

static Candidate *get_ensemble(const Comparison *comparison) {
    return &comparison->candidates.items[comparison->candidates.count - 2];
}

static void cancel_ensemble(Comparison *comparison, const char *error) {
    for (size_t i = 0; i < comparison->candidates.count; i++) {
        comparison->candidates.items[i].joins_ensemble = false;
    }
    get_ensemble(comparison)->schema = nullptr;
    get_ensemble(comparison)->error = error;
}

void cancel_ensemble_if_empty(Comparison *comparison) {
    if (get_ensemble(comparison)->schema && comparison->candidates.blend->member_count == 0) {
        cancel_ensemble(comparison, "none of the ensemble's members could be fitted");
    }
}

/* The ensemble's notes begin with those of the member with the largest weight. It has no grid. */
static void write_ensemble_notes(const Comparison *comparison, const CandidateResult *heaviest,
                                 SearchNotes *result) {
    const Candidates *candidates = &comparison->candidates;
    *result =
        (SearchNotes){{.arena = comparison->source->table->arena}, heaviest->search_notes.weak_fit};
    for (size_t i = 0; i < heaviest->search_notes.notes.count; i++) {
        const char *note = heaviest->search_notes.notes.texts[i];
        notes_add(&result->notes, is_grid_edge_warning(note) ? nullptr : note);
    }
    for (const Candidate *item = candidates->items; !is_ensemble(comparison, item); item++) {
        if (!item->joins_ensemble && can_join_ensemble(item->spec.problem.learner)) {
            NOTE(&result->notes, "The ensemble leaves out \"%s\", which has %s.",
                 FORMAT_EXCERPT(item->name),
                 item->chooses_columns ? "other columns" : "another loss");
        }
    }
}

bool record_ensemble(Comparison *comparison, const Search *search, CandidateResult *result) {
    constexpr double ROUNDING_ERROR = 1e-10;
    const Table *table = comparison->source->table;
    Blend *blend = comparison->candidates.blend;
    const CandidateResult *heaviest = &comparison->results[blend_round_weights(blend)->candidate];
    for (size_t i = 0; i < blend->member_count; i++) {
        const CandidateResult *member = &comparison->results[blend->members[i].candidate];
        add_member_selections(&result->selections, &member->selections, blend->members[i].weight);
        if (blend->members[i].weight > 0 && member->model_error) {
            result->model_error = member->model_error;
        }
    }
    /* With all the weight on one member the two tie, and the member ranks first. */
    if (fabs(result->loss - heaviest->loss) <= ROUNDING_ERROR * heaviest->loss) {
        memcpy(result->metric_columns, heaviest->metric_columns, sizeof result->metric_columns);
        result->loss = heaviest->loss;
        result->ranking_score = heaviest->ranking_score;
        result->fold_losses = heaviest->fold_losses;
        result->block_losses = heaviest->block_losses;
    }
    result->params = serialize_json(blend_write_params(blend), table->job, table->arena);
    if (comparison->outputs.notes) {
        write_ensemble_notes(comparison, heaviest, &result->search_notes);
    }
    if (comparison->outputs.model && !result->model_error) {
        result->model = serialize_json(
            blend_write_model(blend, search,
                              write_candidate_arguments(comparison, result->candidate)),
            table->job, table->arena);
    }
    return table->arena->error->kind == ERROR_NONE;
}

/* Runs the folds again in `arena`, to save the outputs of point *best alone, and sets *best to its
 * index in `saved`. A point of a path that is not staged is bit-identical only if the whole path is
 * fitted, so then the size of the data decides what is fitted, and not the budget. */
static bool rerun_folds(DataSource *source, const SearchSpec *spec, SavedPredictions *saved,
                        size_t *best, Arena *arena) {
    Problem problem = spec->problem;
    Search search;
    if (problem.learner->is_staged || saved->is_too_large) {
        problem.points += *best;
        problem.point_count = 1;
        *best = 0;
    }
    *saved = (SavedPredictions){.arena = saved->arena, .points = {*best, 1}};
    problem.job->folds += problem.job->folds / source->search_count++;
    return source->methods->open_splitter(source, arena) &&
           evaluate_grid(&search, &problem, &source->splitter, spec->selection_column,
                         (Extras){.predictions = saved}, arena);
}

bool add_ensemble_member(Comparison *comparison, const Candidate *candidate,
                         SavedPredictions *saved, size_t best, Arena *arena) {
    DataSource *source = comparison->source;
    Blend *blend = comparison->candidates.blend;
    blend->bytes += saved->bytes_per_point;
    if (!job_fit_budget(source->table->job, blend->bytes, 1, &(size_t){1})) {
        cancel_ensemble(comparison, data_source_take_input_error(source));
        return get_ensemble(comparison)->error != nullptr;
    }
    if (saved->is_incomplete && !rerun_folds(source, &candidate->spec, saved, &best, arena)) {
        return data_source_take_input_error(source) != nullptr;
    }
    BlendMember *member = &blend->members[blend->member_count++];
    member->name = candidate->name;
    member->candidate = (size_t)(candidate - comparison->candidates.items);
    member->outputs = saved_predictions_copy_point(saved, best, source->table->arena);
    return member->outputs != nullptr;
}

/* The weights minimize the ranking metric if it is an error, and otherwise the loss. */
void set_up_ensemble(Comparison *comparison) {
    Blend *blend = comparison->candidates.blend;
    FoldMetric metric =
        get_fold_metric(blend->learner.family, get_ensemble(comparison)->spec.selection_column);
    blend->metric = metric.sign < 0 ? metric.metric : LOSS_METRIC;
    if (!table_has_rows(comparison->source->table)) {
        cancel_ensemble(comparison, "an ensemble needs rows, which a moments table lacks");
    }
}
