#include "remote/description.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "data/explain.h"
#include "data/lookup.h"
#include "dialect/cell_sql.h"
#include "features/calendar.h"
#include "features/model_json.h"
#include "features/numeric.h"
#include "parse/column_name.h"
#include "parse/json_cell.h"
#include "remote/format.h"
#include "remote/group_key.h"

const char *const MOMENTS_FIELDS[] = {"kfold_moments", "fold", "a", "b", "n", "sums"};

static bool check_options(const Options *options, Error *error) {
    static const char *const keys[] = {"features", "exclude", "categorical", "case_sensitive",
                                       "missing",  "weights", "key",         "seed",
                                       "decimal",  "dates",   "calendar",    "text"};
    const char *key;
    json_t *member;
    json_object_foreach(options->saved, key, member) {
        if (!json_is_null(member) &&
            !equals_any_ignoring_case(key, strlen(key), keys, COUNT_OF(keys))) {
            return FAIL(error, "the option %s is not for a query of moments; %s", key,
                        names_equal(key, "where") ? "make a view of those rows on the engine"
                        : names_equal(key, "metric") || names_equal(key, "standardize") ||
                                names_equal(key, "min_level_rows")
                            ? "pass it to the search"
                            : "leave it out");
        }
    }
    return true;
}

bool check_remote_request(const Request *request, Error *error) {
    const SplitSpec *split = &request->split;
    bool is_hashed = split->kind == SPLIT_K_FOLDS && split->constraint <= CONSTRAINT_GROUP;
    if ((!is_hashed && split->kind != SPLIT_BY_COLUMN) || split->repeats > 1 ||
        split->strata_name || split->copy_names) {
        return FAIL(error, "an engine cannot draw that split; folds must be a number, with the "
                           "option key; or '{\"k\":10,\"group\":\"column\"}'; or a fold column");
    }
    if (is_hashed && !split->column_name && !request->options.key) {
        return FAIL(error, "the engine draws folds by hashing a column that tells the rows apart; "
                           "name it, as in the option {\"key\":\"id\"}, or pass a fold column");
    }
    if (is_hashed && split->k > MAX_AGGREGATED_FOLDS) {
        return FAIL(error, "%zu folds is over the limit of %d for a moments table; use fewer",
                    split->k, MAX_AGGREGATED_FOLDS);
    }
    return check_options(&request->options, error);
}

static bool is_empty(const Column *column) {
    return column->role == ROLE_SKIPPED && strcmp(column->reason, "empty") == 0;
}

/* A column that is constant in the sample may vary in the table, so it is still aggregated. One
 * that is empty there has an unknown type, unless the user declared it a category. */
static Role get_remote_role(const Column *column) {
    if (is_empty(column) && column->is_categorical) {
        return ROLE_CATEGORY;
    }
    if (column->role != ROLE_SKIPPED || strcmp(column->reason, "constant") != 0) {
        return column->role;
    }
    if (!column_is_numeric(column) || column->is_categorical || has_identifier_name(column->name)) {
        return ROLE_CATEGORY;
    }
    return column->type.value_format.kind == COLUMN_NUMBERS ? ROLE_NUMBER : ROLE_DATE;
}

/* Returns the median of up to MAX_VALUES evenly spaced values. An outlier would shift a mean far
 * from the other rows, and their sums would lose precision. */
