#include "split/spec.h"

#include <string.h>

#include "data/lookup.h"
#include "parse/json_cell.h"
#include "util/number.h"
#include "util/numeric.h"

constexpr int DEFAULT_FOLDS = 10;
constexpr int DEFAULT_INNER_FOLDS = 5;

/* These keys are in SplitConstraint order. */
typedef enum {
    KEY_COLUMN,
    KEY_GROUP,
    KEY_STRATIFY,
    KEY_TIME,
    KEY_K,
    KEY_TEST,
    KEY_REPEATS,
    KEY_GAP,
    KEY_TEST_VALUE,
    KEY_COPIES,
    KEY_TRAIN_MISSING,
    KEY_INDEPENDENT,
    KEY_COUNT
} Key;

static const char *const KEYS[KEY_COUNT] = {"column",     "group",  "stratify",      "time",
                                            "k",          "test",   "repeats",       "gap",
                                            "test_value", "copies", "train_missing", "independent"};

static bool set_k(SplitSpec *spec, double k, Error *error) {
    if (k > MAX_FOLDS) {
        return FAIL(error, "%s folds is over the limit of 100,000; use fewer, or 'loo_hat'",
                    DIGITS(k));
    }
    spec->k = (size_t)k;
    spec->k_is_given = true;
    return true;
}

static bool parse_number(SplitSpec *spec, double number, Error *error) {
    if (number > 0 && number < 1) {
        spec->kind = SPLIT_HOLDOUT;
        spec->test_fraction = number;
        return true;
    }
    if (number < 2 || number != floor(number)) {
        return FAIL(error,
                    "folds cannot be %s; give a whole number of folds from 2 up, or a fraction to "
                    "hold out between 0 and 1",
                    DIGITS(number));
    }
    return set_k(spec, number, error);
}

static bool parse_text(SplitSpec *spec, const char *text, Error *error) {
    Value value = value_from_text(text, strlen(text));
    if (value_is_number(&value)) {
        return parse_number(spec, value.number, error);
    }
    if (names_equal(text, "loo")) {
        spec->kind = SPLIT_LOO;
    } else if (names_equal(text, "loo_hat")) {
        spec->kind = SPLIT_LOO_HAT;
    } else {
        spec->kind = SPLIT_BY_COLUMN;
        spec->column_name = text;
    }
    return true;
}

bool read_json_members(json_t *object, const char *subject, const char *const *keys, size_t count,
                       json_t **members, const char *hint, Error *error) {
    const char *name;
    json_t *member;
    json_object_foreach(object, name, member) {
        size_t key = 0;
        while (key < count && !names_equal(name, keys[key])) {
            key++;
        }
        if (key == count) {
            return FAIL(error, "%s has no key \"%s\"; %s%s", subject, FORMAT_EXCERPT(name),
                        suggest_name(name, keys, count, "keys").text, hint);
        }
        members[key] = json_is_null(member) ? nullptr : member;
    }
    return true;
}

bool read_json_boolean(const json_t *json, const char *subject, bool *value, Error *error) {
    *value = json_is_true(json) || json_number_value(json) == 1;
    return !json || json_is_boolean(json) ||
           (json_is_number(json) && json_number_value(json) == *value) ||
           FAIL(error, "%s must be true or false, not %s", subject, format_json_excerpt(json).text);
}

