/* Stored models whose outputs are linear in their terms. `fitted` has the coefficients, by
 * term and then by output. */
#include "features/numeric.h"
#include "model/kind.h"

static bool read_coefficients(Model *model, const json_t *, Job *, Arena *arena) {
    model->fitted = model_read_term_numbers(model, "estimate", model->outputs, arena);
    return model->fitted != nullptr;
}

static inline double get_coefficient(const Model *model, size_t term, size_t output) {
    return ((const double *)model->fitted)[term * model->outputs + output];
}

ALWAYS_INLINE void add_to_sum(const void *coefficients, size_t term, double value, double *sum) {
    *sum += ((const double *)coefficients)[term] * value;
}

ALWAYS_INLINE void add_to_each(const void *context, size_t term, double value, double *outputs) {
    const Model *model = context;
    for (size_t output = 0; output < model->outputs; output++) {
        outputs[output] += get_coefficient(model, term, output) * value;
    }
}

static void apply(const Model *model, double *outputs) {
    if (model->outputs > 1) {
        transformer_visit_terms(&model->transformer, model->row, add_to_each, model, outputs);
        return;
    }
    double sum = outputs[0]; /* a local can stay in a register */
    transformer_visit_terms(&model->transformer, model->row, add_to_sum, model->fitted, &sum);
    outputs[0] = sum;
}

typedef struct {
    const Model *model;
    size_t output;
} LinearOutput;

static void put_category(Sql *sql, const LinearOutput *linear, const Feature *feature) {
    double *effects = NEW(sql->arena, double, feature->level_count), unseen = 0;
    for (size_t i = 0; effects && i < feature->level_count; i++) {
        const Level *level = &feature->levels[i];
        effects[i] = level->term != NO_TERM
                         ? get_coefficient(linear->model, level->term, linear->output)
                         : 0;
        unseen += isnan(level->fraction) ? 0 : level->fraction * effects[i];
    }
    if (effects) {
        feature->kind->put_level_sql(sql, feature, effects, unseen);
    }
}

static void put_feature(Sql *sql, const void *context, size_t index) {
    const LinearOutput *linear = context;
    const Feature *feature = &linear->model->transformer.features[index];
    if (feature->levels) {
        put_category(sql, linear, feature);
        return;
    }
    const char *term = sql_fill(
        sql, "@ * ($)",
        sql_real(sql, get_coefficient(linear->model, feature->term, linear->output)),
        sql_subtract_center(sql, feature->kind->format_value_sql(sql, feature), feature->mean));
    put_imputed_sql(sql, feature, term, 0);
}

static void put_output(Sql *sql, const Model *model, size_t output) {
    put_sum(sql, put_feature, &(LinearOutput){model, output}, model->transformer.feature_count);
}

#define LINEAR_METHODS                                                                             \
    .read = read_coefficients, .apply = apply, TERM_NOTES, .coefficient = get_coefficient,         \
    .put_output = put_output

const ModelKind LINEAR_MODEL = {.name = "linear", .link = &IDENTITY_LINK, LINEAR_METHODS};
const ModelKind LOGISTIC_MODEL = {.name = "logistic", .link = &LOGIT_LINK, LINEAR_METHODS};
const ModelKind POISSON_MODEL = {.name = "poisson", .link = &LOG_LINK, LINEAR_METHODS};
