/* A stored ensemble: the weighted sum of its members' outputs. A member is a model of another kind
 * with the ensemble's inputs, classes and link. */
#include "model/export.h"
#include "model/kind.h"

constexpr int MAX_MEMBERS = 100;

/* A member indexes its levels by the values in the ensemble's `row`. */
static bool has_same_inputs(const Transformer *a, const Transformer *b) {
    bool is_same = a->feature_count == b->feature_count;
    for (size_t i = 0; is_same && i < a->feature_count; i++) {
        is_same = a->features[i].level_count == b->features[i].level_count;
    }
    return is_same;
}

static bool read_member(const Model *ensemble, const json_t *json, Model *member, Job *job,
                        Arena *arena) {
    *member = *ensemble;
    member->members = nullptr;
    member->member_count = 0;
    if (!model_read_text(json, "learner", &member->learner, arena) ||
        !model_read_object(json, "params", &member->params, arena) ||
        !model_read_object(json, "options", &member->options, arena) ||
        !model_read_number(json, "weight", &member->weight, arena) ||
        !model_read_kind(json, member, arena) || !model_read_base(json, member, arena) ||
        (json_object_get(json, "features") &&
         !transformer_deserialize(&member->transformer, json, member->format, arena))) {
        return false;
    }
    if (member->kind == &ENSEMBLE_MODEL || !member->kind->put_output ||
        member->link != ensemble->link || !(member->weight > 0 && member->weight <= 1) ||
        !has_same_inputs(&member->transformer, &ensemble->transformer)) {
        return model_reject_member(arena, "members");
    }
    member->transformer.input_count = member->transformer.feature_count; /* it adds no exposure */
    return member->kind->read(member, json, job, arena);
}

static bool read_members(Model *model, const json_t *json, Job *job, Arena *arena) {
    const json_t *members = json_object_get(json, "members");
    size_t count = json_array_size(members);
    if (count == 0 || count > MAX_MEMBERS) {
        return model_reject_member(arena, "members");
    }
    model->members = NEW(arena, Model, count);
    model->member_count = count;
    bool ok = model->members != nullptr;
    for (size_t i = 0; ok && i < count; i++) {
        ok = read_member(model, json_array_get(members, i), &model->members[i], job, arena);
    }
    return ok;
}

static void apply(const Model *model, double *outputs) {
    for (const Model *member = model->members; member < model->members + model->member_count;
         member++) {
        double values[MAX_CLASSES];
        for (size_t output = 0; output < model->outputs; output++) {
            values[output] = member->base[output];
        }
        member->kind->apply(member, values);
        for (size_t output = 0; output < model->outputs; output++) {
            outputs[output] += member->weight * values[output];
        }
    }
}

static void put_output(Sql *sql, const Model *model, size_t output) {
    for (size_t i = 0; i < model->member_count; i++) {
        put_filled(sql, i ? " + @ * " : "@ * ", sql_real(sql, model->members[i].weight), "");
        put_member_reference(sql, model, i, output);
    }
}

const ModelKind ENSEMBLE_MODEL = {
    .name = "ensemble",
    .read = read_members,
    .apply = apply,
    .on_missing = "was filled with the training mean, or in trees went as missing values did",
    .on_unseen = "was taken as the average of its levels, or in trees as a missing value",
    .put_output = put_output,
    .rejection = "an ensemble has no coefficients; use cv_importance, or model_coef on the model "
                 "of a linear row of the comparison"};
