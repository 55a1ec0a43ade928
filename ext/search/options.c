#include "search/options.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "parse/json_cell.h"
#include "split/spec.h"
#include "util/numeric.h"
#include "util/platform.h"

typedef enum {
    NAMES,
    TEXT,
    MISSING,
    DECIMAL,
    DATES,
    CLASS,
    SEED,
    BOOLEAN,
    ANY,
    COUNT,
    ROWS
} OptionType;

typedef struct {
    const char *key;
    size_t offset;
    OptionType type;
    OptionScope scope;
} Option;

#define OPTION(name, type, scope) {#name, offsetof(Options, name), type, scope}

static const Option OPTIONS[] = {
    OPTION(features, NAMES, OPTIONS_SEARCHING),  OPTION(exclude, NAMES, OPTIONS_SEARCHING),
    OPTION(where, TEXT, OPTIONS_READING),        OPTION(categorical, NAMES, OPTIONS_SEARCHING),
    OPTION(missing, MISSING, OPTIONS_SEARCHING), OPTION(weights, TEXT, OPTIONS_SEARCHING),
    OPTION(key, TEXT, OPTIONS_READING),          OPTION(seed, SEED, OPTIONS_SEARCHING),
    OPTION(metric, TEXT, OPTIONS_SEARCHING),     OPTION(standardize, BOOLEAN, OPTIONS_SEARCHING),
    OPTION(positive, CLASS, OPTIONS_READING),    OPTION(threads, COUNT, OPTIONS_SEARCHING),
    OPTION(memory_mb, COUNT, OPTIONS_SEARCHING), OPTION(inner, ANY, OPTIONS_NESTING),
    OPTION(target, TEXT, OPTIONS_PREDICTING),    OPTION(decimal, DECIMAL, OPTIONS_READING),
    OPTION(dates, DATES, OPTIONS_READING),       OPTION(case_sensitive, NAMES, OPTIONS_SEARCHING),
    OPTION(exposure, TEXT, OPTIONS_SEARCHING),   OPTION(threshold, ANY, OPTIONS_APPLYING),
    OPTION(interval, ANY, OPTIONS_APPLYING),     OPTION(calendar, BOOLEAN, OPTIONS_SEARCHING),
    OPTION(text, NAMES, OPTIONS_SEARCHING),      OPTION(min_level_rows, ROWS, OPTIONS_SEARCHING),
};

bool options_init(Options *options, Arena *arena) {
    *options = (Options){.seed = DEFAULT_SEED,
                         .standardize = true,
                         .calendar = true,
                         .saved = json_adopt(arena, json_object())};
    return options->saved != nullptr;
}

/* Brackets are optional for a single name. */
static bool read_names(json_t *json, const char *subject, json_t **names, Arena *arena) {
    json = json_unnest(arena, json, subject);
    *names = json_is_string(json) ? json_adopt(arena, json_pack("[O]", json)) : json;
    bool are_names = json_is_array(*names);
    for (size_t i = 0; i < json_array_size(*names); i++) {
        are_names &= json_is_string(json_array_get(*names, i));
    }
    return are_names ||
           (json &&
            FAIL(arena->error, "%s must be an array of column names, like [\"a\",\"b\"], not %s",
                 subject, format_json_excerpt(json).text));
}

/* `json` is NULL to restore the default. */
static bool read_value(const Option *option, json_t *json, void *field, Arena *arena) {
    static const char *const policies[] = {"impute", "drop_rows", "drop_columns", "error"};
    static const char *const marks[] = {"point", "comma", ".", ","};
    Error *error = arena->error;
    char subject[32];
    (void)snprintf(subject, sizeof subject, "the option %s", option->key);
    double number = option->type == SEED ? DEFAULT_SEED : 0;
    size_t choice = MISSING_IMPUTE;
    bool is_valid = true;
    switch (option->type) {
    case NAMES:
        *(json_t **)field = nullptr;
        return !json || read_names(json, subject, field, arena);
    case TEXT:
        *(const char **)field = json_string_value(json);
        return !json || json_is_string(json) ||
               FAIL(error, "%s must be text in double quotes, not %s", subject,
                    format_json_excerpt(json).text);
    case MISSING:
        is_valid =
            !json || json_read_choice(json, subject, policies, COUNT_OF(policies), &choice, error);
        *(MissingPolicy *)field = (MissingPolicy)choice;
        break;
    case DECIMAL:
        is_valid = !json || json_read_choice(json, subject, marks, COUNT_OF(marks), &choice, error);
        *(Decimal *)field = json ? (Decimal)(DECIMAL_POINT + choice % 2) : DECIMAL_UNKNOWN;
        break;
    case DATES:
        is_valid = !json || json_read_choice(json, subject, ORDER_NAMES, COUNT_OF(ORDER_NAMES),
                                             &choice, error);
        *(DateOrder *)field = json ? (DateOrder)(ORDER_DMY + choice) : ORDER_UNKNOWN;
        break;
    case CLASS:
        *(const ParsedCell **)field = json ? json_read_cell(json, subject, arena) : nullptr;
        return !json || *(const ParsedCell **)field;
    case SEED:
        is_valid = !json || json_read_integer(json, subject, -INT32_MAX, INT32_MAX, &number, error);
        *(int32_t *)field = is_valid ? (int32_t)number : 0;
        break;
    case BOOLEAN:
        *(bool *)field = true;
        return !json || read_json_boolean(json, subject, field, error);
    case ANY:
        *(json_t **)field = json;
        break;
    case COUNT:
    case ROWS:
        is_valid = !json || json_read_integer(json, subject, 1, INT32_MAX, &number, error);
        *(size_t *)field = is_valid ? (size_t)number : 0;
        break;
    }
    return is_valid;
}

