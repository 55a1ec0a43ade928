#include "search/request.h"

#include <string.h>

#include "data/lookup.h"
#include "features/calendar.h"
#include "features/words.h"
#include "parse/column_name.h"

static void reserve_column(Column *column, Role role, const char *reason, const char *note) {
    if (column && column->role == ROLE_UNDECIDED && !column->is_named) {
        column_set_role(column, role, reason, note);
    }
}

static void declare_features(const Options *options, Table *table) {
    Error *error = table->arena->error;
    if (options->features && json_array_size(options->features) == 0) {
        (void)FAIL(error,
                   "the option features is empty; name a column, or leave it out to use all");
    }
    ColumnList features = require_columns(table, options->features, "for the option features");
    for (size_t i = 0; i < features.count; i++) {
        Column *column = features.items[i];
        if (column->role == ROLE_TARGET || column->role == ROLE_FOLD) {
            (void)FAIL(error, "\"%s\" cannot be a feature, as the %s; take it out of features",
                       FORMAT_EXCERPT(column->name),
                       column->role == ROLE_FOLD ? "folds come from it" : "target comes from it");
        }
        column->is_named = true;
        column->role = ROLE_UNDECIDED;
    }
}

static void declare_exclusions(const Options *options, Table *table) {
    ColumnList excluded = require_columns(table, options->exclude, "for the option exclude");
    for (size_t i = 0; i < excluded.count; i++) {
        if (excluded.items[i]->is_named) {
            (void)FAIL(table->arena->error,
                       "\"%s\" is in both features and exclude; take it out of one",
                       FORMAT_EXCERPT(excluded.items[i]->name));
        }
        reserve_column(excluded.items[i], ROLE_EXCLUDED, nullptr, "named in exclude");
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (options->features || table->columns[i].is_hidden) {
            reserve_column(&table->columns[i], ROLE_EXCLUDED, "not_in_features",
                           "not named in features");
        }
    }
}

static void declare_categories(const Request *request, Table *table) {
    const Options *options = &request->options;
    /* A stored regression model may list its target here, which earlier releases ignored. */
    bool is_number_of_model = request->model && request->model->classes.count == 0;
    ColumnList columns = require_columns(table, options->categorical, "for the option categorical");
    for (size_t i = 0; i < columns.count; i++) {
        Column *column = columns.items[i];
        column->is_categorical = (column != table->target || !is_number_of_model) &&
                                 (!table->weight || column != table->weight) &&
                                 (!table->exposure || column != table->exposure);
    }
    columns = require_columns(table, options->case_sensitive, "for the option case_sensitive");
    for (size_t i = 0; i < columns.count; i++) {
        columns.items[i]->is_case_sensitive = true;
    }
}

static void declare_terms(const Options *options, Table *table) {
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        bool has_calendar = options->calendar && !has_birth_name(column->name);
        column->calendar_parts = has_calendar ? (1U << PART_COUNT) - 1 : 0;
        column->min_level_rows = options->min_level_rows;
    }
    ColumnList columns = require_columns(table, options->text, "for the option text");
    for (size_t i = 0; i < columns.count; i++) {
        Column *column = columns.items[i];
        column->is_text = column->role == ROLE_UNDECIDED;
        if (column->is_categorical) {
            (void)FAIL(table->arena->error,
                       "\"%s\" is in both text and categorical; remove it from one",
                       FORMAT_EXCERPT(column->name));
        }
    }
}

/* Rows of one case leak even if its identifier is no feature, so identifiers are always read. */
static void declare_identifiers(Table *table) {
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        column->may_name_cases = !column->is_hidden && !column->is_time &&
                                 column->role != ROLE_TARGET && column != table->weight &&
                                 column != table->exposure &&
                                 (column->is_row_key || has_identifier_name(column->name));
    }
}

static void reject_two_roles(const Table *table, const Column *column, const char *roles) {
    (void)FAIL(table->arena->error,
               "\"%s\" cannot be both %s; select it twice, under two names, if that is meant",
               FORMAT_EXCERPT(column->name), roles);
}

