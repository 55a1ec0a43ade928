/* model_read: validates a stored model's JSON, and reads the members common to all kinds. */
#include <string.h>

#include "features/category.h"
#include "model/kind.h"
#include "model/write.h"

static bool read_numbers(const json_t *object, const char *key, size_t outputs, double *numbers,
                         Arena *arena) {
    if (outputs == 1) {
        return model_read_number(object, key, numbers, arena);
    }
    const json_t *array = json_object_get(object, key);
    bool ok = json_array_size(array) == outputs;
    for (size_t i = 0; ok && i < outputs; i++) {
        ok = json_is_number(json_array_get(array, i));
        numbers[i] = json_number_value(json_array_get(array, i));
    }
    return ok || model_reject_member(arena, key);
}

double *model_read_term_numbers(const Model *model, const char *key, size_t outputs, Arena *arena) {
    const json_t *terms = model->transformer.term_objects;
    double *numbers = NEW(arena, double, json_array_size(terms) * outputs);
    for (size_t i = 0; numbers && i < json_array_size(terms); i++) {
        if (!read_numbers(json_array_get(terms, i), key, outputs, numbers + i * outputs, arena)) {
            return nullptr;
        }
    }
    return numbers;
}

static bool read_classes(const json_t *json, Model *model, Arena *arena) {
    const json_t *labels = json_object_get(json, "classes"),
                 *positive = json_object_get(json, "positive");
    size_t count = json_array_size(labels);
    Feature *levels = &model->class_levels;
    model->classes = (Classes){NEW(arena, Value, count), count, count == 2 ? 1 : NO_CLASS};
    if (!feature_init_levels(levels, count, arena) || arena->failed || count < 2 ||
        count > MAX_CLASSES) {
        return model_reject_member(arena, "classes");
    }
    for (size_t i = 0; i < count; i++) {
        Value *label = &levels->levels[i].value;
        if (!model_read_label(json_array_get(labels, i), "classes", label, arena) ||
            label->kind == VALUE_MISSING || !feature_index_level(levels, i, arena)) {
            return model_reject_member(arena, "classes");
        }
        model->classes.labels[i] = *label;
        if (json_is_number(positive) && json_number_value(positive) == (double)i) {
            model->classes.positive = i;
        }
    }
    return true;
}

bool model_read_kind(const json_t *json, Model *model, Arena *arena) {
    const char *name;
    if (!model_read_text(json, "kind", &name, arena)) {
        return false;
    }
    model->kind = strcmp(name, ENSEMBLE_MODEL.name) == 0 ? &ENSEMBLE_MODEL : nullptr;
    for (const ModelKind *const *listed = MODEL_KINDS; *listed; listed++) {
        model->kind = strcmp(name, (*listed)->name) == 0 ? *listed : model->kind;
    }
    if (!model->kind) {
        return model_reject_member(arena, "kind");
    }
    model->link = model->kind->link ? model->kind->link
                                    : link_find(json_string_value(json_object_get(json, "link")));
    return model->link || model_reject_member(arena, "link");
}

bool model_read_base(const json_t *json, Model *model, Arena *arena) {
    model->outputs = output_count(&model->classes);
    model->base = NEW(arena, double, model->outputs);
    return !arena->failed && read_numbers(json, "base", model->outputs, model->base, arena);
}

static bool read_fitted(const json_t *json, Model *model, Job *job, Arena *arena) {
    if (!model_read_kind(json, model, arena) ||
        (model->link->has_classes && !read_classes(json, model, arena)) ||
        !model_read_base(json, model, arena) ||
        !transformer_deserialize(&model->transformer, json, model->format, arena)) {
        return false;
    }
    if (model_get_exposure(model) && model->link != &LOG_LINK) {
        return model_reject_member(arena, "exposure");
    }
    model->row = NEW(arena, double, model->transformer.input_count);
    return model->row && model->kind->read(model, json, job, arena);
}

static json_t *parse_model(const char *text, Job *job, Arena *arena) {
    if (!looks_like_json(text)) {
        (void)FAIL(arena->error, "\"%s\" is not a model; %s", FORMAT_EXCERPT(text), MODEL_REMEDY);
        return nullptr;
    }
    Error problem = {};
    Error *error = arena->error;
    arena->error = &problem;
    json_t *json = json_parse(arena, text, "the model", job);
    arena->error = error;
    if (problem.kind == ERROR_MEMORY) {
        (void)FAIL_MEMORY(error);
    } else if (!json) {
        (void)FAIL(error, "the model is damaged: it is not valid JSON, and may be cut short; %s",
                   MODEL_REMEDY);
    }
    return json;
}

static bool read_format(const json_t *json, Model *model, Arena *arena) {
    const json_t *format = json_object_get(json, "format");
    if (!format) {
        return FAIL(arena->error, "this JSON is not a model, as it has no \"format\"; %s",
                    MODEL_REMEDY);
    }
    if (json_number_value(format) > MAX_MODEL_FORMAT) {
        return FAIL(arena->error,
                    "the model has format %s, and this version of kfold reads up to format %d; "
                    "upgrade kfold",
                    format_json_excerpt(format).text, MAX_MODEL_FORMAT);
    }
    model->format = (int)fmax(0, json_number_value(format));
    return (model->format >= 1 && model->format == json_number_value(format)) ||
           model_reject_member(arena, "format");
}

bool model_read_object(const json_t *parent, const char *key, json_t **object, Arena *arena) {
    *object = json_object_get(parent, key);
    return json_is_object(*object) || model_reject_member(arena, key);
}

bool model_read(Model *model, const char *text, Job *job, Arena *arena) {
    *model = (Model){};
    const json_t *json = parse_model(text, job, arena);
    json_t *search;
    if (!json || !read_format(json, model, arena) ||
        !model_read_text(json, "learner", &model->learner, arena) ||
        !model_read_object(json, "params", &model->params, arena) ||
        !model_read_object(json, "search", &search, arena) ||
        !model_read_text(search, "target", &model->target, arena) ||
        !model_read_object(search, "options", &model->options, arena)) {
        return false;
    }
    model->errors = json_object_get(json, "errors");
    model->folds = json_object_get(search, "folds");
    model->has_legacy_sql = !json_object_get(search, "sql_version");
    return read_fitted(json, model, job, arena);
}
