/* kfold_split_words: a search's split in words, such as "10 folds, at random (seed 7)". */
#include "split/spec.h"
#include "sqlite/functions/functions.h"

static const char *describe_constraint(const SplitSpec *spec, Call *call) {
    static const char *const constraints[] = {[CONSTRAINT_GROUP] = "by groups of",
                                              [CONSTRAINT_STRATIFY] = "stratified by",
                                              [CONSTRAINT_TIME] = "in the order of"};
    const char *text = "at random";
    if (spec->copy_names) {
        text = "at random, with copies kept together";
    } else if (spec->constraint != CONSTRAINT_NONE) {
        text = call_format(call, "%s %s", constraints[spec->constraint],
                           FORMAT_EXCERPT(spec->column_name));
    }
    return spec->strata_name
               ? call_format(call, "%s, %s %s", text, constraints[CONSTRAINT_STRATIFY],
                             FORMAT_EXCERPT(spec->strata_name))
               : text;
}

static const char *describe_kind(const SplitSpec *spec, sqlite3_int64 folds, sqlite3_int64 tested,
                                 Call *call) {
    switch (spec->kind) {
    case SPLIT_LOO:
        return "leave-one-out";
    case SPLIT_LOO_HAT:
        return "leave-one-out from the hat matrix, which is optimistic on small tables";
    case SPLIT_BY_COLUMN:
        return call_format(call, "%,lld folds, from the column %s", folds,
                           FORMAT_EXCERPT(spec->column_name));
    case SPLIT_BY_FLAG:
        return call_format(call, "one test set of %,lld rows, marked in %s", tested,
                           FORMAT_EXCERPT(spec->column_name));
    case SPLIT_HOLDOUT:
        return call_format(call, "%,lld rows held out, %s", tested,
                           describe_constraint(spec, call));
    default:
        return call_format(call, "%,lld folds, %s", folds, describe_constraint(spec, call));
    }
}

/* `folds` and `seed` are the search's arguments, or NULL for the default. */
static Datum describe_split(Call *call) {
    enum { FOLD_COUNT = 2, TESTED_ROWS };
    json_t *folds;
    SplitSpec spec;
    if (!read_json_argument(call, "folds", &folds) || !split_parse(&spec, folds, &call->arena)) {
        return (Datum){};
    }
    const char *text = describe_kind(&spec, sqlite3_value_int64(call->arguments[FOLD_COUNT]),
                                     sqlite3_value_int64(call->arguments[TESTED_ROWS]), call);
    if (spec.gap > 0) {
        text = call_format(call, "%s, with a gap of %,lld", text, (sqlite3_int64)spec.gap);
    }
    if (spec.repeats > 1) {
        text = call_format(call, "%s, repeated %,lld times", text, (sqlite3_int64)spec.repeats);
    }
    if (spec.kind <= SPLIT_HOLDOUT && spec.constraint != CONSTRAINT_TIME) {
        sqlite3_value *seed = find_argument(call, "seed");
        text =
            call_format(call, "%s (seed %d)", text, seed ? sqlite3_value_int(seed) : DEFAULT_SEED);
    }
    return datum_text(text);
}

const SqlFunction KFOLD_SPLIT_WORDS = {
    .name = "kfold_split_words",
    .arguments = {"folds", "seed", "fold_count", "tested_rows"},
    .required = 4,
    .compute = describe_split,
};
