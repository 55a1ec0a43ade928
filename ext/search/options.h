/* The `options` argument. */
#pragma once

#include "data/roles.h"
#include "learn/learner.h"
#include "util/job.h"
#include "util/json.h"

constexpr int DEFAULT_SEED = 7;

/* Which functions take an option. */
typedef enum {
    OPTIONS_READING = 1,    /* all that read a source */
    OPTIONS_SEARCHING = 2,  /* all but model_predict */
    OPTIONS_NESTING = 4,    /* cv_nested */
    OPTIONS_PREDICTING = 8, /* functions that refit a model */
    OPTIONS_APPLYING = 16,  /* model_predict */
    OPTIONS_OF_SEARCH = OPTIONS_READING | OPTIONS_SEARCHING,
} OptionScope;

/* Borrows from the JSON that it was read from. Pointers are NULL where an option is not given. */
typedef struct {
    json_t *features, *exclude, *categorical, *case_sensitive, *text; /* arrays of names */
    const char *where, *weights, *exposure, *key, *metric, *target;
    MissingPolicy missing;
    Decimal decimal;
    DateOrder dates;
    const ParsedCell *positive;
    int32_t seed;
    bool standardize, calendar;
    json_t *inner, *threshold, *interval;
    size_t threads, memory_mb, min_level_rows; /* 0 if not given */
    json_t *saved; /* the options that affect the result, stored in a model */
} Options;

bool options_init(Options *options, Arena *arena);

/* Merges an object, or NULL, into `options`. A null member restores the default. */
bool options_read(Options *options, json_t *json, OptionScope scope, Arena *arena);

/* Sets `choices` for the options of `learner`. Fails for another learner's option. */
bool options_choose(const Options *options, const Learner *learner, size_t *choices, Error *error);

void options_apply(const Options *options, Job *job);

/* False for an option that is for other learners only. */
bool option_applies(const char *key, const Learner *learner);
