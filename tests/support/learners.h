/* The registry's learners, so that a test of every learner covers a new one unchanged. */
#pragma once

typedef struct {
    const char *name, *loss;
    bool has_classes;
    bool is_whole;     /* its first parameter is an integer */
    const char *point; /* a grid of one point that is quick to fit, as JSON */
    const char *pair;  /* the same, with two values of the first parameter */
    const char *rest;  /* the point's other parameters, as SQL result columns, each after a comma */
    const char *first; /* the first parameter's name */
} RegisteredLearner;

constexpr int MAX_LEARNERS = 32;

/* The list ends with a NULL name; valid until the test ends. */
const RegisteredLearner *list_learners();
