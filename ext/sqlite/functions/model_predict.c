/* model_predict: streams a prediction for each row of a source. */
#include "data/lookup.h"
#include "features/numeric.h"
#include "model/predict.h"
#include "model/prediction_intervals.h"
#include "sqlite/expression.h"
#include "sqlite/functions/functions.h"
#include "sqlite/survey.h"

enum { ROW_ID, POSITION, PREDICTED, CLASS, NOTE_TEXT, PROBABILITIES, LOW, HIGH };

/* The scan's columns are those of the model's inputs, and then the key if there is one. */
typedef struct {
    Model *model;
    Request request;
    Source source;
    Scan scan;
    size_t *first_inputs; /* by scan column, without the key */
    size_t column_count;
    Arena row_arena;
    Prediction prediction;
    Response response;
    double threshold;
    PredictionIntervals intervals; /* empty unless the query reads their columns */
    Datum key;
    bool uses_probabilities;
    bool *has_few_strays; /* by column; false until it is surveyed */
} PredictResult;

/* Accepts strays up to a search's limit for this source, even if the training column had none. */
static bool allow_strays(PredictResult *result, size_t column, const ParsedCell *cell) {
    const Feature *feature = &result->model->transformer.features[result->first_inputs[column]];
    if (!result->has_few_strays[column] && !(feature->value_format.notations & NOTATION_STRAYS) &&
        is_stray_word(feature, cell)) {
        ColumnType type = {.value_format.kind = COLUMN_NUMBERS};
        if (!survey_column(&result->source, result->scan.columns[column], &type)) {
            return false;
        }
        result->has_few_strays[column] = type.strays.count > 0;
    }
    result->prediction.allowed_stray_count = result->has_few_strays[column];
    return true;
}

static bool add_cell(PredictResult *result, size_t column, sqlite3_value *sql) {
    IntegerText storage;
    ParsedCell cell;
    return parse_sql_value(sql, &storage, &cell)
               ? allow_strays(result, column, &cell) &&
                     prediction_set_cell(&result->prediction, result->first_inputs[column], &cell,
                                         &result->scan.origin)
               : FAIL_MEMORY(result->row_arena.error);
}

static bool add_values(Scan *scan, sqlite3_value **values, size_t first, size_t count) {
    PredictResult *result = scan->state;
    const Model *model = result->model;
    bool has_key = first + count > result->column_count;
    if (first == 0) {
        if (result->row_arena.newest) {
            arena_free(&result->row_arena);
        }
        prediction_begin(&result->prediction);
    }
    for (size_t i = 0; i < count - has_key; i++) {
        size_t input = result->first_inputs[first + i];
        const Feature *feature = &model->transformer.features[input];
        bool is_only_input = transformer_find_column_end(&model->transformer, input) == input + 1;
        double number =
            is_only_input && feature_is_plain_number(feature) ? get_stored_number(values[i]) : NAN;
        if (isfinite(number)) {
            prediction_set_number(&result->prediction, input, number);
        } else if (!add_cell(result, first + i, values[i])) {
            return false;
        }
    }
    if (!has_key) {
        return true;
    }
    result->key = datum_from_value(values[count - 1]);
    return datum_copy(&result->key, &result->row_arena);
}

static void free_arena(void *arena) {
    arena_free(arena);
}

/* The options specify this source's value formats, which may differ from the training table's. */
static void apply_conventions(Model *model, Conventions given) {
    for (size_t i = 0; i < model->transformer.input_count; i++) {
        ValueFormat *value_format = &model->transformer.features[i].value_format;
        Conventions *conventions = &value_format->conventions;
        value_format->thousands = given.decimal == DECIMAL_COMMA ? "." : value_format->thousands;
        conventions->decimal = given.decimal ? given.decimal : conventions->decimal;
        conventions->order = given.order ? given.order : conventions->order;
    }
}

static bool list_columns(PredictResult *result, Call *call) {
    const Model *model = result->model;
    const Table *table = &result->source.table;
    const char *key_name = result->request.options.key;
    Scan *scan = &result->scan;
    result->has_few_strays = NEW(&call->arena, bool, model->transformer.input_count);
    scan->columns = NEW(&call->arena, const Column *, model->transformer.input_count + 1);
    result->first_inputs = NEW(&call->arena, size_t, model->transformer.input_count + 1);
    for (size_t input = 0; input < model->transformer.input_count && !call_has_failed(call);
         input = transformer_find_column_end(&model->transformer, input)) {
        result->first_inputs[result->column_count++] = input;
        scan->columns[scan->width++] =
            require_column(table, model->transformer.features[input].name, "for the model");
    }
    const Column *key = key_name ? require_column(table, key_name, "for the option key") : nullptr;
    if (call_has_failed(call) ||
        !source_choose_key(&result->source,
                           json_string_value(json_object_get(model->options, "key")), &key)) {
        return false;
    }
    if (key) {
        scan->columns[scan->width++] = key;
    }
    return true;
}