static double find_centre(const Table *sample, const Column *column) {
    constexpr int MAX_VALUES = 1001;
    double values[MAX_VALUES] = {};
    size_t present = sample->store.count - column->missing.count, count = 0, seen = 0;
    size_t step = size_max(1, divide_up(present, MAX_VALUES));
    for (size_t row = 0;
         row < sample->store.count && count < MAX_VALUES && job_continues_at(sample->job, row);
         row++) {
        double value = table_get_number(sample, column, row);
        if (!isnan(value) && seen++ % step == 0) {
            values[count++] = value;
        }
    }
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* Engines export a timestamp with a zone such as +00, which they can read and SQLite cannot. */
static ValueFormat get_engine_value_format(const Column *column, const Dialect *dialect) {
    ValueFormat value_format = column_get_value_format(column);
    value_format.kind = value_format.kind == COLUMN_EMPTY ? COLUMN_TEXT : value_format.kind;
    if (value_format.kind == COLUMN_DATES && value_format.is_formatted &&
        has_typed_columns(dialect)) {
        const char *example = column->counts->traits[TRAIT_FORMATTED].text;
        size_t length = strlen(example);
        value_format.is_formatted = length < sizeof "2020-12-31 23:59:59+0" || example[4] != '-' ||
                                    !strchr("+-", example[length - 3]);
    }
    return value_format;
}

static bool has_centre(Role role) {
    return role == ROLE_NUMBER || role == ROLE_DATE || role == ROLE_TARGET;
}

static bool has_time_of_day(const Table *sample, const Column *column) {
    for (size_t row = 0; row < sample->store.count && job_continues_at(sample->job, row); row++) {
        if (fabs(fmod(table_get_number(sample, column, row), 1)) > 0) {
            return true;
        }
    }
    return false;
}

/* Whether the query sums a part. A search then decides from the whole table whether to use it. */
static bool is_part_summed(const Table *sample, const Column *column, CalendarPart part) {
    return get_remote_role(column) == ROLE_DATE && (column->calendar_parts >> part & 1) &&
           (part == PART_HOUR ? has_time_of_day(sample, column)
                              : column->type.value_format.kind == COLUMN_DATES);
}

static json_t *describe_column(const Table *sample, const Column *column, const Sql *sql) {
    Role role = get_remote_role(column);
    ValueFormat value_format = get_engine_value_format(column, sql->dialect);
    const char *note =
        is_empty(column) ? "it is empty in the sample; take a larger one, or name it in categorical"
                         : column->note;
    json_t *json =
        json_pack("{so ss ss*}", "name", serialize_text(column->name), "role", get_role_name(role),
                  "reason", role == column->role ? column->reason : nullptr);
    if (role == column->role && note) {
        json = json_add_member(json, "note", serialize_text(note));
    }
    if (role == ROLE_SKIPPED || role == ROLE_EXCLUDED || role == ROLE_KEY) {
        return json;
    }
    json = json_add_member(json, "of", json_string(COLUMN_KIND_NAMES[value_format.kind]));
    json = add_value_format(json, value_format);
    if (value_format.width) {
        json = json_add_member(json, "width", json_integer((json_int_t)value_format.width));
    }
    if (column->is_case_sensitive) {
        json = json_add_member(json, "case_sensitive", json_true());
    }
    json_t *parts = json_object();
    for (CalendarPart part = 0; part < PART_COUNT; part++) {
        if (is_part_summed(sample, column, part)) {
            parts = json_add_member(parts, CALENDAR_FEATURES[part].name, json_true());
        }
    }
    if (!parts || json_object_size(parts) > 0) {
        json = json_add_member(json, "calendar", json_incref(parts));
    }
    json_decref(parts);
    if (has_centre(role) || column == sample->weight) {
        bool is_optional = role == ROLE_NUMBER || role == ROLE_DATE;
        (void)check_readable(sql, &value_format, column->name,
                             is_optional ? "in a view there, or exclude it" : "in a view there");
    }
    return has_centre(role)
               ? json_add_member(json, "centre", json_real(find_centre(sample, column)))
               : json;
}

/* A constant column counts as a term, a slight overestimate. */
static bool check_size(const Table *sample) {
    size_t features = 0, terms = 0;
    for (size_t i = 0; i < sample->column_count; i++) {
        const Column *column = &sample->columns[i];
        Role role = get_remote_role(column);
        bool is_used = role == ROLE_NUMBER || role == ROLE_DATE || role == ROLE_CATEGORY;
        if (column->is_hidden && (is_used || column == sample->target || column == sample->weight ||
                                  role == ROLE_FOLD || role == ROLE_GROUP || role == ROLE_KEY)) {
            return FAIL(sample->arena->error,
                        "\"%s\" is not a column of the sample, so the engine cannot read it; "
                        "compute it in a view there, and take the sample from that",
                        FORMAT_EXCERPT(column->name));
        }
        if (is_used && column->vocabulary) {
            return FAIL(sample->arena->error,
                        "a moments table cannot hold the %s of \"%s\"; name that column in the "
                        "option exclude, "
                        "or in categorical to use its whole values as levels",
                        column->reason, FORMAT_EXCERPT(column->name));
        }
        features += is_used;
        for (CalendarPart part = 0; part < PART_COUNT; part++) {
            features += is_part_summed(sample, column, part);
        }
        terms += column->role == ROLE_CATEGORY && column_count_levels(column) > 2
                     ? column_count_levels(column)
                     : is_used;
    }
    if (features == 0) {
        return FAIL(sample->arena->error,
                    "the sample has no usable feature; cv_columns() says why each is left out");
    }
    return (features <= MAX_AGGREGATED_FEATURES && terms <= MAX_AGGREGATED_TERMS &&
            sample->column_count + features <= MAX_DESCRIBED_COLUMNS) ||
           FAIL(sample->arena->error,
                "the sample has %zu features and %zu terms, and the limits for a moments table are "
                "%d and %d; choose fewer with the option features or exclude",
                features, terms, MAX_AGGREGATED_FEATURES, MAX_AGGREGATED_TERMS);
}

const char *describe_sample(const Table *sample, const Request *request, const Dialect *dialect) {
    Arena *arena = sample->arena;
    const Sql sql = {dialect, arena, {0}};
    if (!check_size(sample)) {
        return nullptr;
    }
    json_t *columns = json_array();
    for (size_t i = 0; columns && i < sample->column_count; i++) {
        if (!sample->columns[i].is_hidden) {
            columns = json_append_item(columns, describe_column(sample, &sample->columns[i], &sql));
        }
    }
    json_t *json = json_pack("{ss sO? sO so}", "engine", dialect->name, "folds", request->folds,
                             "options", request->options.saved, "columns", columns);
    if (request->split.constraint == CONSTRAINT_GROUP) {
        json = json_add_member(json, "group_key", json_integer(GROUP_KEY_VERSION));
    }
    json = json_adopt(arena, json);
    const char *text = json ? arena_adopt(arena, json_to_text(json, nullptr), free) : nullptr;
    return arena->error->kind == ERROR_NONE ? text : nullptr;
}

static bool read_role(const char *name, Role *role) {
    for (*role = ROLE_NUMBER; name && *role < ROLE_ERROR; ++*role) {
        if (strcmp(name, get_role_name(*role)) == 0) {
            return *role != ROLE_EXPOSURE;
        }
    }
    return false;
}

static bool read_value_format(const json_t *json, ValueFormat *value_format, Arena *arena) {
    constexpr int MAX_WIDTH = 20;
    const json_t *details = json_object_get(json, "spelling");
    double width = json_number_value(json_object_get(json, "width"));
    value_format->kind = read_column_kind(json); /* none, if the query does not read the column */
    value_format->width = (size_t)fmax(0, fmin(width, MAX_WIDTH));
    return !details || value_format_from_json(details, value_format, arena);
}

static bool read_column(Description *description, const json_t *json, size_t index, Arena *arena) {
    const json_t *centre = json_object_get(json, "centre");
    Column *column = &description->table.columns[index];
    Feature *feature = &description->features[index + 1];
    column->name = json_to_bytes(arena, json_object_get(json, "name"));
    column->reason = json_string_value(json_object_get(json, "reason"));
    column->note = json_to_bytes(arena, json_object_get(json, "note"));
    column->is_case_sensitive = json_is_true(json_object_get(json, "case_sensitive"));
    if (!column->name ||
        !read_role(json_string_value(json_object_get(json, "role")), &column->role) ||
        !read_value_format(json, &column->type.value_format, arena) ||
        (column->role == ROLE_TARGET && description->target)) {
        return false;
    }
    ColumnKind kind = column->type.value_format.kind;
    column->slot = has_centre(column->role) ? description->product_count++ : 0;
    *feature = (Feature){.kind = get_numeric_kind(kind),
                         .name = column->name,
                         .value_format = column->type.value_format,
                         .column = column,
                         .slot = column->slot,
                         .mean = json_number_value(centre),
                         .has_unguarded_sql = true};
    description->target = column->role == ROLE_TARGET ? feature : description->target;
    if (has_centre(column->role)) {
        return json_is_number(centre) && kind != COLUMN_TEXT && kind != COLUMN_EMPTY;
    }
    return (column->role != ROLE_CATEGORY || kind != COLUMN_EMPTY) &&
           (column->role != ROLE_SKIPPED || (column->reason && column->note));
}

static void read_calendar(Description *description, const json_t *json, size_t index) {
    static const double centres[] = {[PART_DAY_OF_MONTH] = 16, [PART_DAY_OF_YEAR] = 183};
    const Feature *source = &description->features[index + 1];
    for (CalendarPart part = 0; part < PART_COUNT && source->column->role == ROLE_DATE; part++) {
        const FeatureKind *kind = &CALENDAR_FEATURES[part];
        if (json_object_get(json_object_get(json, "calendar"), kind->name)) {
            Feature *feature = &description->features[description->feature_count++];
            *feature = *source;
            feature->kind = kind;
            feature->slot = kind->format_value_sql ? description->product_count++ : 0;
            feature->mean = centres[part];
        }
    }
}

static const Feature *find_feature(const Description *description, const char *name) {
    const Column *column = name ? find_column(&description->table, name) : nullptr;
    return column ? &description->features[column - description->table.columns + 1] : nullptr;
}

bool description_read(Description *description, const char *text, Arena *arena) {
    const json_t *json = json_parse(arena, text, "the moments table's description", nullptr);
    const json_t *columns = json_object_get(json, "columns");
    json_t *folds = json_object_get(json, "folds");
    size_t count = json_array_size(columns);
    *description =
        (Description){.text = text,
                      .folds = json_is_null(folds) ? nullptr : folds,
                      .table = {.columns = NEW(arena, Column, count), .column_count = count},
                      .features = NEW(arena, Feature, (1 + PART_COUNT) * count + 1),
                      .feature_count = count + 1,
                      .product_count = 1};
    Options *options = &description->options;
    bool ok = json && !arena->failed && count <= MAX_DESCRIBED_COLUMNS &&
              split_parse(&description->split, description->folds, arena) &&
              options_init(options, arena) &&
              options_read(options, json_object_get(json, "options"), OPTIONS_OF_SEARCH, arena);
    for (size_t i = 0; ok && i < count; i++) {
        ok = read_column(description, json_array_get(columns, i), i, arena);
    }
    for (size_t i = 0; ok && i < count; i++) {
        read_calendar(description, json_array_get(columns, i), i);
    }
    if (ok) {
        description->id = arena_format(arena, "v%d_%016llx",
                                       description->feature_count > count + 1 ? MOMENTS_FORMAT : 1,
                                       (unsigned long long)XXH3_64bits(text, strlen(text)));
        const char *splitter = description->split.column_name;
        description->splitter = find_feature(description, splitter ? splitter : options->key);
        description->weight = find_feature(description, options->weights);
        ok = description->target && description->splitter &&
             (description->weight || !options->weights);
    }
    return (ok && !arena->failed) || FAIL_DAMAGED(arena->error, "has a damaged description");
}
