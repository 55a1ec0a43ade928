#include "search/candidates.h"

#include <string.h>

#include "learn/baseline.h"
#include "learn/ensemble/ensemble.h"

static const char EXAMPLE[] = "'[\"ridge\",{\"learner\":\"boost\",\"grid\":{\"depth\":3}}]'";

/* A candidate may set these options, and those of its learner except `positive`. */
static const char *const CANDIDATE_OPTIONS[] = {"features", "exclude", "exposure", "standardize",
                                                "metric"};
constexpr int COLUMN_OPTION_COUNT = 3;

static bool is_among(const char *key, const char *const *keys, size_t count) {
    return equals_any_ignoring_case(key, strlen(key), keys, count);
}

static bool has_name(const json_t *names, const json_t *name) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (names_equal(json_string_value(json_array_get(names, i)), json_string_value(name))) {
            return true;
        }
    }
    return false;
}

/* The call's exclusions may be leaks, so a candidate's are added to them. They are also removed
 * from the call's features. */
static bool merge_exclusions(const Options *shared, Options *options, Arena *arena) {
    if (options->exclude == shared->exclude || !options->exclude) {
        return true;
    }
    json_t *merged = json_add_member(json_object(), "exclude", json_copy(options->exclude));
    if (options->features && options->features == shared->features) {
        json_t *features = json_array();
        for (size_t i = 0; i < json_array_size(options->features); i++) {
            json_t *name = json_array_get(options->features, i);
            if (!has_name(options->exclude, name)) {
                features = json_append_item(features, json_incref(name));
            }
        }
        merged = json_add_member(merged, "features", features);
    }
    return json_adopt(arena, merged) &&
           (!shared->exclude ||
            json_array_extend(json_object_get(merged, "exclude"), shared->exclude) == 0 ||
            FAIL_MEMORY(arena->error)) &&
           options_read(options, merged, OPTIONS_OF_SEARCH, arena);
}

/* Starts from those of the call's options that can apply to the learner. */
static bool read_candidate_options(Candidate *candidate, const Learner *learner, json_t *overrides,
                                   Arena *arena) {
    const Options shared = candidate->spec.request.options;
    Options *options = &candidate->spec.request.options;
    json_t *applicable = json_object(), *member;
    const char *key;
    json_object_foreach(shared.saved, key, member) {
        if (option_applies(key, learner)) {
            applicable = json_add_member(applicable, key, json_incref(member));
        }
    }
    if (!json_adopt(arena, applicable) || !options_init(options, arena) ||
        !options_read(options, applicable, OPTIONS_OF_SEARCH, arena)) {
        return false;
    }
    const Options inherited = *options;
    if (!options_read(options, overrides, OPTIONS_OF_SEARCH, arena)) {
        return false;
    }
    json_object_foreach(overrides, key, member) {
        candidate->chooses_columns |= is_among(key, CANDIDATE_OPTIONS, COLUMN_OPTION_COUNT);
        if (!is_among(key, CANDIDATE_OPTIONS, COUNT_OF(CANDIDATE_OPTIONS)) &&
            !learner_find_option(learner, key) && option_applies(key, learner)) {
            return FAIL(
                arena->error,
                "the option %s is shared by all the learners, so put it in the last argument",
                FORMAT_EXCERPT(key));
        }
    }
    candidate->chooses_columns |= options->exposure != shared.exposure;
    return merge_exclusions(&inherited, options, arena);
}

typedef struct {
    json_t *learner, *name, *grid, *options;
} Members;

static bool read_members(json_t *json, Members *members, Arena *arena) {
    static const char *const keys[] = {"learner", "name", "grid", "options"};
    json_t *values[COUNT_OF(keys)] = {json_is_object(json) ? nullptr : json};
    (void)read_json_members(json, "an object in learners", keys, COUNT_OF(keys), values, "",
                            arena->error);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        values[i] = json_unnest(arena, values[i], keys[i]);
    }
    *members = (Members){values[0], values[1], values[2], values[3]};
    return arena->error->kind == ERROR_NONE &&
           ((json_is_string(members->learner) &&
             (!members->name || json_is_string(members->name))) ||
            FAIL(arena->error,
                 "learners must be an array of names, or of objects with a \"learner\", like %s; "
                 "%s is neither",
                 EXAMPLE, format_json_excerpt(json).text));
}

static bool has_candidate_named(const Candidates *candidates, const char *name) {
    for (size_t i = 0; name && i < candidates->count; i++) {
        if (names_equal(candidates->items[i].name, name)) {
            return true;
        }
    }
    return false;
}

