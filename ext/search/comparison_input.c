/* The source is read with every column that any candidate needs. Roles are inferred again for a
 * candidate that chooses its columns, so that it gets the features of a standalone search. */
#include "data/totals.h"
#include "search/block_scores.h"
#include "search/comparison_steps.h"

static bool declare_request(Comparison *comparison, Request *request) {
    schema_apply(comparison->undeclared_schema, comparison->source->table);
    return request_declare(request, comparison->source->table);
}

static bool infer_request_roles(Comparison *comparison, Request *request) {
    return declare_request(comparison, request) &&
           comparison->source->methods->infer_roles(comparison->source, request->options.missing);
}

/* Sets each candidate's schema, or else its input error. */
static bool infer_schemas(Comparison *comparison) {
    const Table *table = comparison->source->table;
    const Schema *shared = nullptr;
    for (size_t i = 0; i < comparison->candidates.count; i++) {
        Candidate *candidate = &comparison->candidates.items[i];
        candidate->schema = candidate->chooses_columns ? nullptr : shared;
        if (!candidate->schema && infer_request_roles(comparison, &candidate->spec.request) &&
            check_column_roles(table) && check_no_totals(table)) {
            candidate->schema = schema_capture(table);
        }
        candidate->error = data_source_take_input_error(comparison->source);
        if (!candidate->schema && !candidate->error) {
            return false;
        }
        shared = candidate->chooses_columns ? shared : candidate->schema;
    }
    return true;
}

static bool read_source(Comparison *comparison, json_t *learners) {
    DataSource *source = comparison->source;
    Candidates *candidates = &comparison->candidates;
    Table *table = source->table;
    comparison->undeclared_schema = schema_capture(table);
    if (!comparison->undeclared_schema ||
        (learners && !read_candidates(learners, source->request, candidates, table->arena))) {
        return false;
    }
    for (size_t i = 0; i < candidates->count; i++) {
        if (!declare_request(comparison, &candidates->items[i].spec.request)) {
            return false;
        }
    }
    if (!declare_request(comparison, source->request)) {
        return false;
    }
    table->target_kind = table->target->is_categorical ? TARGET_IS_CLASS : TARGET_AS_FOUND;
    if (learners) {
        table->target_kind = candidates->items->spec.problem.learner->family->target_kind;
    }
    return source->read(source) && (learners || list_default_candidates(source, candidates));
}

/* Both lists are ascending. The result overwrites `a`. */
static RowList intersect_rows(RowList a, RowList b, Job *job) {
    Row *common = (Row *)a.rows;
    size_t count = 0;
    for (size_t i = 0, j = 0;
         a.rows && i < a.count && j < b.count && job_continues_at(job, i + j);) {
        Row of_a = a.rows[i], of_b = b.rows[j];
        common[count] = of_a == of_b ? of_a : common[count];
        count += of_a == of_b;
        i += of_a <= of_b;
        j += of_b <= of_a;
    }
    return a.rows ? (RowList){common, count} : a; /* a moments table lists none */
}

/* With "drop_rows", a row that lacks any candidate's feature is dropped for all of them. */
static bool choose_shared_rows(Comparison *comparison) {
    DataSource *source = comparison->source;
    MissingPolicy missing = source->request->options.missing;
    if (!source->methods->choose_rows(source, MISSING_IMPUTE, &source->rows) ||
        (missing == MISSING_DROP_ROWS && !infer_schemas(comparison))) {
        return false;
    }
    for (size_t i = 0; missing == MISSING_DROP_ROWS && i < comparison->candidates.count; i++) {
        const Schema *schema = comparison->candidates.items[i].schema;
        if (!schema) {
            continue;
        }
        RowList rows;
        schema_apply(schema, source->table);
        if (source->methods->choose_rows(source, missing, &rows)) {
            source->rows = intersect_rows(source->rows, rows, source->table->job);
        } else if (!data_source_take_input_error(source)) {
            return false;
        }
    }
    return job_continues(source->table->job);
}

/* A staged learner's time is proportional to the folds, and with many rows a few folds rank the
 * candidates as well as 10. Returns 0 to leave the split unchanged, as for a moments table. */
static size_t choose_default_fold_count(const Comparison *comparison) {
    const DataSource *source = comparison->source;
    size_t rows = source->rows.count;
    bool has_staged = false, has_blocks = true;
    for (size_t i = 0; i < comparison->candidates.count; i++) {
        const Learner *learner = comparison->candidates.items[i].spec.problem.learner;
        const char *metric = source->request->options.metric;
        size_t column = metric ? family_find_metric_column(learner->family, metric) : 0;
        has_staged |= learner->is_staged;
        has_blocks &= column == learner->family->metric_column_count ||
                      get_fold_metric(learner->family, column).is_weighted;
    }
    if (!has_staged || !source->request->split.is_default || !source->rows.rows || rows <= 20000) {
        return 0;
    }
    return rows <= 50000 || !has_blocks ? MIN_FOLDS_WITHOUT_BLOCKS : rows <= 500000 ? 3 : 2;
}

/* Dependence is tested on the features of the call's request, so all candidates share one split.
 * A `fold_count` above 0 replaces the default. */
static bool protect_shared_split(Comparison *comparison, size_t fold_count) {
    DataSource *source = comparison->source;
    Request *shared = source->request;
    if (!infer_request_roles(comparison, shared)) {
        return false;
    }
    if (fold_count > 0) {
        shared->split.k = fold_count;
        shared->split.k_is_given = true;
        shared->folds = json_adopt(source->table->arena, json_integer((json_int_t)fold_count));
    }
    return !source->table->arena->failed &&
           (!source->methods->protect_split || source->methods->protect_split(source));
}

/* Dependent rows cannot be scored in blocks, so they need more folds. */
static bool choose_shared_split(Comparison *comparison) {
    Request *shared = comparison->source->request, unprotected = *shared;
    size_t fold_count = choose_default_fold_count(comparison);
    bool ok = protect_shared_split(comparison, fold_count);
    if (ok && fold_count > 0 && fold_count < MIN_FOLDS_WITHOUT_BLOCKS &&
        !has_independent_rows(&shared->split)) {
        *shared = unprotected;
        ok = protect_shared_split(comparison, MIN_FOLDS_WITHOUT_BLOCKS);
    }
    for (size_t i = 0; i < comparison->candidates.count; i++) {
        comparison->candidates.items[i].spec.request.folds = shared->folds;
        comparison->candidates.items[i].spec.request.split = shared->split;
    }
    return ok;
}

bool prepare_comparison_input(Comparison *comparison, json_t *learners) {
    return read_source(comparison, learners) && choose_shared_rows(comparison) &&
           choose_shared_split(comparison) && infer_schemas(comparison);
}
