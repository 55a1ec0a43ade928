/* Converts a fit's outputs for one row to a predicted number or class probabilities. */
#pragma once

#include "data/classes.h"
#include "util/json.h"

typedef struct {
    const char *name; /* in a stored model */
    bool has_classes;
    double min; /* of a prediction */

    /* Sets the predicted number, or the probability of each class. */
    void (*invert)(const double *outputs, size_t output_count, double *means);

    /* `invert` in SQL, for a single output: a template for sql_fill, in which $ is infinity.
     * `guarded_sql` is for PostgreSQL, where exp() fails out of range, and is NULL if `sql` is
     * valid. */
    const char *sql, *guarded_sql;
} Link;

/* Among three or more classes, a class's log-probability is reduced by this much per index before
 * the largest is chosen. So a tie goes to the first class despite rounding, also in SQL. */
constexpr double CLASS_TIE_BIAS = 1e-11;

/* LOGIT_LINK is the logit for two classes, and the inverse softmax for more. */
extern const Link IDENTITY_LINK, LOG_LINK, LOGIT_LINK;

/* Returns NULL if `name` is unknown. */
const Link *link_find(const char *name);

typedef struct {
    const Classes *classes;
    const double *threshold; /* of two classes, the positive one is predicted above this; or NULL */
    double means[MAX_CLASSES]; /* from a link; NaN if there was no fit */
} Response;

/* Returns the number, or the positive class's probability; NaN for NO_CLASS. */
static inline double response_get_predicted(const Response *response) {
    size_t positive = response->classes->positive;
    return positive == NO_CLASS ? NAN : response->means[positive];
}

/* Returns the observed value: `target`, or whether it is the positive class. */
double response_get_observed(const Response *response, double target);

/* Return the class at `index`, and the most probable class (the first if tied). Both return NULL
 * for regression. */
const Value *response_get_label(const Response *response, double index);
const Value *response_get_class(const Response *response);

/* Returns a new object of probabilities by class; NULL if out of memory. */
json_t *response_compute_probabilities(const Response *response);