static void declare_single_columns(const Options *options, Table *table) {
    table->weight = require_column(table, options->weights, "for the option weights");
    if (table->weight && table->weight == table->target) {
        reject_two_roles(table, table->weight, "the target and the weights");
    }
    Column *exposure = table->exposure =
        require_column(table, options->exposure, "for the option exposure");
    if (exposure && (exposure->is_named || exposure == table->target)) {
        reject_two_roles(table, exposure,
                         exposure->is_named ? "the exposure and a feature"
                                            : "the exposure and the target");
    }
    reserve_column(table->weight, ROLE_WEIGHT, nullptr, nullptr);
    reserve_column(exposure, ROLE_EXPOSURE, nullptr, nullptr);
    reserve_column(require_column(table, options->key, "for the option key"), ROLE_KEY, nullptr,
                   nullptr);
}

static void restrict_to_model_terms(const Transformer *transformer, size_t first, Column *column,
                                    Arena *arena) {
    column->model_features = &transformer->features[first];
    size_t count = transformer_find_column_end(transformer, first) - first;
    unsigned parts = 0;
    for (size_t i = 0; i < count; i++) {
        parts |= 1U << get_calendar_part(column->model_features[i].kind);
    }
    column->calendar_parts &= parts;
    column->vocabulary = get_model_vocabulary(column->model_features, count, arena);
    column->is_text = column->vocabulary != nullptr;
}

/* Columns added to the source since the model was fitted may be its predictions. Naming one of its
 * features as the key must not change the fit. */
static void restrict_to_model(const Request *request, Table *table) {
    const Model *model = request->model;
    bool *is_in_model = NEW(table->arena, bool, table->column_count);
    for (size_t i = 0; is_in_model && i < model->transformer.feature_count;
         i = transformer_find_column_end(&model->transformer, i)) {
        const Feature *feature = &model->transformer.features[i];
        Column *column = require_column(table, feature->name, "for the model");
        if (!column) {
            return;
        }
        column->role = column->role == ROLE_KEY ? ROLE_UNDECIDED : column->role;
        column->is_model_number |= !feature->levels && !column->is_categorical;
        column->may_name_cases &= !column->is_model_number;
        is_in_model[column - table->columns] = true;
        if (!request->changes_terms) {
            restrict_to_model_terms(&model->transformer, i, column, table->arena);
        }
    }
    const char *group_name = json_string_value(json_object_get(model->folds, "group"));
    Column *group = group_name ? find_column(table, group_name) : nullptr;
    if (group && !group->is_model_number) { /* other folds may need the same protection */
        group->may_name_cases = true;
    }
    for (size_t i = 0; is_in_model && i < table->column_count; i++) {
        if (!is_in_model[i]) {
            reserve_column(&table->columns[i], ROLE_EXCLUDED, "not_in_features",
                           "not a feature of the model");
        }
    }
}

/* The steps continue after an error; only the first is recorded. */
bool request_declare(Request *request, Table *table) {
    if (!split_declare(&request->split, table) || !split_declare(&request->inner, table)) {
        return false;
    }
    declare_features(&request->options, table);
    declare_single_columns(&request->options, table);
    declare_identifiers(table);
    declare_exclusions(&request->options, table);
    declare_categories(request, table);
    declare_terms(&request->options, table);
    if (request->model) {
        restrict_to_model(request, table);
    }
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        column->is_stored |= column->role == ROLE_UNDECIDED || column->may_name_cases ||
                             column == table->weight || column == table->exposure;
    }
    return table->arena->error->kind == ERROR_NONE;
}

json_t *request_to_json(const Request *request, Arena *arena) {
    return json_adopt(
        arena, json_pack("{so so sO? sO si}", "source",
                         json_from_bytes(request->source, strlen(request->source)), "target",
                         json_from_bytes(request->target, strlen(request->target)), "folds",
                         request->folds, "options", request->options.saved, "sql_version", 2));
}
