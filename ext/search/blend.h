/* The ensemble of a comparison. It is a learner with no parameters, which fits weights to its
 * members' held-out outputs and so refits no fold. Each fold is predicted with weights that were
 * fitted without its targets. */
#pragma once

#include "search/search.h"

typedef struct {
    const char *name;
    size_t candidate;       /* its index in the comparison */
    const double **outputs; /* by repeat; see saved_predictions.h */
    json_t *model;          /* NULL unless models are requested */
    double weight;          /* fitted on all the folds; see blend_round_weights */
} BlendMember;

typedef struct {
    Learner learner;
    BlendMember *members; /* with capacity for every candidate */
    size_t member_count;
    double bytes;         /* of the members' outputs */
    size_t metric;        /* of the family; the weights minimize it */
    size_t repeat_count;  /* that its search has begun */
    json_t *shared_model; /* the members of a stored ensemble that describe its inputs */
} Blend;

/* Returns a blend with no members, or NULL on failure. */
Blend *blend_new(const Family *family, size_t capacity, Arena *arena);

/* Sets the model of the next member to the best point of `search`, which must have been refitted.
 * `arguments` are those of its model. */
bool blend_add_model(Blend *blend, const Search *search, json_t *arguments, Arena *arena);

/* After the blend's search: sets each weight to its mean over the repeats, in whole thousandths
 * that sum to 1. Returns the member with the largest. */
const BlendMember *blend_round_weights(Blend *blend);

/* Each returns a new object, or NULL on failure: the nonzero weights by name; the stored model. */
json_t *blend_write_params(const Blend *blend);
json_t *blend_write_model(const Blend *blend, const Search *search, json_t *arguments);
