/* A stored model, parsed and validated. */
#pragma once

#include "features/model_json.h"
#include "features/transformer.h"
#include "model/response.h"
#include "util/number.h"

typedef struct ModelKind ModelKind; /* see kind.h */
typedef struct Model Model;

struct Model {
    int format;
    const ModelKind *kind;
    const char *learner;
    json_t *params;
    const json_t *errors; /* for intervals_read; NULL if it has no such record */
    const Link *link;
    Classes classes;
    Feature class_levels; /* the classes as levels, for find_level */
    size_t outputs;
    double *base; /* by output: its value with each number at its mean and no indicator set */
    Transformer transformer;
    void *fitted; /* private to `kind` */
    /* The row being predicted, by input: a number or a level index. NaN for a missing number or an
     * unseen level. */
    double *row;
    /* The arguments of its search. They are part of the model, so their SQL is untrusted. */
    const char *target;
    json_t *folds, *options;
    bool has_legacy_sql; /* `target` and `where` have the semantics of release 0.2.0 */
    Model *members;      /* of an ensemble; they share its `row` */
    size_t member_count;
    double weight; /* of a member */
};

/* Allocates in `arena`. Fails if `text` is malformed or has a later format. */
bool model_read(Model *model, const char *text, Job *job, Arena *arena);

/* Returns the input that multiplies the prediction, or NULL. */
static inline const Feature *model_get_exposure(const Model *model) {
    const Transformer *inputs = &model->transformer;
    return inputs->input_count > inputs->feature_count ? &inputs->features[inputs->feature_count]
                                                       : nullptr;
}
