#include "model/export.h"

#include "dialect/cell_sql.h"
#include "features/numeric.h"
#include "model/kind.h"

/* Includes categories: a numeric or date level must match in all its formats. */
static bool check_value_formats(const Sql *sql, const Model *model) {
    for (size_t i = 0; i < model->transformer.input_count; i++) {
        const Feature *feature = &model->transformer.features[i];
        if (!check_readable(sql, &feature->value_format, feature->name,
                            "and search again, or use model_predict")) {
            return false;
        }
    }
    return true;
}

/* NULL where it overflows, and where an exposure is not above 0, which has no logarithm. Of
 * several outputs only the largest matters, so `bias` is subtracted to break ties. */
static const char *build_output_sql(const Sql *like, const Model *model, size_t output,
                                    double bias) {
    Sql sql = sql_begin(like);
    put_real(&sql, model->base[output] - bias);
    put_sql(&sql, "\n + ");
    model->kind->put_output(&sql, model, output);
    if (model_get_exposure(model)) {
        put_filled(&sql, "\n + CASE WHEN @ > 0 THEN ln(@) END",
                   format_numeric_sql(&sql, model_get_exposure(model)), "");
    }
    return sql_fill(like, like->dialect->finite, sql_text(&sql), "");
}

/* The list of a kind's inputs, which are computed once for each row. NULL if it has none. */
static const char *list_inputs(const Sql *like, const Model *model) {
    if (!model->kind->put_inputs) {
        return nullptr;
    }
    Sql list = sql_begin(like);
    model->kind->put_inputs(&list, model);
    put_sql(&list, like->dialect->fence);
    return sql_text(&list);
}

/* Lists the outputs, named by `letter` and numbers from `first`. An output's tie-breaking bias is
 * `bias_step` times its index. `from` is a FROM clause, or empty. */
static const char *list_outputs(const Sql *sql, const Model *model, char letter, size_t first,
                                double bias_step, const char *from) {
    Sql list = sql_begin(sql);
    for (size_t output = 0; output < model->outputs; output++) {
        put_sql(&list, output ? ",\n" : "");
        put_sql(&list, build_output_sql(sql, model, output, bias_step * (double)output));
        put_alias(&list, letter, first + output);
    }
    put_filled(&list, "@$", from, sql->dialect->fence);
    return sql_text(&list);
}

/* Each member's outputs are a common table expression, since subqueries would nest too deeply for
 * SQLite's parser before 3.46; or, where `let` is a lambda, a struct. */
static const char *bind_members(const Sql *like, const Model *ensemble, const char *body) {
    const Dialect *dialect = like->dialect;
    Sql sql = sql_begin(like);
    for (size_t i = 0; i < ensemble->member_count; i++) {
        const Model *member = &ensemble->members[i];
        const char *inputs = list_inputs(like, member), *from = "";
        put_sql(&sql, i ? ",\n" : "");
        if (inputs && !dialect->let_is_lambda) {
            put_filled(&sql, "kfold_i@ AS (SELECT $),\n", DIGITS((double)i), inputs);
            from = SQL_FORMAT(like, "\nFROM kfold_i%zu AS kfold", i);
        }
        const char *outputs = list_outputs(like, member, 'm', i * member->outputs, 0, from);
        if (dialect->let_is_lambda) {
            outputs = sql_fill(like, "struct(@)", outputs, "");
            put_sql(&sql, inputs ? sql_fill(like, dialect->let, inputs, outputs) : outputs);
            put_alias(&sql, 'e', i);
        } else {
            put_filled(&sql, "kfold_e@ AS (SELECT $)", DIGITS((double)i), outputs);
        }
    }
    if (dialect->let_is_lambda) {
        return sql_fill(like, dialect->let, sql_text(&sql), body);
    }
    put_filled(&sql, "\nSELECT @ FROM (SELECT * FROM $", body,
               sql_list(like, "kfold_e@", ", ", nullptr, 0, ensemble->member_count));
    return sql_fill(like, "(WITH @$) AS kfold)", sql_text(&sql), dialect->fence);
}

