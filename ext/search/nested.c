#include "search/nested.h"

#include "search/choose.h"
#include "search/grid.h"
#include "split/protect.h"

static bool run_outer_fold(const SearchSpec *spec, json_t *arguments,
                           const FoldAssignment *assignment, size_t fold, OuterFold *result,
                           Arena *scratch, Arena *arena) {
    const Problem *problem = &spec->problem;
    const Request *request = &spec->request;
    RowList training, tested = test_rows(assignment, fold);
    Splitter *inner = NEW(scratch, Splitter, 1);
    SplitSpec split = request->inner;
    Search search;
    if (!inner || !assignment_training_list(assignment, fold, problem->job, scratch, &training) ||
        !adapt_inner_split(&split, problem->data->table, training, request->options.seed,
                           scratch->error) ||
        !splitter_init(inner, &split, problem->data->table, training, request->options.seed,
                       scratch) ||
        !evaluate_grid(&search, problem, inner, spec->selection_column,
                       (Extras){.refits = true,
                                .error_sample = arguments != nullptr,
                                .other_test_rows = tested.count},
                       scratch)) {
        return false;
    }
    const Fit *refit =
        require_best_model(&search, scratch->error) ? search_refit(&search, search.best) : nullptr;
    const Score *score = refit ? executor_score(search.executor, refit, tested, true) : nullptr;
    if (!score) {
        return false;
    }
    size_t point = search.best - refit->points.first;
    result->rows = score->rows;
    result->point = problem->points[search.best];
    problem->learner->family->metrics(score, point, result->metrics);
    if (arguments) {
        result->model = serialize_json(search_write_model(&search, search.best, arguments),
                                       problem->job, arena);
    }
    return !arguments || result->model;
}

OuterFold *run_nested_search(const SearchSpec *spec, json_t *arguments, Splitter *outer,
                             Arena *arena) {
    size_t folds = outer->fold_count;
    OuterFold *results = NEW(arena, OuterFold, outer->spec.repeats * folds);
    bool ok = results &&
              (outer->spec.kind != SPLIT_LOO_HAT ||
               FAIL(arena->error, "'loo_hat' has no training rows of its own to tune on; use it as "
                                  "the option inner, and 'loo' or a number of folds outside"));
    for (size_t repeat = 0; ok && repeat < outer->spec.repeats; repeat++) {
        Arena assignment_arena = {.error = arena->error};
        FoldAssignment assignment;
        ok = splitter_next(outer, &assignment_arena, &assignment);
        for (size_t fold = 0; ok && fold < folds; fold++) {
            Error error = {};
            Arena scratch = {.error = &error};
            ok = run_outer_fold(spec, arguments, &assignment, fold, &results[repeat * folds + fold],
                                &scratch, arena);
            arena_free(&scratch);
            if (error.kind != ERROR_NONE) {
                error_record(
                    arena->error, error.kind,
                    "in the inner search of fold %zu, %s (the option inner sets that split)",
                    fold + 1, error.message);
            }
        }
        arena_free(&assignment_arena);
    }
    return ok ? results : nullptr;
}
