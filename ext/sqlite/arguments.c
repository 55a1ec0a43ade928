#include "sqlite/arguments.h"

#include <string.h>

sqlite3_value *find_argument(const Call *call, const char *name) {
    for (size_t i = 0; call->argument_names[i]; i++) {
        sqlite3_value *value = call->arguments[i];
        if (value && strcmp(call->argument_names[i], name) == 0) {
            return sqlite3_value_type(value) == SQLITE_NULL ? nullptr : value;
        }
    }
    return nullptr;
}

const char *read_text_argument(Call *call, const char *name, const char *expected) {
    sqlite3_value *value = find_argument(call, name);
    if (value && sqlite3_value_type(value) == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_value_text(value);
        return text ? text : arena_record_failure(&call->arena);
    }
    IntegerText storage;
    Value found = {.kind = VALUE_MISSING};
    if (value && !read_sql_label(value, &storage, &found)) {
        return arena_record_failure(&call->arena);
    }
    (void)FAIL(&call->error, "%s must be %s, not %s", name, expected,
               format_value_excerpt(&found).text);
    return nullptr;
}

bool read_json_argument(Call *call, const char *name, json_t **json) {
    Arena *arena = &call->arena;
    sqlite3_value *value = find_argument(call, name);
    *json = nullptr;
    if (value && isfinite(get_stored_number(value))) {
        *json = json_adopt(arena, json_real(get_stored_number(value)));
        return *json != nullptr;
    }
    const char *text = value ? read_text_argument(call, name, "a finite number or text") : nullptr;
    if (text) {
        *json = looks_like_json(text) ? json_parse(arena, text, name, nullptr)
                                      : json_adopt(arena, json_from_bytes(text, strlen(text)));
    }
    return !value || *json;
}

const Dialect *read_engine(Call *call) {
    const char *name = read_text_argument(call, "engine", "a name such as 'postgres'");
    return name ? find_dialect(name, &call->error) : nullptr;
}

const char *read_model_text(Call *call) {
    sqlite3_value *value = find_argument(call, "model");
    /* readfile() gives a blob. */
    if (value && sqlite3_value_type(value) == SQLITE_BLOB && sqlite3_value_bytes(value) > 0) {
        Datum bytes = datum_from_value(value);
        return datum_copy(&bytes, &call->arena) ? bytes.bytes : nullptr;
    }
    return read_text_argument(call, "model", "the hidden column `model` of a search");
}

Model *read_model(Call *call) {
    Model *model = NEW(&call->arena, Model, 1);
    const char *text = model ? read_model_text(call) : nullptr;
    return text && model_read(model, text, &call->job, &call->arena) ? model : nullptr;
}

bool read_source_request(Call *call, OptionScope scope, const Model *model, Request *request) {
    *request = (Request){.source = read_text_argument(call, "source", A_SOURCE)};
    Arena *arena = &call->arena;
    Options *options = &request->options;
    json_t *json;
    if (!request->source || !options_init(options, arena) ||
        (model && !options_read(options, model->options, OPTIONS_OF_SEARCH, arena))) {
        return false;
    }
    const Options stored = *options;
    if (!read_json_argument(call, "options", &json) || !options_read(options, json, scope, arena)) {
        return false;
    }
    options_apply(options, &call->job);
    request->where_is_stored = options->where && options->where == stored.where;
    request->has_legacy_sql = model && model->has_legacy_sql;
    bool chooses_features =
        options->features != stored.features || options->exclude != stored.exclude;
    request->changes_terms = json_object_get(json, "calendar") || options->text != stored.text ||
                             options->categorical != stored.categorical ||
                             options->min_level_rows != stored.min_level_rows;
    request->model = chooses_features ? nullptr : model;
    return true;
}

static bool read_splits(Call *call, OptionScope scope, const Model *model, Request *request) {
    Arena *arena = &call->arena;
    if (!read_json_argument(call, "folds", &request->folds)) {
        return false;
    }
    bool is_recorded = !request->folds && model;
    if (is_recorded) {
        request->folds = model->folds;
    }
    if (!split_parse(&request->split, request->folds, arena)) {
        return false;
    }
    request->split.is_independent |= is_recorded; /* the search already protected this split */
    if (request->options.inner) {
        return split_parse(&request->inner, request->options.inner, arena);
    }
    if (scope & OPTIONS_NESTING) {
        request->inner = split_default_inner(&request->split);
    }
    return true;
}

bool read_request(Call *call, OptionScope scope, const Model *model, Request *request) {
    if (!read_source_request(call, scope, model, request)) {
        return false;
    }
    request->target_is_stored = model && !request->options.target;
    if (model) {
        request->target = request->target_is_stored ? model->target : request->options.target;
    } else {
        request->target = read_text_argument(call, "target",
                                             "a column's name or an expression, in single quotes");
    }
    return request->target && read_splits(call, scope, model, request);
}

SearchSpec *read_model_search(Call *call) {
    SearchSpec *spec = NEW(&call->arena, SearchSpec, 1);
    Model *model = spec ? read_model(call) : nullptr;
    bool ok = model &&
              read_request(call, OPTIONS_OF_SEARCH | OPTIONS_PREDICTING, model, &spec->request) &&
              spec_set_model(spec, model, &call->arena);
    return ok ? spec : nullptr;
}
