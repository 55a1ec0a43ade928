/* cv_folds and cv_predict: a row for each row of the source in each repeat. */
#include "search/held_out.h"
#include "sqlite/functions/functions.h"
#include "sqlite/sql_source.h"
#include "util/numeric.h"

enum { ROW_ID, POSITION, REPEAT, FOLD }; /* cv_folds has only these */
enum { OBSERVED = FOLD + 1, PREDICTED, RESIDUAL, CLASS, OBSERVED_CLASS, PROBABILITIES };

typedef struct {
    SqlSource *source;
    const Problem *problem; /* NULL for cv_folds */
    HeldOut held_out;
    size_t repeat; /* from 1; 0 before the first */
    size_t next;   /* index in source->rows */
    Row row;
    Response response; /* for `row` */
    bool uses_probabilities;
} RowsResult;

/* The folds depend only on these columns, so type errors in others are ignored. */
static bool check_split_columns(const DataSource *source) {
    const Table *table = source->table;
    const Column *needed[] = {table->weight, source->request->split.column,
                              source->request->split.strata};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (needed[i] && needed[i]->role == ROLE_ERROR) {
            return FAIL(table->arena->error, "%s", needed[i]->note);
        }
    }
    return true;
}

static void *open_folds(Call *call) {
    RowsResult *result = NEW(&call->arena, RowsResult, 1);
    Request *request = NEW(&call->arena, Request, 1);
    SqlSource *rows = result && request && read_request(call, OPTIONS_OF_SEARCH, nullptr, request)
                          ? open_row_source(call, request)
                          : nullptr;
    if (!rows) {
        return nullptr;
    }
    result->source = rows;
    rows->stores_keys = true;
    DataSource *source = &rows->base;
    bool is_ready = data_source_load(source, TARGET_EITHER) && check_split_columns(source) &&
                    data_source_select_rows(source) &&
                    source->methods->open_splitter(source, &call->arena) &&
                    held_out_init(&result->held_out, source->table, 0, &call->arena);
    return is_ready ? result : nullptr;
}

static void *open_predictions(Call *call) {
    RowsResult *result = NEW(&call->arena, RowsResult, 1);
    SearchSpec *spec = result ? read_model_search(call) : nullptr;
    SqlSource *source = set_up_row_search(call, spec, true);
    if (!source) {
        return nullptr;
    }
    const Dataset *data = &spec->data;
    call->job.folds = 0; /* no progress bar while rows are output */
    result->source = source;
    result->uses_probabilities = call_uses(call, "probabilities");
    result->problem = &spec->problem;
    result->response.classes = &data->classes;
    return held_out_init(&result->held_out, data->table, output_count(&data->classes), &call->arena)
               ? result
               : nullptr;
}

static Step next_row(void *state) {
    RowsResult *result = state;
    DataSource *source = &result->source->base;
    do {
        if (result->repeat == 0 || result->next == source->rows.count) {
            if (result->repeat++ == source->request->split.repeats) {
                return STEP_DONE;
            }
            if (!held_out_next(&result->held_out, &source->splitter, result->problem,
                               source->table->arena->error)) {
                return STEP_FAILED;
            }
            result->next = 0;
        }
        if (!job_continues_at(source->table->job, result->next)) {
            return STEP_FAILED;
        }
        result->row = source->rows.rows[result->next++];
    } while (result->problem && result->held_out.fold[result->row] == 0);
    if (result->problem) {
        size_t outputs = output_count(result->response.classes);
        result->problem->learner->family->link->invert(
            result->held_out.outputs + result->row * outputs, outputs, result->response.means);
    }
    return STEP_ROW;
}

static Datum read_column(void *state, size_t, size_t column) {
    const RowsResult *result = state;
    const Table *table = result->source->base.table;
    const Response *response = &result->response;
    Row row = result->row;
    switch (column) {
    case ROW_ID:
        return sql_source_get_row_id(result->source, row);
    case POSITION:
        return datum_count(table_get_origin(table, row).position);
    case REPEAT:
        return datum_count(result->repeat);
    case FOLD:
        return datum_count(result->held_out.fold[row]);
    case PREDICTED:
        return datum_real(response_get_predicted(response));
    case CLASS:
        return datum_label(response_get_class(response));
    case PROBABILITIES:
        return format_probabilities(response, result->uses_probabilities);
    default:
        break;
    }
    double target = table_get_number(table, table->target, row);
    if (column == OBSERVED_CLASS) {
        return datum_label(response_get_label(response, target));
    }
    double observed = response_get_observed(response, target);
    return datum_real(column == OBSERVED ? observed : observed - response_get_predicted(response));
}

#define FOLD_COLUMNS "row_id, position INTEGER, repeat INTEGER, fold INTEGER"

const SqlFunction CV_FOLDS = {
    .name = "cv_folds",
    .arguments = {"source", "target", "folds", "options"},
    .required = 2,
    .reads_source = true,
    .columns = FOLD_COLUMNS,
    .open = open_folds,
    .next = next_row,
    .column = read_column,
};

const SqlFunction CV_PREDICT = {
    .name = "cv_predict",
    .arguments = {"model", "source", "folds", "options"},
    .required = 2,
    .reads_source = true,
    .columns = FOLD_COLUMNS ", observed REAL, predicted REAL, residual REAL, class " CLASS_TYPE
                            ", observed_class " CLASS_TYPE ", probabilities TEXT HIDDEN",
    .open = open_predictions,
    .next = next_row,
    .column = read_column,
};
