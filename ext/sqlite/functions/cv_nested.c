/* cv_nested: one row per outer fold. */
#include "search/nested.h"
#include "sqlite/functions/functions.h"
#include "sqlite/sql_source.h"

static void add_rows(Call *call) {
    Arena *arena = &call->arena;
    const char *name = read_text_argument(call, "learner", "a name such as 'ridge'");
    const Learner *learner = name ? learner_find(name, &call->error) : nullptr;
    SearchSpec *spec =
        learner ? read_grid_search(call, OPTIONS_OF_SEARCH | OPTIONS_NESTING, learner) : nullptr;
    SqlSource *rows = spec ? open_row_source(call, &spec->request) : nullptr;
    if (!rows || !load_for_search(&rows->base, spec) || !set_up_search(&rows->base, spec, arena)) {
        return;
    }
    learner = spec->problem.learner; /* the options may have chosen a variant */
    Splitter *outer = &rows->base.splitter;
    json_t *arguments = call_uses(call, "model") ? request_to_json(&spec->request, arena) : nullptr;
    const OuterFold *folds =
        arena->failed ? nullptr : run_nested_search(spec, arguments, outer, arena);
    size_t count = folds ? outer->spec.repeats * outer->fold_count : 0;
    for (size_t i = 0; i < count && job_continues_at(&call->job, i); i++) {
        ADD_CELLS(call, datum_json_text(folds[i].model), datum_count(i / outer->fold_count + 1),
                  datum_count(i % outer->fold_count + 1), datum_count(folds[i].rows),
                  datum_json(point_to_json(learner, &folds[i].point), nullptr));
        for (size_t j = 0; get_metric_name_at(j); j++) {
            size_t metric = family_find_metric(learner->family, get_metric_name_at(j));
            bool has_metric = metric < learner->family->metric_count;
            ADD_CELLS(call, datum_real(has_metric ? folds[i].metrics[metric] : NAN));
        }
    }
}

const SqlFunction CV_NESTED = {
    .name = "cv_nested",
    .arguments = {"learner", "source", "target", "folds", "grid", "options"},
    .required = 3,
    .reads_source = true,
    .columns = "model TEXT HIDDEN, repeat INTEGER, fold INTEGER, n INTEGER, params TEXT",
    .declare = declare_metric_columns,
    .add_rows = add_rows,
};