static bool read_fraction(const json_t *json, const char *key, double min, double max,
                          double *value, Error *error) {
    *value = json ? json_number_value(json) : *value;
    return !json || (json_is_number(json) && *value >= min && *value <= max) ||
           FAIL(error, "the option %s must be a number from %s to %s, not %s", key, DIGITS(min),
                DIGITS(max), format_json_excerpt(json).text);
}

static bool apply_options(PredictResult *result, Call *call) {
    const Options *options = &result->request.options;
    Model *model = result->model;
    double interval = 0.9;
    if (options->threshold && model->classes.count != 2) {
        return FAIL(&call->error,
                    "the option threshold is for a model of two classes; leave it out, "
                    "and compare the column predicted with it");
    }
    result->response.threshold = options->threshold ? &result->threshold : nullptr;
    bool has_range = call_uses(call, "predicted_low predicted_high");
    return read_fraction(options->threshold, "threshold", 0, 1, &result->threshold, &call->error) &&
           read_fraction(options->interval, "interval", 0.5, 0.99, &interval, &call->error) &&
           (!options->positive || model_choose_positive(model, options->positive, &call->arena)) &&
           (!has_range ||
            intervals_read(&result->intervals, model->errors, interval, &call->arena));
}

static void *open_predictions(Call *call) {
    Arena *arena = &call->arena;
    PredictResult *result = NEW(arena, PredictResult, 1);
    Model *model = result ? read_model(call) : nullptr;
    if (!model) {
        return nullptr;
    }
    *result = (PredictResult){.model = model,
                              .row_arena.error = &call->error,
                              .uses_probabilities = call_uses(call, "probabilities")};
    result->prediction = (Prediction){.model = result->model,
                                      .arena = &result->row_arena,
                                      .needs_note = call_uses(call, "prediction_note")};
    result->scan =
        (Scan){.source = &result->source, .consume = add_values, .state = result, .pauses = true};
    if (!arena_adopt(arena, &result->row_arena, free_arena) ||
        !read_source_request(call, OPTIONS_READING | OPTIONS_APPLYING, nullptr, &result->request) ||
        !open_request(&result->source, call, &result->request, &result->scan.condition)) {
        return nullptr;
    }
    apply_conventions(result->model, result->source.given);
    bool is_ready =
        apply_options(result, call) && list_columns(result, call) && scan_open(&result->scan);
    return is_ready ? result : nullptr;
}

static Step next_row(void *state) {
    PredictResult *result = state;
    Step step = scan_step(&result->scan);
    if (step == STEP_ROW &&
        !prediction_finish(&result->prediction, &result->scan.origin, &result->response)) {
        return STEP_FAILED;
    }
    return step;
}

Datum format_probabilities(const Response *response, bool is_used) {
    return is_used && response_get_class(response)
               ? datum_json(response_compute_probabilities(response), nullptr)
               : (Datum){};
}

static Datum compute_interval_bound(const PredictResult *result, bool is_high) {
    const PredictionIntervals *intervals = &result->intervals;
    if (intervals->count == 0) {
        return (Datum){};
    }
    double predicted = response_get_predicted(&result->response);
    double end = predicted + (is_high ? intervals->highs
                                      : intervals->lows)[intervals_find_band(intervals, predicted)];
    return datum_real(double_max(intervals->is_nonnegative ? 0 : result->model->link->min, end));
}

static Datum read_column(void *state, size_t, size_t column) {
    const PredictResult *result = state;
    switch (column) {
    case ROW_ID:
        return result->source.rowid && !result->request.options.key
                   ? datum_integer(result->scan.origin.rowid)
                   : result->key;
    case POSITION:
        return datum_count(result->scan.origin.position);
    case PREDICTED:
        return datum_real(response_get_predicted(&result->response));
    case NOTE_TEXT:
        return datum_text(result->prediction.note);
    case LOW:
    case HIGH:
        return compute_interval_bound(result, column == HIGH);
    case CLASS:
        return datum_label(response_get_class(&result->response));
    default:
        return format_probabilities(&result->response, result->uses_probabilities);
    }
}

const SqlFunction MODEL_PREDICT = {
    .name = "model_predict",
    .arguments = {"model", "source", "options"},
    .required = 2,
    .reads_source = true,
    .columns = "row_id, position INTEGER, predicted REAL, class " CLASS_TYPE
               ", prediction_note TEXT, probabilities TEXT HIDDEN, predicted_low REAL HIDDEN, "
               "predicted_high REAL HIDDEN",
    .open = open_predictions,
    .next = next_row,
    .column = read_column,
};
