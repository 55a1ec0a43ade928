#include "remote/aggregated_table.h"

#include <string.h>

#include "data/levels.h"
#include "data/lookup.h"
#include "data/order.h"
#include "features/calendar.h"

#define NEEDS_ROWS " needs rows, and a moments table has only their sums; "

/* An option that the query has applied may be given again, as a model's stored options are. */
static bool check_request(const Description *description, const Request *request, Error *error) {
    static const char *const keys[] = {"features", "exclude",  "standardize",
                                       "metric",   "calendar", "min_level_rows"};
    if (request->folds) {
        return FAIL(error, "a moments table has its folds already; pass NULL as folds, or choose "
                           "others in moments_sql");
    }
    const char *key;
    json_t *member;
    json_object_foreach(request->options.saved, key, member) {
        if (!json_is_null(member) &&
            !equals_any_ignoring_case(key, strlen(key), keys, COUNT_OF(keys)) &&
            !json_equal(member, json_object_get(description->options.saved, key))) {
            return FAIL(error,
                        "the option %s" NEEDS_ROWS
                        "leave it out here, and give the query's options to moments_sql",
                        key);
        }
    }
    return true;
}

/* Adds the values of the calendar feature `number`, and sets the `level` of its items. */
static bool summarize_part(const Records *records, size_t number, CalendarSummary *summary) {
    const Feature *feature = &records->description.features[number];
    CalendarPart part = get_calendar_part(feature->kind);
    FeatureSummary range = records_get_range(records, number, ALL_FOLDS);
    bool ok =
        range.min > range.max || (calendar_summary_add(summary, part, feature->mean + range.min) &&
                                  calendar_summary_add(summary, part, feature->mean + range.max));
    for (size_t code = FIRST_CODE; ok && code < records->items.codes.count; code++) {
        MomentItem *item = &records->items.by_code[code];
        double value;
        if (item->number == number && item->label.length > 0 && item->row_count > 0) {
            ok = number_parse(item->label.text, item->label.length, &value) &&
                 calendar_summary_add(summary, part, value);
            item->level = ok ? 1 + (uint32_t)value : 0;
        }
    }
    return ok || FAIL_DAMAGED(records->arena->error, "has an invalid %s of \"%s\"",
                              feature->kind->name, FORMAT_EXCERPT(feature->name));
}

static bool summarize_calendars(const Records *records, Table *table) {
    const Description *description = &records->description;
    for (size_t i = table->column_count + 1; i < description->feature_count; i++) {
        size_t number = get_column_number(description, &description->features[i]);
        Column *column = &table->columns[number - 1];
        CalendarSummary *summary = column->calendar_summary ? column->calendar_summary
                                                            : NEW(table->arena, CalendarSummary, 1);
        if (!summary || !summarize_part(records, i, summary)) {
            return false;
        }
        FeatureSummary range = records_get_range(records, number, ALL_FOLDS);
        summary->span = range.max - range.min;
        summary->has_missing = column->missing.count > 0;
        summary->count = table->store.count - column->missing.count;
        column->calendar_summary = summary;
    }
    return true;
}

static bool add_columns(const Records *records, Table *table, const Request *request) {
    const Description *description = &records->description;
    table->columns = NEW(table->arena, Column, description->table.column_count);
    if (!table->columns) {
        return false;
    }
    table->column_count = description->table.column_count;
    table->weight = nullptr;
    for (size_t i = 0; i < table->column_count; i++) {
        const Feature *feature = &description->features[i + 1];
        Column *column = &table->columns[i];
        *column = *feature->column;
        if (column->role == ROLE_CATEGORY &&
            !read_levels(table, column, &records->items, ITEM_LEVEL, i + 1)) {
            return false;
        }
        column->missing.count +=
            feature->slot ? count_item_rows(&records->items, ITEM_MISSING, i + 1) : 0;
        column->role = is_feature(column) ? ROLE_UNDECIDED : column->role;
        table->target = feature == description->target ? column : table->target;
        table->weight = feature == description->weight ? column : table->weight;
    }
    return find_column(table, request->target) == table->target ||
           FAIL(table->arena->error,
                "this moments table was made for the target \"%s\", not \"%s\"; pass that, or make "
                "another with moments_sql",
                FORMAT_EXCERPT(table->target->name), FORMAT_EXCERPT(request->target));
}

