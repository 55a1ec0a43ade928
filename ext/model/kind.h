/* A kind of stored model: how its fitted parameters are read, applied and written as SQL. The
 * model's Transformer handles the features for every kind. To add a kind, define a ModelKind in a
 * new file, as stored_rbf.c does, and list it in registry.c. */
#pragma once

#include "features/feature_kind.h"
#include "model/model.h"

struct ModelKind {
    const char *name; /* the model's member "kind" */
    const Link *link; /* NULL if the model's member "link" names it */

    /* Reads the members specific to the kind. */
    bool (*read)(Model *model, const json_t *json, Job *job, Arena *arena);

    /* Adds to the outputs, which start at the model's base, for the values in model->row. */
    void (*apply)(const Model *model, double *outputs);

    /* A prediction note's suffix for a missing number, and for an unseen level. */
    const char *on_missing, *on_unseen;

    /* A term's coefficient for one output. NULL if it has none. */
    double (*coefficient)(const Model *model, size_t term, size_t output);

    /* Writes SQL for the term that `apply` adds to one output. May be NULL. */
    void (*put_output)(Sql *sql, const Model *model, size_t output);

    /* NULL unless `put_output` refers to named values. This lists them, with put_alias. */
    void (*put_inputs)(Sql *sql, const Model *model);

    const char *rejection; /* the error message if a method above is NULL */
};

/* Terminated by NULL. */
extern const ModelKind *const MODEL_KINDS[];
extern const ModelKind ENSEMBLE_MODEL; /* not in MODEL_KINDS */

/* For ensembles. Respectively: reads "kind" and the link; "base"; the object `key`. */
bool model_read_kind(const json_t *json, Model *model, Arena *arena);
bool model_read_base(const json_t *json, Model *model, Arena *arena);
bool model_read_object(const json_t *parent, const char *key, json_t **object, Arena *arena);

/* For a kind's `read`: returns the member `key` of every term, which is an array if `outputs` is
 * above 1. NULL if one is malformed. */
double *model_read_term_numbers(const Model *model, const char *key, size_t outputs, Arena *arena);

/* For a kind that applies transformer_visit_terms. */
#define TERM_NOTES                                                                                 \
    .on_missing = "was filled with the training mean",                                             \
    .on_unseen = "was taken as the average of its levels"