/* A duplicate name gets a number: ridge, ridge 2. */
static bool add_candidate(Candidates *candidates, const Learner *learner, Members members,
                          const Request *shared, Arena *arena) {
    Candidate *candidate = &candidates->items[candidates->count];
    learner = learner_select_variant(learner_select_variant(learner, shared->options.saved),
                                     members.options);
    const char *stem = members.name ? json_string_value(members.name) : learner->name;
    *candidate = (Candidate){.name = stem, .spec.request = *shared};
    for (size_t number = 2; has_candidate_named(candidates, candidate->name); number++) {
        candidate->name = arena_format(arena, "%s %zu", stem, number);
    }
    candidates->count++;
    bool ok = candidate->name &&
              read_candidate_options(candidate, learner, members.options, arena) &&
              spec_set_learner(&candidate->spec, learner, arena->error) &&
              grid_from_json(&candidate->spec.grid, members.grid, arena);
    if (!ok) {
        error_prefix(arena->error, "for \"%s\", ", FORMAT_EXCERPT(stem));
    }
    return ok;
}

/* Fails if an option in `shared` applies to none of the candidates. */
static bool check_shared_options(const Candidates *candidates, const Request *shared,
                                 Error *error) {
    const char *key;
    json_t *member;
    json_object_foreach(shared->options.saved, key, member) {
        bool is_used = json_is_null(member);
        for (size_t i = 0; i < candidates->count; i++) {
            is_used |= option_applies(key, candidates->items[i].spec.problem.learner);
        }
        if (!is_used) {
            return FAIL(error,
                        "the option %s is for none of these learners; leave it out, or name "
                        "its learner in the argument learners",
                        key);
        }
    }
    return true;
}

/* Returns how many of the candidates can be members of an ensemble of `family`, and marks them. */
static size_t mark_members(Candidates *candidates, const Family *family) {
    size_t count = 0;
    for (Candidate *item = candidates->items; item < candidates->items + candidates->count;
         item++) {
        const Learner *learner = item->spec.problem.learner;
        item->joins_ensemble =
            learner->family == family && can_join_ensemble(learner) && !item->chooses_columns;
        count += item->joins_ensemble;
    }
    return count;
}

/* Outputs can be averaged only on one link, so the ensemble uses the most frequent family. */
static bool add_ensemble(Candidates *candidates, Members members, const Request *shared,
                         Arena *arena) {
    const Family *family = nullptr;
    size_t max_count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        size_t count = mark_members(candidates, candidates->items[i].spec.problem.learner->family);
        family = count > max_count ? candidates->items[i].spec.problem.learner->family : family;
        max_count = size_max(max_count, count);
    }
    if (!family) {
        return FAIL(arena->error,
                    "the ensemble averages the other learners, except svr and any with its own "
                    "features, exclude or exposure; list some, like "
                    "'[\"ridge\",\"boost\",\"ensemble\"]'");
    }
    candidates->blend = blend_new(family, mark_members(candidates, family), arena);
    return candidates->blend &&
           add_candidate(candidates, &candidates->blend->learner, members, shared, arena);
}

/* Appends one member of `learners`; or if it is the ensemble, sets *ensemble. */
static bool read_candidate(json_t *json, const Request *shared, Candidates *candidates,
                           Members *ensemble, Arena *arena) {
    Members members;
    json = json_unnest(arena, json, "learners");
    if (!json || !read_members(json, &members, arena)) {
        return false;
    }
    if (names_equal(json_string_value(members.learner), ENSEMBLE_TEMPLATE.name)) {
        bool is_valid = !ensemble->learner && !members.grid && !members.options;
        *ensemble = members;
        return is_valid || FAIL(arena->error, "list the ensemble once, with no grid or options; "
                                              "give those to the learners that it averages");
    }
    const Learner *learner = learner_find_or_suggest(json_string_value(members.learner),
                                                     ENSEMBLE_TEMPLATE.name, arena->error);
    if (!learner || !add_candidate(candidates, learner, members, shared, arena)) {
        return false;
    }
    const Learner *first = candidates->items->spec.problem.learner;
    return learner->family->target_kind == first->family->target_kind ||
           FAIL(arena->error,
                "%s predicts a %s and %s a %s, so they cannot be compared; leave one out",
                first->name, first->family->predicts, learner->name, learner->family->predicts);
}

