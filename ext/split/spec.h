/* The `folds` argument: how the rows are to be split. */
#pragma once

#include "split/copies.h"
#include "util/json.h"

constexpr int MAX_FOLDS = 100000; /* over all repeats */

typedef enum {
    SPLIT_K_FOLDS,
    SPLIT_HOLDOUT,
    SPLIT_LOO,
    SPLIT_LOO_HAT,
    SPLIT_BY_COLUMN, /* each value is a fold */
    SPLIT_BY_FLAG,   /* one value marks the test rows */
} SplitKind;

/* A constraint on K folds or a holdout. */
typedef enum {
    CONSTRAINT_NONE,
    CONSTRAINT_GROUP,
    CONSTRAINT_STRATIFY,
    CONSTRAINT_TIME
} SplitConstraint;

typedef struct {
    SplitKind kind;
    SplitConstraint constraint;
    size_t k; /* at most; exactly, if k_is_given */
    bool k_is_given;
    double test_fraction; /* of a holdout */
    size_t repeats, gap;  /* gap counts distinct times */
    const char *column_name;
    Column *column;          /* of the constraint, folds or flag, once declared */
    const char *strata_name; /* of "stratify" if the constraint is "group" */
    Column *strata;
    const ParsedCell *test_value;
    json_t *copy_names;      /* the key "copies", which is then the group, with no `column` */
    ColumnList copy_columns; /* the same, once declared */
    bool trains_on_missing;  /* rows with no time are in every training set */
    bool is_default, is_default_inner;
    bool is_independent; /* protect_split leaves it unchanged */
    bool is_protected;   /* protect_split has changed it */
    const char *notes;   /* from protect_split, a sentence per line; or NULL */
} SplitSpec;

/* `folds` is a number, a string, an object, or NULL for the default. The spec borrows from it. */
bool split_parse(SplitSpec *spec, json_t *folds, Arena *arena);

/* Finds the spec's column, if any, and declares the split's requirements on it. */
bool split_declare(SplitSpec *spec, Table *table);

/* `column` is NULL for groups of copies. */
void split_set_constraint(SplitSpec *spec, SplitConstraint constraint, Column *column);

/* Returns the `folds` object of K folds or a holdout, as a new reference; NULL on failure. */
json_t *split_to_json(const SplitSpec *spec);

/* The default split inside the training rows of `outer`: 5 folds of the same kind. */
SplitSpec split_default_inner(const SplitSpec *outer);

/* Sets members[i] to the member of `object` named keys[i]; a null counts as absent. The error for
 * any other key starts with `subject` and ends with `hint`. */
bool read_json_members(json_t *object, const char *subject, const char *const *keys, size_t count,
                       json_t **members, const char *hint, Error *error);

/* Also takes 1 and 0, which SQL's json_object() writes for them. An absent `json` is false. */
bool read_json_boolean(const json_t *json, const char *subject, bool *value, Error *error);
