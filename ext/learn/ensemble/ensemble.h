/* The learner that refits a stored ensemble. Its one point is a weighted sum of its members'
 * outputs. search/blend.h chooses the weights. */
#pragma once

#include "learn/learner.h"

typedef struct {
    Problem problem; /* only the learner, its options and one point */
    double weight;
} EnsembleMember;

/* Has only `name` and `compared_up_to`: no family and no methods. */
extern const Learner ENSEMBLE_TEMPLATE;

/* False for SVR, whose model holds training rows. */
bool can_join_ensemble(const Learner *learner);

/* The members must have one family, and outlive the result. NULL on failure. */
const Learner *ensemble_new_learner(const EnsembleMember *members, size_t count, Arena *arena);