static bool count_rows(const Records *records, Table *table) {
    size_t bad_targets = count_item_rows(&records->folds, FOLD_BAD_TARGET, 0);
    size_t bad_weights = count_item_rows(&records->folds, FOLD_BAD_WEIGHT, 0);
    table->store.count = count_item_rows(&records->folds, FOLD_USED, 0);
    table->rows_without_target = count_item_rows(&records->folds, FOLD_NO_TARGET, 0);
    table->rows_without_weight = count_item_rows(&records->folds, FOLD_ZERO_WEIGHT, 0);
    table->rows_without_feature = count_item_rows(&records->folds, FOLD_NO_FEATURE, 0);
    if (bad_targets > 0) {
        return FAIL(table->arena->error,
                    "the engine could not read the target \"%s\" in %zu of its rows; correct them, "
                    "or leave them out with a view there",
                    FORMAT_EXCERPT(table->target->name), bad_targets);
    }
    if (bad_weights > 0) {
        return FAIL(
            table->arena->error,
            "the weights must be positive numbers from 1e-100 to 1e100, but are not in %zu "
            "of the engine's rows; correct them, or give those rows weight 0 to leave them out",
            bad_weights);
    }
    return table->store.count > 0 ||
           FAIL(table->arena->error,
                "the engine's table has %zu rows, and none can be used; a row needs a target, a "
                "weight other than 0 and, with \"drop_rows\", every feature",
                records->table_rows);
}

/* `column` has a level for each fold. Folds are in the order of those, as with a fold column. */
static bool make_assignment(FoldAssignment *assignment, const ItemList *labels,
                            const Column *column, Arena *arena) {
    size_t count = column->dictionary.count - FIRST_CODE, end = 0;
    const uint32_t *levels = sort_codes(&column->dictionary, arena);
    Fold *folds = NEW(arena, Fold, count + 1);
    if (!levels || !folds) {
        return false;
    }
    for (uint32_t i = 0, fold = 0; fold < count; i++) {
        size_t begin = end;
        for (size_t code = FIRST_CODE; levels[i] >= FIRST_CODE && code < labels->codes.count;
             code++) {
            if (labels->by_code[code].level == levels[i]) {
                labels->by_code[code].index = fold;
                end += labels->by_code[code].row_count;
            }
        }
        folds[fold] = (Fold){begin, begin, end, end};
        fold += levels[i] >= FIRST_CODE;
    }
    folds[count] = (Fold){end, end, end, end};
    *assignment = (FoldAssignment){.order.count = end, .folds = folds, .fold_count = count};
    return count <= MAX_AGGREGATED_FOLDS || reject_many_folds(arena->error);
}

static bool find_folds(const Records *records, Table *table, FoldAssignment *assignment) {
    Column column = *records->description.splitter->column;
    if (records->description.split.kind != SPLIT_BY_COLUMN) {
        column.type.value_format = (ValueFormat){};
    }
    if (!read_levels(table, &column, &records->folds, FOLD_USED, 0)) {
        return false;
    }
    if (column.missing.count > 0) {
        return FAIL(table->arena->error,
                    "the split needs a value of \"%s\" on every row, but %zu of the engine's rows "
                    "lack one; fill it in, or leave such rows out with a view there",
                    FORMAT_EXCERPT(column.name), column.missing.count);
    }
    return make_assignment(assignment, &records->folds, &column, table->arena) &&
           (assignment->fold_count > 1 ||
            FAIL(table->arena->error,
                 "cannot split by \"%s\", which puts every row in the same fold",
                 FORMAT_EXCERPT(column.name)));
}

static bool is_constant(const Records *records, const Table *table, const Column *column) {
    FeatureSummary range =
        records_get_range(records, (size_t)(column - table->columns) + 1, ALL_FOLDS);
    return column->slot ? range.min >= range.max : column_count_levels(column) == 1;
}

static void infer_feature_role(const Records *records, const Table *table, size_t index) {
    const Description *description = &records->description;
    const Column *described = &description->table.columns[index];
    Column *column = &table->columns[index];
    size_t unreadable =
        column->slot ? count_item_rows(&records->items, ITEM_UNREADABLE, index + 1) : 0;
    MissingPolicy missing = column->missing.count ? description->options.missing : MISSING_IMPUTE;
    if (!is_feature(described)) {
        REJECT(table, column, "not_summed",
               "\"%s\" is named in features, but this moments table has no sums of it; name it in "
               "the features of moments_sql",
               FORMAT_EXCERPT(column->name));
    } else if (unreadable > 0) {
        REJECT(table, column, "stray_value",
               "the engine could not read \"%s\" as the sample spells it in %zu of its rows; "
               "correct them, name it in the categorical of moments_sql, or pass "
               "{\"exclude\":[\"%s\"]}",
               FORMAT_EXCERPT(column->name), unreadable, FORMAT_EXCERPT(column->name));
    } else if (column->missing.count == table->store.count) {
        skip_column(table, column, "empty", "it is empty");
    } else if (described->role == ROLE_CATEGORY && column_count_levels(column) > MAX_LEVELS &&
               !(infer_pooled_category(table, column) && column->role == ROLE_CATEGORY)) {
        skip_column(table, column, "too_many_levels", TOO_MANY_LEVELS_NOTE);
    } else if (!column->is_named && is_constant(records, table, column)) {
        skip_column(table, column, "constant", "it is constant");
    } else if (missing == MISSING_DROP_COLUMNS) {
        skip_column(table, column, "missing_values", DROPPED_COLUMN_NOTE);
    } else if (missing == MISSING_ERROR) {
        REJECT(table, column, "missing_values",
               "column \"%s\" is missing in %zu of the engine's rows, and missing is \"error\"; "
               "fill it in, or give moments_sql another choice",
               FORMAT_EXCERPT(column->name), column->missing.count);
    } else {
        column->role = described->role;
    }
}

