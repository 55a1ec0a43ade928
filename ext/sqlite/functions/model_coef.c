/* model_coef: the intercept, then one row per term; repeated per class if there are three or more.
 */
#include "model/kind.h"
#include "sqlite/functions/functions.h"
#include "util/exact_sum.h"

static const char *format_level_name(const Feature *feature, const Value *level, Arena *arena) {
    const char *name = or_empty(format_feature_name(feature, arena));
    if (level->kind == VALUE_NUMBER) {
        return arena_format(arena, "%s=%s", name, DIGITS(level->number));
    }
    return arena_format(arena, "%s=%s", name, level->text ? level->text : "(missing)");
}

/* Returns the output with every term at 0. model->base has numeric terms at their means. */
static double compute_intercept(const Model *model, size_t output) {
    ExactSum intercept = {.rounded = model->base[output]};
    for (size_t i = 0; i < model->transformer.feature_count; i++) {
        const Feature *feature = &model->transformer.features[i];
        if (!feature->levels) {
            exact_add_product(&intercept, model->kind->coefficient(model, feature->term, output),
                              -feature->mean);
        }
    }
    return exact_sum_get(intercept);
}

static Datum get_class(const Model *model, size_t output) {
    return datum_label(model->outputs > 1 ? &model->classes.labels[output] : nullptr);
}

/* `level` is NULL for a numeric feature. */
static void add_term(Call *call, const Model *model, size_t output, const Feature *feature,
                     const Level *level) {
    double estimate = model->kind->coefficient(model, level ? level->term : feature->term, output);
    const char *name = level ? format_level_name(feature, &level->value, &call->arena)
                             : format_feature_name(feature, &call->arena);
    ADD_CELLS(call, datum_text(name), datum_text(feature->name),
              datum_label(level ? &level->value : nullptr), datum_real(estimate),
              datum_real(estimate * (level ? level->sd : feature->sd)), get_class(model, output));
}

static void add_rows(Call *call) {
    const Model *model = read_model(call);
    if (!model || !(model->kind->coefficient || FAIL(&call->error, "%s", model->kind->rejection))) {
        return;
    }
    /* Adding a constant to every class's intercept changes no probability. As in glmnet, they are
     * made to sum to 0. */
    double mean = 0;
    for (size_t output = 0; model->outputs > 1 && output < model->outputs; output++) {
        mean += compute_intercept(model, output) / (double)model->outputs;
    }
    for (size_t output = 0; output < model->outputs && job_continues(&call->job); output++) {
        ADD_CELLS(call, datum_text("(intercept)"), (Datum){}, (Datum){},
                  datum_real(compute_intercept(model, output) - mean), (Datum){},
                  get_class(model, output));
        for (size_t i = 0; i < model->transformer.feature_count; i++) {
            const Feature *feature = &model->transformer.features[i];
            if (!feature->levels) {
                add_term(call, model, output, feature, nullptr);
            }
            for (size_t j = 0; feature->levels && j < feature->level_count; j++) {
                if (feature->levels[j].term != NO_TERM) {
                    add_term(call, model, output, feature, &feature->levels[j]);
                }
            }
        }
    }
}

const SqlFunction MODEL_COEF = {
    .name = "model_coef",
    .arguments = {"model"},
    .required = 1,
    .columns =
        "term TEXT, feature TEXT, level, estimate REAL, standardized REAL, class " CLASS_TYPE,
    .add_rows = add_rows,
};