/* Whether the option is specific to the learner or its family. */
static bool takes_option(const Learner *learner, const char *key) {
    const char *of_family = learner->family->option;
    return learner_find_option(learner, key) || (of_family && names_equal(key, of_family));
}

/* If only some learners take the option, returns the first of them; else NULL. */
static const Learner *find_learner_of_option(const char *key) {
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        if (takes_option(LEARNERS[i], key)) {
            return LEARNERS[i];
        }
    }
    return nullptr;
}

/* A learner's option is only saved, for options_choose to read once the learner is known. */
static bool read_option(Options *options, const char *key, json_t *json, OptionScope scope,
                        Arena *arena) {
    static const char *const split_keys[] = {"k", "test", "repeats", "group", "stratify", "time"};
    Suggester keys = {.unknown = key};
    for (const Option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
        if ((option->scope & scope) && names_equal(key, option->key)) {
            bool is_saved = (option->scope & OPTIONS_OF_SEARCH) && option->type != COUNT;
            return read_value(option, json_is_null(json) ? nullptr : json,
                              (char *)options + option->offset, arena) &&
                   (!is_saved || json_object_set(options->saved, option->key, json) == 0 ||
                    FAIL_MEMORY(arena->error));
        }
        if (option->scope & scope) {
            suggester_add(&keys, option->key);
        }
    }
    for (size_t i = 0; i < LEARNER_COUNT && (scope & OPTIONS_SEARCHING); i++) {
        for (size_t j = 0; j < LEARNERS[i]->option_count; j++) {
            const char *name = LEARNERS[i]->options[j].key;
            if (names_equal(key, name)) {
                return json_object_set(options->saved, name, json) == 0 ||
                       FAIL_MEMORY(arena->error);
            }
            if (find_learner_of_option(name) == LEARNERS[i]) {
                suggester_add(&keys, name);
            }
        }
    }
    bool is_split_key =
        (scope & OPTIONS_SEARCHING) &&
        equals_any_ignoring_case(key, strlen(key), split_keys, COUNT_OF(split_keys));
    return FAIL(arena->error, "there is no option \"%s\"; %s", FORMAT_EXCERPT(key),
                is_split_key ? "it belongs in the folds argument"
                             : suggester_format_advice(&keys, "options").text);
}

bool options_read(Options *options, json_t *json, OptionScope scope, Arena *arena) {
    const char *key;
    json_t *member;
    json_object_foreach(json, key, member) {
        if (!read_option(options, key, member, scope, arena)) {
            return false;
        }
    }
    return !json || json_is_object(json) ||
           FAIL(arena->error, "options must be a JSON object, like '{\"%s\":...}', not %s",
                scope & OPTIONS_SEARCHING ? "seed" : "key", format_json_excerpt(json).text);
}

bool option_applies(const char *key, const Learner *learner) {
    return takes_option(learner, key) || !find_learner_of_option(key);
}

static bool reject_option(const Learner *learner, const char *key, Error *error) {
    const LearnerOption *option = learner_get_variant_option(learner);
    for (size_t i = 0; option && i < option->choice_count; i++) {
        if (takes_option(option->variants[i], key)) {
            return FAIL(error,
                        "the option %s needs \"%s\":\"%s\" for %s; add that, or leave it out", key,
                        option->key, option->choices[i], learner->name);
        }
    }
    return FAIL(error, "the option %s is for %s, not for %s; leave it out", key,
                find_learner_of_option(key)->name, learner->name);
}

bool options_choose(const Options *options, const Learner *learner, size_t *choices, Error *error) {
    const char *key;
    json_t *member;
    json_object_foreach(options->saved, key, member) {
        if (!json_is_null(member) && !option_applies(key, learner)) {
            return reject_option(learner, key, error);
        }
    }
    for (size_t i = 0; i < learner->option_count; i++) {
        const LearnerOption *option = &learner->options[i];
        const json_t *json = json_object_get(options->saved, option->key);
        char subject[64];
        (void)snprintf(subject, sizeof subject, "the option %s", option->key);
        choices[i] = 0;
        if (json && !json_is_null(json) &&
            !json_read_choice(json, subject, option->choices, option->choice_count, &choices[i],
                              error)) {
            return false;
        }
    }
    return true;
}

void options_apply(const Options *options, Job *job) {
    job->threads = options->threads ? options->threads : count_available_cores();
    job->memory_mb = options->memory_mb ? options->memory_mb : job->memory_mb;
}