static bool infer_roles(DataSource *source, MissingPolicy) {
    Table *table = source->table;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].role == ROLE_UNDECIDED) {
            infer_feature_role(&((AggregatedTable *)source)->records, table, i);
        }
    }
    return !table->arena->failed;
}

/* The query has applied the missing policy already. */
static bool choose_rows(const DataSource *source, MissingPolicy, RowList *rows) {
    *rows = ((const AggregatedTable *)source)->assignment.order;
    return true;
}

static bool open_splitter(DataSource *source, Arena *) {
    const FoldAssignment *assignment = &((AggregatedTable *)source)->assignment;
    source->splitter = (Splitter){.spec = {.kind = SPLIT_BY_COLUMN, .repeats = 1},
                                  .table = source->table,
                                  .rows = assignment->order,
                                  .fold_count = assignment->fold_count,
                                  .given = assignment};
    return true;
}

static bool check_problem(const DataSource *source, const Problem *problem, const char *metric) {
    Error *error = source->table->arena->error;
    if (!problem->learner->fits_sums) {
        return FAIL(error,
                    "%s" NEEDS_ROWS
                    "search a sample of the rows, or use ridge, lasso or elastic_net",
                    problem->learner->name);
    }
    return !names_equal(metric, "mae") || FAIL(error, "the metric mae" NEEDS_ROWS "use mse");
}

static bool is_default_learner(const DataSource *, const Learner *learner) {
    return learner->fits_sums && learner->compared_up_to > 0;
}

/* Returns new options that give the same search on the engine's rows. The call's choice of columns
 * replaces the query's, since a name cannot be both in features and in exclude. */
static json_t *merge_options(json_t *query_options, const Options *options) {
    json_t *merged = json_object(), *member;
    const char *key;
    json_object_foreach(query_options, key, member) {
        bool is_replaced = (options->features || options->exclude) &&
                           (names_equal(key, "features") || names_equal(key, "exclude"));
        merged = is_replaced ? merged : json_add_member(merged, key, json_incref(member));
    }
    json_object_foreach(options->saved, key, member) {
        merged = json_is_null(member) ? merged : json_add_member(merged, key, json_incref(member));
    }
    return merged;
}

static json_t *write_arguments(const DataSource *source, const Request *request) {
    const Description *description = &((const AggregatedTable *)source)->records.description;
    Arena *arena = source->table->arena;
    Request on_engine = *request;
    on_engine.folds = description->folds;
    on_engine.options.saved =
        json_adopt(arena, merge_options(description->options.saved, &request->options));
    json_t *arguments = on_engine.options.saved ? request_to_json(&on_engine, arena) : nullptr;
    return json_adopt(arena, json_add_member(json_incref(arguments), "moments", json_true()));
}

static bool check_exclusions(const DataSource *source) {
    const Description *description = &((const AggregatedTable *)source)->records.description;
    const Table *table = source->table;
    for (size_t i = 0; i < table->column_count && table->rows_without_feature > 0; i++) {
        if (is_feature(&description->table.columns[i]) && table->columns[i].role == ROLE_EXCLUDED) {
            return FAIL(table->arena->error,
                        "the query has dropped the rows that lack \"%s\", so it cannot be left out "
                        "now; leave it out in moments_sql",
                        FORMAT_EXCERPT(table->columns[i].name));
        }
    }
    return true;
}

static const DataSourceMethods METHODS = {.infer_roles = infer_roles,
                                          .choose_rows = choose_rows,
                                          .open_splitter = open_splitter,
                                          .check_problem = check_problem,
                                          .is_default_learner = is_default_learner,
                                          .write_arguments = write_arguments,
                                          .check_exclusions = check_exclusions,
                                          .add_moments = assemble_moments};

/* The records were read on opening, and their target is always a number. */
static bool set_target_kind(DataSource *source) {
    source->table->target_kind = TARGET_IS_NUMBER;
    return true;
}

static void free_arena(void *arena) {
    arena_free(arena);
}

bool aggregated_table_open(AggregatedTable *aggregated, Table *table, Request *request) {
    const Records *records = &aggregated->records;
    aggregated->base = (DataSource){
        .methods = &METHODS, .read = set_target_kind, .request = request, .table = table};
    aggregated->moments_arena.error = table->arena->error;
    return arena_adopt(table->arena, &aggregated->moments_arena, free_arena) &&
           check_request(&records->description, request, table->arena->error) &&
           add_columns(records, table, request) && count_rows(records, table) &&
           summarize_calendars(records, table) &&
           find_folds(records, table, &aggregated->assignment) &&
           (!is_constant(records, table, table->target) ||
            FAIL(table->arena->error,
                 "the target \"%s\" is constant, so there is nothing to predict; choose another",
                 FORMAT_EXCERPT(table->target->name)));
}
