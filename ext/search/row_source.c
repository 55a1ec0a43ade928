#include "search/row_source.h"

#include "split/protect.h"

static bool infer_roles(DataSource *source, MissingPolicy missing) {
    return infer_column_roles(source->table, missing);
}

static bool choose_rows(const DataSource *source, MissingPolicy missing, RowList *rows) {
    return dataset_choose_rows(source->table, missing, rows);
}

/* Also updates the request's `folds` and default inner split to match. */
static bool protect_request_split(DataSource *source) {
    Request *request = source->request;
    SplitSpec *split = &request->split;
    if (!protect_split(split, source->table, source->rows, request->options.seed)) {
        return false;
    }
    if (!split->is_protected) {
        return true;
    }
    request->folds = json_adopt(source->table->arena, split_to_json(split));
    if (request->inner.is_default_inner) {
        request->inner = split_default_inner(split);
    }
    return request->folds != nullptr;
}

static bool open_splitter(DataSource *source, Arena *arena) {
    return splitter_init(&source->splitter, &source->request->split, source->table, source->rows,
                         source->request->options.seed, arena);
}

static bool check_row_limit(const DataSource *source, const Problem *problem, const char *) {
    const Learner *learner = problem->learner;
    RowLimit limit = learner->row_limit ? learner->row_limit(problem) : (RowLimit){MAX_ROWS, ""};
    return source->rows.count <= limit.rows ||
           FAIL(
               source->table->arena->error,
               "%zu rows is over the limit of %zu for %s; %ssearch a sample, with the option where",
               source->rows.count, limit.rows, learner->name, limit.advice);
}

static bool is_default_learner(const DataSource *source, const Learner *learner) {
    return source->table->store.count <= learner->compared_up_to;
}

static json_t *write_arguments(const DataSource *source, const Request *request) {
    return request_to_json(request, source->table->arena);
}

const DataSourceMethods ROW_SOURCE_METHODS = {.infer_roles = infer_roles,
                                              .choose_rows = choose_rows,
                                              .open_splitter = open_splitter,
                                              .check_problem = check_row_limit,
                                              .is_default_learner = is_default_learner,
                                              .write_arguments = write_arguments,
                                              .protect_split = protect_request_split};
