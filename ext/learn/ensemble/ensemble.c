#include "learn/ensemble/ensemble.h"

typedef struct {
    Learner learner;
    const EnsembleMember *members;
    size_t count;
} Ensemble;

typedef struct {
    Problem problem;
    Algorithm algorithm;
    const void *prepared;
} PreparedMember;

typedef struct {
    const Problem *problem;
    PreparedMember *members;
} PreparedEnsemble;

/* Also a worker's solver. Its centre is 0, so that subtracting a member's centre from a tile gives
 * exactly the tile that the member would load. */
typedef struct {
    Fit fit;
    const Ensemble *ensemble;
    const PreparedMember *members;
    void **solvers;
    const Fit **fits;
} EnsembleFit;

const Learner ENSEMBLE_TEMPLATE = {.name = "ensemble", .compared_up_to = MAX_ROWS};

bool can_join_ensemble(const Learner *learner) {
    return !names_equal(learner->name, "svr");
}

static const Ensemble *get_ensemble(const Problem *problem) {
    return (const Ensemble *)problem->learner;
}

static Problem make_member_problem(const Problem *problem, size_t index) {
    Problem member = get_ensemble(problem)->members[index].problem;
    member.data = problem->data;
    member.seed = problem->seed;
    member.job = problem->job;
    return member;
}

static RowLimit get_row_limit(const Problem *problem) {
    RowLimit min = {MAX_ROWS, ""};
    for (size_t i = 0; i < get_ensemble(problem)->count; i++) {
        Problem member = make_member_problem(problem, i);
        RowLimit limit = member.learner->row_limit ? member.learner->row_limit(&member) : min;
        min = limit.rows < min.rows ? limit : min;
    }
    return min;
}

/* A row's scratch holds a member's predictions, its dense columns and its own scratch. */
static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    Cost total = {};
    for (size_t i = 0; i < get_ensemble(problem)->count; i++) {
        Problem member = make_member_problem(problem, i);
        Cost cost = problem_select_algorithm(&member, assignment).cost(&member, assignment);
        total.shared_bytes += cost.shared_bytes;
        total.solver_bytes += cost.solver_bytes;
        total.requested_cache_bytes =
            fmax(total.requested_cache_bytes,
                 (double)get_ensemble(problem)->count * cost.requested_cache_bytes);
        total.operations += cost.operations;
        total.scratch_per_row = size_max(total.scratch_per_row, cost.scratch_per_row);
        total.rereads_rows |= cost.rereads_rows;
    }
    total.scratch_per_row +=
        output_count(&problem->data->classes) * LANES + padded_to_lanes(problem->data->terms.width);
    return total;
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t workers,
                     Arena *arena) {
    size_t count = get_ensemble(problem)->count;
    PreparedEnsemble *prepared = NEW(arena, PreparedEnsemble, 1);
    PreparedMember *members = NEW(arena, PreparedMember, count);
    if (!prepared || !members) {
        return nullptr;
    }
    *prepared = (PreparedEnsemble){problem, members};
    for (size_t i = 0; i < count; i++) {
        PreparedMember *member = &members[i];
        member->problem = make_member_problem(problem, i);
        member->algorithm = problem_select_algorithm(&member->problem, assignment);
        member->prepared = member->algorithm.prepare(&member->problem, assignment, workers, arena);
        if (!member->prepared) {
            return nullptr;
        }
    }
    return prepared;
}

/* Writes the dense part of `tile` minus `centre`. A missing number stays 0. */
static void subtract_centre(const Tile *tile, const double *centre, double *dense) {
    const Terms *terms = &tile->data->terms;
    for (size_t row = 0; row < tile->count; row++, dense += terms->width) {
        for (size_t i = 0; i < terms->width; i++) {
            dense[i] = tile->dense[row * terms->width + i] - centre[i];
        }
        dense[get_constant_index(terms)] = 1;
        for (const uint32_t *missing = tile_get_indicators_end(tile, row);
             missing < tile_get_indicators(tile, row + 1); missing++) {
            dense[terms->missing_indicator_terms[*missing - terms->indicators]] = 0;
        }
    }
}

static void predict(const Fit *fit, const Tile *tile, double *scratch, double *predictions) {
    const EnsembleFit *result = (const EnsembleFit *)fit;
    const Terms *terms = &fit->data->terms;
    size_t value_count = tile->count * fit_width(fit);
    Tile centred = *tile;
    centred.dense = scratch + value_count;
    memset(predictions, 0, value_count * sizeof *predictions);
    for (size_t i = 0; i < result->ensemble->count; i++) {
        const Fit *member = result->fits[i];
        subtract_centre(tile, member->centre, centred.dense);
        member->predict(member, &centred,
                        centred.dense + tile->count * padded_to_lanes(terms->width), scratch);
        for (size_t j = 0; j < value_count; j += fit->stride) {
            predictions[j] += result->ensemble->members[i].weight *
                              (member->centre[target_index(terms)] + scratch[j]);
        }
    }
}

static void *new_solver(const void *shared, size_t cache_bytes, Arena *arena) {
    const PreparedEnsemble *prepared = shared;
    const Ensemble *ensemble = get_ensemble(prepared->problem);
    const Dataset *data = prepared->problem->data;
    EnsembleFit *result = NEW(arena, EnsembleFit, 1);
    if (!result) {
        return nullptr;
    }
    *result = (EnsembleFit){fit_new(data, 1, arena), ensemble, prepared->members,
                            NEW(arena, void *, ensemble->count),
                            NEW(arena, const Fit *, ensemble->count)};
    result->fit.centre = NEW(arena, double, data->terms.width);
    result->fit.predict = predict;
    for (size_t i = 0; i < ensemble->count && !arena->failed; i++) {
        const PreparedMember *member = &prepared->members[i];
        result->solvers[i] =
            member->algorithm.new_solver(member->prepared, cache_bytes / ensemble->count, arena);
    }
    return arena->failed ? nullptr : result;
}

static const Fit *fit(void *solver, FitTask task) {
    EnsembleFit *result = solver;
    for (size_t i = 0; i < result->ensemble->count; i++) {
        result->fits[i] = result->members[i].algorithm.fit(result->solvers[i], task);
        if (!job_continues(result->members[i].problem.job)) {
            return &result->fit;
        }
    }
    const Fit *first = result->fits[0];
    result->fit.target_mean = first->target_mean + first->centre[target_index(&first->data->terms)];
    result->fit.class_fractions = first->class_fractions;
    return &result->fit;
}

const Learner *ensemble_new_learner(const EnsembleMember *members, size_t count, Arena *arena) {
    Ensemble *ensemble = NEW(arena, Ensemble, 1);
    if (!ensemble) {
        return nullptr;
    }
    *ensemble = (Ensemble){{.name = ENSEMBLE_TEMPLATE.name,
                            .family = members->problem.learner->family,
                            .row_limit = get_row_limit,
                            .cost = estimate_cost,
                            .prepare = prepare,
                            .new_solver = new_solver,
                            .fit = fit},
                           members,
                           count};
    return &ensemble->learner;
}