bool read_candidates(json_t *learners, const Request *shared, Candidates *candidates,
                     Arena *arena) {
    size_t count = json_is_array(learners) ? json_array_size(learners) : 1;
    if (count == 0 || count > MAX_CANDIDATES) {
        return FAIL(arena->error, "learners must have from 1 to %d members, like %s, or be NULL",
                    MAX_CANDIDATES, EXAMPLE);
    }
    *candidates = (Candidates){.items = NEW(arena, Candidate, count + 1)};
    Members ensemble = {};
    bool ok = candidates->items != nullptr;
    for (size_t i = 0; ok && i < count; i++) {
        ok = read_candidate(json_is_array(learners) ? json_array_get(learners, i) : learners,
                            shared, candidates, &ensemble, arena);
    }
    return ok && check_shared_options(candidates, shared, arena->error) &&
           (!ensemble.learner || add_ensemble(candidates, ensemble, shared, arena));
}

/* Random splits lower the variance of a fit, which is small anyway with many rows. There the
 * candidate rarely wins, so it gets a short path. Returns a new reference, or NULL. */
static json_t *make_random_splits_candidate(const Learner *learner, size_t row_count) {
    json_t *candidate = json_pack("{ss ss s{ss}}", "learner", learner->name, "name", "boost_random",
                                  "options", "splits", "random");
    return row_count <= 50000 ? candidate
                              : json_add_member(candidate, "grid",
                                                json_pack("{s[iii] sf sf}", "trees", 25, 50, 100,
                                                          "rate", 0.2, "row_share", 0.2));
}

static bool is_linear(const Learner *learner) {
    return !learner->is_staged && learner->compared_up_to == MAX_ROWS;
}

bool list_default_candidates(const DataSource *source, Candidates *candidates) {
    constexpr int MAX_LOO_ROWS = 200;
    Arena *arena = source->table->arena;
    bool is_linear_only =
        source->request->split.kind == SPLIT_LOO && source->table->store.count > MAX_LOO_ROWS;
    json_t *names = json_array();
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        const Learner *learner = LEARNERS[i];
        if (learner->family->target_kind != source->table->target_kind ||
            !source->methods->is_default_learner(source, learner) ||
            (is_linear_only && !is_linear(learner))) {
            continue;
        }
        names = json_append_item(names, json_string(learner->name));
        if (learner_find_option(learner, "splits") &&
            !json_is_string(json_object_get(source->request->options.saved, "splits"))) {
            names = json_append_item(
                names, make_random_splits_candidate(learner, source->table->store.count));
        }
    }
    if (source->methods->is_default_learner(source, &ENSEMBLE_TEMPLATE)) {
        names = json_append_item(names, json_string(ENSEMBLE_TEMPLATE.name));
    }
    bool ok =
        json_adopt(arena, names) && read_candidates(names, source->request, candidates, arena);
    if (ok && is_linear_only) {
        candidates->note = "With 'loo' on over 200 rows only linear learners are tried, as the "
                           "others are slow; use 10 folds, or name them in learners.";
    }
    return ok;
}

/* It has one point, so no metric is needed to select it. */
bool add_baseline(TargetKind kind, const Request *shared, Candidates *candidates, Arena *arena) {
    const char *metric = shared->options.metric;
    const Family *family = metric ? family_find_by_loss(metric) : nullptr;
    family = family && family->target_kind == TARGET_IS_NUMBER ? family : &REGRESSION;
    Members members = {.options = json_adopt(arena, json_pack("{sn}", "metric"))};
    return members.options &&
           add_candidate(candidates,
                         baseline_get_learner(kind == TARGET_IS_CLASS ? &CLASSIFICATION : family),
                         members, shared, arena);
}

Candidate *make_constant_candidate(const Candidate *baseline, Arena *arena) {
    constexpr double INFINITE_PENALTY = 1e150; /* above any covariance of standardized terms */
    const Family *family = baseline->spec.problem.learner->family;
    bool is_identity = family->link == &IDENTITY_LINK;
    const char *name = is_identity ? "lasso" : family->link == &LOG_LINK ? "poisson" : "logistic";
    json_t *grid = json_pack("{sf}", "lambda", INFINITE_PENALTY);
    grid = is_identity ? grid : json_add_member(grid, "l1_ratio", json_real(1));
    Members members = {.grid = json_adopt(arena, grid),
                       .options = json_adopt(arena, json_pack("{sn}", "standardize"))};
    Candidates one = {.items = NEW(arena, Candidate, 1)};
    if (arena->failed || !add_candidate(&one, learner_find(name, arena->error), members,
                                        &baseline->spec.request, arena)) {
        return nullptr;
    }
    one.items->schema = baseline->schema;
    return one.items;
}
