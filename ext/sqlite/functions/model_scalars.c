/* model_predict_row and model_sql. */
#include "model/export.h"
#include "model/predict.h"
#include "parse/json_cell.h"
#include "sqlite/functions/functions.h"

static const Model *read_cached_model(Call *call) {
    const char *text = read_model_text(call);
    return text ? model_cache_get(call->models, text, &call->job, &call->error) : nullptr;
}

/* Matches `name` case-insensitively. */
static json_t *find_member(json_t *object, const char *name) {
    json_t *member = json_object_get(object, name);
    if (member) {
        return member;
    }
    const char *key;
    json_object_foreach(object, key, member) {
        if (names_equal(key, name)) {
            return member;
        }
    }
    return nullptr;
}

static bool add_member(Prediction *prediction, size_t input, json_t *row) {
    const Feature *feature = &prediction->model->transformer.features[input];
    Error *error = prediction->arena->error;
    const json_t *member = find_member(row, feature->name);
    IntegerText storage;
    ParsedCell cell;
    if (!member) {
        return FAIL(error,
                    "the row has no \"%s\", which the model needs; give it, as null if it is "
                    "missing",
                    FORMAT_EXCERPT(feature->name));
    }
    if (!read_json(member, &storage, &cell)) {
        return FAIL(error, "\"%s\" in the row must be a number, text or null, not %s",
                    FORMAT_EXCERPT(feature->name), format_json_excerpt(member).text);
    }
    return prediction_set_cell(prediction, input, &cell, nullptr);
}

static Datum predict_row(Call *call) {
    static const char expected[] = "a JSON object, such as json_object('weight', 30)";
    Arena *arena = &call->arena;
    const Model *model = read_cached_model(call);
    const char *text = model ? read_text_argument(call, "json", expected) : nullptr;
    if (!text) {
        return (Datum){};
    }
    const char *quoted = looks_like_json(text) ? json_quote_infinities(text, arena) : nullptr;
    json_t *row = quoted ? json_parse(arena, quoted, "the row", nullptr) : nullptr;
    bool ok = json_is_object(row) ||
              FAIL(arena->error, "the row must be %s, not \"%s\"", expected, FORMAT_EXCERPT(text));
    Prediction prediction = {.model = model, .arena = arena};
    prediction_begin(&prediction);
    /* Allows a stray in all columns but one; a row of only strays is an error. */
    for (size_t i = 1; i < model->transformer.feature_count; i++) {
        prediction.allowed_stray_count += !model->transformer.features[i].shares_column;
    }
    for (size_t i = 0; ok && i < model->transformer.input_count; i++) {
        ok = model->transformer.features[i].shares_column || add_member(&prediction, i, row);
    }
    Response response = {};
    if (!ok || !prediction_finish(&prediction, nullptr, &response)) {
        return (Datum){};
    }
    return model->outputs > 1 ? datum_label(response_get_class(&response))
                              : datum_real(response_get_predicted(&response));
}

static Datum export_sql(Call *call) {
    const Model *model = read_cached_model(call);
    const Dialect *dialect = find_argument(call, "engine") ? read_engine(call) : &SQLITE_DIALECT;
    return datum_text(model && dialect ? model_export(model, dialect, &call->arena) : nullptr);
}

const SqlFunction MODEL_PREDICT_ROW = {.name = "model_predict_row",
                                       .arguments = {"model", "json"},
                                       .required = 2,
                                       .compute = predict_row};
const SqlFunction MODEL_SQL = {
    .name = "model_sql", .arguments = {"model", "engine"}, .required = 1, .compute = export_sql};
