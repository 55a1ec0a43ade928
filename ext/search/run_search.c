#include "search/run_search.h"

#include "data/totals.h"
#include "learn/ensemble/ensemble.h"
#include "util/blas.h"

bool spec_set_learner(SearchSpec *spec, const Learner *learner, Error *error) {
    const Options *options = &spec->request.options;
    learner = learner_select_variant(learner, options->saved);
    spec->grid.learner = spec->problem.learner = learner;
    return options_choose(options, learner, spec->problem.choices, error) &&
           search_find_metric(learner->family, options->metric, &spec->selection_column, error);
}

static bool set_single_model(SearchSpec *spec, const Model *model, Arena *arena) {
    const Learner *learner = learner_find(model->learner, arena->error);
    if (!learner || !spec_set_learner(spec, learner, arena->error)) {
        return false;
    }
    for (size_t i = 0; i < learner->parameter_count; i++) {
        if (!json_is_number(json_object_get(model->params, learner->parameters[i].name))) {
            return model_reject_member(arena, learner->parameters[i].name);
        }
    }
    return grid_from_json(&spec->grid, model->params, arena);
}

/* Each member keeps its own learner's options, and `standardize`. */
static bool set_ensemble(SearchSpec *spec, const Model *model, Arena *arena) {
    EnsembleMember *members = NEW(arena, EnsembleMember, model->member_count);
    for (size_t i = 0; members && i < model->member_count; i++) {
        const Model *stored = &model->members[i];
        SearchSpec member = {};
        Options *options = &member.request.options;
        if (!options_init(options, arena) ||
            !options_read(options, stored->options, OPTIONS_OF_SEARCH, arena) ||
            !set_single_model(&member, stored, arena)) {
            return false;
        }
        member.problem.standardize = options->standardize;
        member.problem.points = member.grid.points;
        member.problem.point_count = 1;
        members[i] = (EnsembleMember){member.problem, stored->weight};
        const Learner *learner = member.problem.learner;
        if (!can_join_ensemble(learner) || learner->family != members->problem.learner->family ||
            json_object_size(stored->params) != learner->parameter_count) {
            return model_reject_member(arena, "members");
        }
    }
    const Learner *learner =
        members ? ensemble_new_learner(members, model->member_count, arena) : nullptr;
    return learner && spec_set_learner(spec, learner, arena->error) &&
           grid_from_json(&spec->grid, nullptr, arena);
}

bool spec_set_model(SearchSpec *spec, const Model *model, Arena *arena) {
    if (!(model->members ? set_ensemble : set_single_model)(spec, model, arena)) {
        return false;
    }
    if (spec->problem.learner->family->target_kind == TARGET_IS_CLASS) {
        spec->data.classes = model->classes;
    }
    return true;
}

bool load_for_search(DataSource *source, const SearchSpec *spec) {
    return data_source_load(source, spec->problem.learner->family->target_kind) &&
           check_column_roles(source->table) && check_no_totals(source->table) &&
           (!source->methods->check_exclusions || source->methods->check_exclusions(source)) &&
           data_source_select_rows(source);
}

bool set_up_search(DataSource *source, SearchSpec *spec, Arena *arena) {
    const DataSourceMethods *methods = source->methods;
    const Options *options = &spec->request.options;
    Table *table = source->table;
    Problem *problem = &spec->problem;
    const Family *family = problem->learner->family;
    Classes classes = spec->data.classes;
    problem->data = &spec->data;
    problem->standardize = options->standardize;
    problem->seed = options->seed;
    problem->job = table->job;
    if (!methods->open_splitter(source, arena)) {
        return false;
    }
    table->job->folds =
        source->search_count * source->splitter.spec.repeats * source->splitter.fold_count;
    return methods->check_problem(source, problem,
                                  family->metric_columns[spec->selection_column].name) &&
           blas_prepare(table->arena->error) &&
           (!family->read_target ||
            family->read_target(&classes, table, source->rows, options->positive)) &&
           dataset_build(&spec->data, table, source->rows, classes) &&
           (!methods->add_moments || methods->add_moments(source, &spec->data)) &&
           grid_complete(&spec->grid, problem, table->arena);
}

bool run_search(DataSource *source, SearchSpec *spec, Extras extras, Arena *arena, Search *search,
                SearchNotes *notes) {
    extras.refits |= notes != nullptr;
    return set_up_search(source, spec, arena) &&
           evaluate_grid(search, &spec->problem, &source->splitter, spec->selection_column, extras,
                         arena) &&
           (!notes || write_search_notes(search, source->table->arena, notes));
}