/* `body` refers to the named inputs of the model's kind, or to its members' outputs. */
static const char *bind_inputs(const Sql *sql, const Model *model, const char *body) {
    return model->members ? bind_members(sql, model, body)
           : model->kind->put_inputs
               ? sql_fill(sql, sql->dialect->let, list_inputs(sql, model), body)
               : body;
}

/* `body` refers to the outputs as s0, s1 and so on. */
static const char *bind_outputs(const Sql *sql, const Model *model, const char *body) {
    bool has_from = model->kind->put_inputs && !sql->dialect->let_is_lambda;
    const char *from =
        has_from ? sql_fill(sql, "\nFROM (SELECT @) AS kfold", list_inputs(sql, model), "") : "";
    body = sql_fill(sql, sql->dialect->let, list_outputs(sql, model, 's', 0, CLASS_TIE_BIAS, from),
                    body);
    return has_from ? body : bind_inputs(sql, model, body);
}

void put_member_reference(Sql *sql, const Model *ensemble, size_t member, size_t output) {
    size_t index = member * ensemble->outputs + output;
    if (sql->dialect->let_is_lambda) {
        put_reference(sql, 'e', member);
        put_sql(sql, SQL_FORMAT(sql, ".kfold_m%zu", index));
    } else {
        put_reference(sql, 'm', index);
    }
}

static const char *build_prediction_sql(const Sql *sql, const Model *model) {
    const Link *link = model->link;
    const char *inverse_link =
        sql->dialect->raises_range_errors && link->guarded_sql ? link->guarded_sql : link->sql;
    return bind_inputs(
        sql, model,
        sql_fill(sql, inverse_link, build_output_sql(sql, model, 0, 0), sql->dialect->infinity));
}

/* Where columns are typed, the labels must all be numbers or all be text. */
static const char *build_label_sql(const Sql *sql, const Classes *classes, size_t index) {
    const Value *label = &classes->labels[index];
    if (label->kind != VALUE_NUMBER) {
        return sql_string(sql, label->text);
    }
    bool is_quoted = false;
    for (size_t i = 0; i < classes->count && has_typed_columns(sql->dialect); i++) {
        is_quoted |= classes->labels[i].kind != VALUE_NUMBER;
    }
    return SQL_FORMAT(sql, is_quoted ? "'%s'" : "%s", DIGITS(label->number));
}

static const char *build_argmax_class_sql(const Sql *sql, const Model *model) {
    Sql choice = sql_begin(sql);
    put_filled(&choice, "CASE @(", sql->dialect->greatest, "");
    for (size_t output = 0; output < model->outputs; output++) {
        put_sql(&choice, output ? ", " : "");
        put_reference(&choice, 's', output);
    }
    put_sql(&choice, ")");
    for (size_t output = 0; output < model->outputs; output++) {
        put_sql(&choice, " WHEN ");
        put_reference(&choice, 's', output);
        put_filled(&choice, " THEN @", build_label_sql(sql, &model->classes, output), "");
    }
    put_sql(&choice, " END");
    return bind_outputs(sql, model, sql_text(&choice));
}

const char *model_export(const Model *model, const Dialect *dialect, Arena *arena) {
    const Sql sql = {dialect, arena, {0}};
    if (!model->kind->put_output) {
        (void)FAIL(arena->error, "%s", model->kind->rejection);
        return nullptr;
    }
    if (!check_value_formats(&sql, model)) {
        return nullptr;
    }
    const char *text =
        (model->outputs > 1 ? build_argmax_class_sql : build_prediction_sql)(&sql, model);
    return arena->error->kind == ERROR_NONE ? text : nullptr;
}

void put_feature_code(Sql *sql, const Feature *feature, bool is_centred) {
    if (!feature->levels) {
        const char *value = feature->kind->format_value_sql(sql, feature);
        value = is_centred ? sql_subtract_center(sql, value, feature->mean) : value;
        put_imputed_sql(sql, feature, sql_fill(sql, sql->dialect->finite, value, ""), -INFINITY);
        return;
    }
    double *indexes = NEW(sql->arena, double, feature->level_count);
    for (size_t level = 0; indexes && level < feature->level_count; level++) {
        indexes[level] = (double)level;
    }
    if (indexes) {
        feature->kind->put_level_sql(sql, feature, indexes, -1);
    }
}