static bool check_combination(json_t *const members[KEY_COUNT], Error *error) {
    static const Key exclusive[][2] = {
        {KEY_COLUMN, KEY_GROUP}, {KEY_COLUMN, KEY_STRATIFY}, {KEY_COLUMN, KEY_TIME},
        {KEY_COLUMN, KEY_K},     {KEY_COLUMN, KEY_TEST},     {KEY_COLUMN, KEY_REPEATS},
        {KEY_GROUP, KEY_TIME},   {KEY_STRATIFY, KEY_TIME},   {KEY_TIME, KEY_REPEATS},
        {KEY_K, KEY_TEST},       {KEY_COLUMN, KEY_COPIES},   {KEY_GROUP, KEY_COPIES},
        {KEY_TIME, KEY_COPIES}};
    static const Key dependent[][2] = {
        {KEY_GAP, KEY_TIME}, {KEY_TEST_VALUE, KEY_COLUMN}, {KEY_TRAIN_MISSING, KEY_TIME}};
    for (size_t i = 0; i < COUNT_OF(exclusive); i++) {
        if (members[exclusive[i][0]] && members[exclusive[i][1]]) {
            return FAIL(error, "folds cannot have both \"%s\" and \"%s\"; keep one of them",
                        KEYS[exclusive[i][0]], KEYS[exclusive[i][1]]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(dependent); i++) {
        if (members[dependent[i][0]] && !members[dependent[i][1]]) {
            return FAIL(error, "\"%s\" in folds needs \"%s\" beside it, naming a column",
                        KEYS[dependent[i][0]], KEYS[dependent[i][1]]);
        }
    }
    return true;
}

static bool read_column(SplitSpec *spec, json_t *const members[KEY_COUNT], Arena *arena) {
    for (Key key = KEY_COLUMN; key <= KEY_TIME; key++) {
        if (!members[key]) {
            continue;
        }
        const char *name = json_to_bytes(arena, members[key]);
        if (!name) {
            return FAIL(arena->error, "\"%s\" in folds must be a column's name, not %s", KEYS[key],
                        format_json_excerpt(members[key]).text);
        }
        if (spec->constraint == CONSTRAINT_GROUP) {
            spec->strata_name = name;
            continue;
        }
        spec->column_name = name;
        spec->constraint = (SplitConstraint)key;
        spec->kind = key == KEY_COLUMN ? SPLIT_BY_COLUMN : spec->kind;
    }
    return true;
}

static bool read_count(const json_t *json, const char *subject, double min, size_t *count,
                       Error *error) {
    double number = (double)*count;
    bool is_valid = !json || json_read_integer(json, subject, min, MAX_ROWS, &number, error);
    *count = is_valid ? (size_t)number : 0;
    return is_valid;
}

static bool read_copies(SplitSpec *spec, json_t *names, Arena *arena) {
    spec->copy_names = json_unnest(arena, names, "\"copies\" in folds");
    spec->constraint = CONSTRAINT_GROUP;
    for (size_t i = 0; i < json_array_size(spec->copy_names); i++) {
        const json_t *name = json_array_get(spec->copy_names, i);
        if (!json_to_bytes(arena, name)) {
            return FAIL(arena->error, "\"copies\" in folds must list column names, not %s",
                        format_json_excerpt(name).text);
        }
    }
    return json_array_size(spec->copy_names) > 0 ||
           FAIL(arena->error, "\"copies\" in folds must be an array of column names, not %s",
                format_json_excerpt(names).text);
}

/* "k" may name leave-one-out, so that it combines with "independent". */
static bool read_k(SplitSpec *spec, json_t *k, Error *error) {
    const char *name =
        json_is_string(k) && spec->constraint == CONSTRAINT_NONE && spec->repeats == 1
            ? json_string_value(k)
            : "";
    if (names_equal(name, "loo") || names_equal(name, "loo_hat")) {
        return parse_text(spec, name, error);
    }
    return read_count(k, "\"k\" in folds", 2, &spec->k, error) &&
           set_k(spec, (double)spec->k, error);
}

static bool parse_object(SplitSpec *spec, json_t *object, Arena *arena) {
    Error *error = arena->error;
    json_t *members[KEY_COUNT] = {};
    if (!read_json_members(object, "folds", KEYS, KEY_COUNT, members,
                           ". A grid is the next argument, and options the one after", error) ||
        !check_combination(members, error) ||
        (members[KEY_COPIES] && !read_copies(spec, members[KEY_COPIES], arena)) ||
        !read_column(spec, members, arena) ||
        !read_json_boolean(members[KEY_INDEPENDENT], "\"independent\" in folds",
                           &spec->is_independent, error) ||
        !read_json_boolean(members[KEY_TRAIN_MISSING], "\"train_missing\" in folds",
                           &spec->trains_on_missing, error) ||
        !read_count(members[KEY_REPEATS], "\"repeats\" in folds", 1, &spec->repeats, error) ||
        !read_count(members[KEY_GAP], "\"gap\" in folds", 0, &spec->gap, error)) {
        return false;
    }
    if (members[KEY_TEST]) {
        spec->kind = SPLIT_HOLDOUT;
        spec->test_fraction = json_number_value(members[KEY_TEST]);
        return (spec->test_fraction > 0 && spec->test_fraction < 1) ||
               FAIL(error, "\"test\" in folds must be a fraction between 0 and 1, not %s",
                    format_json_excerpt(members[KEY_TEST]).text);
    }
    if (members[KEY_TEST_VALUE]) {
        spec->kind = SPLIT_BY_FLAG;
        spec->test_value =
            json_read_cell(members[KEY_TEST_VALUE], "\"test_value\" in folds", arena);
        return spec->test_value != nullptr;
    }
    return !members[KEY_K] || read_k(spec, members[KEY_K], error);
}

bool split_parse(SplitSpec *spec, json_t *folds, Arena *arena) {
    *spec = (SplitSpec){.kind = SPLIT_K_FOLDS, .k = DEFAULT_FOLDS, .repeats = 1};
    if (!folds || json_is_null(folds)) {
        spec->is_default = true;
        return true;
    }
    folds = json_unnest(arena, folds, "folds");
    if (json_is_number(folds)) {
        return parse_number(spec, json_number_value(folds), arena->error);
    }
    if (json_is_string(folds)) {
        return parse_text(spec, json_string_value(folds), arena->error);
    }
    if (json_is_object(folds)) {
        return parse_object(spec, folds, arena);
    }
    return folds &&
           FAIL(arena->error,
                "folds must be a number, a column's name or a JSON object, not %s; a grid goes "
                "after folds, which may be NULL",
                format_json_excerpt(folds).text);
}

bool split_declare(SplitSpec *spec, Table *table) {
    if (spec->copy_names) {
        spec->copy_columns = require_columns(table, spec->copy_names, "for \"copies\" in folds");
        for (size_t i = 0; i < spec->copy_columns.count; i++) {
            spec->copy_columns.items[i]->is_stored = true;
        }
    }
    spec->strata = require_column(table, spec->strata_name, "to split by");
    if (spec->strata) {
        spec->strata->is_stored = spec->strata->has_labels = true;
    }
    const char *purpose =
        spec->kind == SPLIT_BY_COLUMN ? "to split by (leave-one-out is 'loo')" : "to split by";
    Column *column = spec->column = require_column(table, spec->column_name, purpose);
    if (!column) {
        return table->arena->error->kind == ERROR_NONE;
    }
    column->is_stored = true;
    column->is_required |= spec->constraint != CONSTRAINT_STRATIFY && spec->kind != SPLIT_BY_FLAG &&
                           !spec->trains_on_missing;
    column->is_time |= spec->constraint == CONSTRAINT_TIME;
    column->has_labels |= spec->constraint != CONSTRAINT_TIME;
    if (spec->constraint == CONSTRAINT_NONE && column == table->target) {
        return FAIL(table->arena->error,
                    "\"%s\" cannot be both the target and the fold column; to balance the folds by "
                    "it, pass {\"stratify\":\"%s\"} as folds",
                    FORMAT_EXCERPT(column->name), FORMAT_EXCERPT(column->name));
    }
    if (column->role == ROLE_UNDECIDED && spec->constraint <= CONSTRAINT_GROUP) {
        column->role = spec->constraint == CONSTRAINT_GROUP ? ROLE_GROUP : ROLE_FOLD;
    }
    return table->arena->error->kind == ERROR_NONE;
}

void split_set_constraint(SplitSpec *spec, SplitConstraint constraint, Column *column) {
    spec->constraint = constraint;
    spec->column = column;
    spec->column_name = column ? column->name : nullptr;
}

static json_t *name_to_json(const char *name) {
    return json_from_bytes(name, strlen(name));
}

json_t *split_to_json(const SplitSpec *spec) {
    json_t *json = json_object();
    if (spec->kind == SPLIT_HOLDOUT) {
        json = json_add_member(json, KEYS[KEY_TEST], json_real(spec->test_fraction));
    } else if (spec->k_is_given) {
        json = json_add_member(json, KEYS[KEY_K], json_integer((json_int_t)spec->k));
    }
    if (spec->repeats > 1) {
        json = json_add_member(json, KEYS[KEY_REPEATS], json_integer((json_int_t)spec->repeats));
    }
    if (spec->column_name) {
        json = json_add_member(json, KEYS[spec->constraint], name_to_json(spec->column_name));
    } else {
        json_t *names = json_array();
        for (size_t i = 0; i < spec->copy_columns.count; i++) {
            names = json_append_item(names, name_to_json(spec->copy_columns.items[i]->name));
        }
        json = json_add_member(json, KEYS[KEY_COPIES], names);
    }
    if (spec->strata_name) {
        json = json_add_member(json, KEYS[KEY_STRATIFY], name_to_json(spec->strata_name));
    }
    return spec->trains_on_missing ? json_add_member(json, KEYS[KEY_TRAIN_MISSING], json_true())
                                   : json;
}

SplitSpec split_default_inner(const SplitSpec *outer) {
    SplitSpec inner = outer->kind == SPLIT_BY_FLAG ? (SplitSpec){} : *outer;
    inner.constraint = outer->kind == SPLIT_BY_COLUMN ? CONSTRAINT_GROUP : inner.constraint;
    inner.kind = SPLIT_K_FOLDS;
    inner.k = DEFAULT_INNER_FOLDS;
    inner.k_is_given = false;
    inner.repeats = 1;
    inner.is_default_inner = true;
    return inner;
}
