/* The options, rows and terms of a regression. */
#include "data/identifier.h"
#include "data/lookup.h"
#include "data/order.h"
#include "data/sample.h"
#include "data/totals.h"
#include "inference/regression.h"
#include "util/number.h"

constexpr int MAX_TERMS = 1000;

bool regression_read_options(Regression *regression, json_t *json, Arena *arena) {
    enum { FAMILY, SE, CLUSTER, FIRST_SEARCH_KEY };
    static const char *const keys[] = {
        "family",  "se",       "cluster", "features", "exclude", "where", "categorical",
        "key",     "weights",  "missing", "positive", "decimal", "dates", "case_sensitive",
        "threads", "memory_mb"};
    static const char *const family_names[] = {"gaussian", "binomial", "poisson"};
    static const char *const se_names[] = {"classical", "robust"};
    static const Family *const families[] = {&REGRESSION, &CLASSIFICATION, &COUNTS, nullptr};
    Options *options = &regression->request.options;
    Error *error = arena->error;
    json_t *members[COUNT_OF(keys)] = {}, *common = json_object();
    bool ok = read_json_members(json, "options", keys, COUNT_OF(keys), members, "", error);
    for (size_t i = FIRST_SEARCH_KEY; i < COUNT_OF(keys); i++) {
        common = members[i] ? json_add_member(common, keys[i], json_incref(members[i])) : common;
    }
    ok = json_adopt(arena, common) && ok && options_init(options, arena);
    options->missing = MISSING_DROP_ROWS;
    size_t family = COUNT_OF(family_names), se = members[CLUSTER] != nullptr;
    ok = ok &&
         options_read(options, json_is_object(json) ? common : json, OPTIONS_OF_SEARCH, arena) &&
         (!members[FAMILY] || json_read_choice(members[FAMILY], "the option family", family_names,
                                               COUNT_OF(family_names), &family, error)) &&
         (!members[SE] ||
          json_read_choice(members[SE], "the option se", se_names, COUNT_OF(se_names), &se, error));
    regression->family = families[family];
    regression->cluster_name = json_string_value(members[CLUSTER]);
    regression->is_robust = se == 1;
    if (members[CLUSTER] && !(regression->cluster_name && regression->is_robust)) {
        return FAIL(error,
                    "the option cluster must name one column, with se \"robust\" or omitted");
    }
    return ok && (options->missing != MISSING_IMPUTE ||
                  FAIL(error, "the option missing cannot be \"impute\" here; omit it"));
}

bool regression_check_rows(const Regression *regression, size_t coefficient_count) {
    const Table *table = regression->table;
    if (regression->rows.count > coefficient_count) {
        return true;
    }
    SortItem *items = NEW(table->arena, SortItem, 2 * table->column_count);
    size_t count = 0;
    for (uint32_t i = 0; items && i < table->column_count; i++) {
        items[count] = (SortItem){UINT64_MAX - table->columns[i].missing.count, i};
        count += is_feature(&table->columns[i]) && table->columns[i].missing.count > 0;
    }
    sort_items(items, items ? items + count : nullptr, count, nullptr);
    const char *advice =
        count ? "exclude the columns with most missing values:" : "use fewer features";
    for (size_t i = 0; advice && i < size_min(count, 5); i++) {
        const Column *column = &table->columns[items[i].index];
        advice = arena_format(table->arena, "%s%s \"%s\" (%zu)", advice, i ? "," : "",
                              FORMAT_EXCERPT(column->name), column->missing.count);
    }
    return advice && FAIL(table->arena->error,
                          "%zu of %zu rows are complete, too few for %zu or more coefficients; %s",
                          regression->rows.count, table->store.count, coefficient_count, advice);
}

/* Orders the rows by cluster, and drops those whose cluster is missing. */
static bool group_rows(Regression *regression) {
    Table *table = regression->table;
    SortItem *items = NEW(table->arena, SortItem, 2 * regression->rows.count);
    Row *rows = (Row *)regression->rows.rows;
    size_t count = 0;
    for (size_t i = 0; items && i < regression->rows.count && job_continues_at(table->job, i);
         i++) {
        items[count] = (SortItem){get_cell_key(table, regression->cluster, rows[i]), rows[i]};
        count += items[count].key != cell_from_code(CODE_MISSING).bits;
    }
    sort_items(items, items ? items + count : nullptr, count, table->job);
    for (size_t i = 0; i < count && job_continues_at(table->job, i); i++) {
        rows[i] = items[i].index;
        regression->cluster_count += i == 0 || items[i].key != items[i - 1].key;
    }
    regression->rows.count = count;
    return regression->cluster_count >= 2
               ? store_arrange(&table->store, regression->rows)
               : FAIL(table->arena->error,
                      "the cluster \"%s\" needs 2 or more values; name another",
                      FORMAT_EXCERPT(regression->cluster->name));
}

/* Adds a term for each level that occurs in the rows. The mode is the reference. */
static bool add_levels(Regression *regression, const Column *column) {
    const Table *table = regression->table;
    const uint32_t *codes = sort_codes(&column->dictionary, table->arena);
    size_t *counts = NEW(table->arena, size_t, column->dictionary.count);
    for (size_t i = 0; counts && i < regression->rows.count && job_continues_at(table->job, i);
         i++) {
        counts[cell_get_code(table_get_cell(table, column, regression->rows.rows[i]))]++;
    }
    RegressionTerm *reference = &regression->terms[regression->term_count];
    for (size_t i = 0; codes && counts && i < column->dictionary.count; i++) {
        const Value *level = &column->dictionary.entries[codes[i]].value;
        if (counts[codes[i]] > 0) {
            RegressionTerm *term = &regression->terms[regression->term_count++];
            *term = (RegressionTerm){.column = column, .level = level, .code = codes[i]};
            term->name =
                arena_format(table->arena, "%s=%s", column->name,
                             level->kind == VALUE_NUMBER ? DIGITS(level->number) : level->text);
            reference = counts[term->code] > counts[reference->code] ? term : reference;
        }
    }
    reference->is_reference = true;
    return codes && !table->arena->failed && job_continues(table->job);
}

static size_t count_terms(const Column *column) {
    return column->role == ROLE_CATEGORY ? column->dictionary.count - FIRST_CODE
                                         : is_feature(column);
}

static bool build_terms(Regression *regression) {
    const Table *table = regression->table;
    const Column *widest = table->columns, *end = table->columns + table->column_count;
    size_t count = 1;
    for (const Column *column = table->columns; column < end; column++) {
        count += count_terms(column);
        widest = count_terms(column) > count_terms(widest) ? column : widest;
    }
    if (count == 1) {
        return FAIL(table->arena->error, "there is no usable feature; cv_columns() says why");
    }
    if (count > MAX_TERMS) {
        return FAIL(
            table->arena->error,
            "%zu terms is over the limit of %d; exclude columns such as \"%s\", which has %zu",
            count, MAX_TERMS, FORMAT_EXCERPT(widest->name), count_terms(widest));
    }
    RegressionTerm *terms = regression->terms = NEW(table->arena, RegressionTerm, count);
    if (!terms) {
        return false;
    }
    terms[regression->term_count++].name = "(intercept)";
    for (const Column *column = table->columns; column < end; column++) {
        if (column->role == ROLE_NUMBER || column->role == ROLE_DATE) {
            terms[regression->term_count++] =
                (RegressionTerm){.name = column->name, .column = column};
        } else if (is_feature(column) && !add_levels(regression, column)) {
            return false;
        }
    }
    return true;
}

static bool read_target(Regression *regression) {
    Table *table = regression->table;
    const ParsedCell *positive = regression->request.options.positive;
    const Family *inferred = table->target_kind == TARGET_IS_CLASS ? &CLASSIFICATION : &REGRESSION;
    const Family *family = regression->family = regression->family ? regression->family : inferred;
    Classes classes = {};
    return (!family->read_target ||
            family->read_target(&classes, table, regression->rows, positive)) &&
           (classes.count == 2 || (classes.count == 0 && !positive) ||
            FAIL(table->arena->error,
                 "logistic regression needs 2 classes, but the target \"%s\" has %s; compare it "
                 "with one value, as in 'x = ''yes''' or 'x > 5'",
                 FORMAT_EXCERPT(table->target->name), classes.count ? "more" : "numbers"));
}

bool regression_load(Regression *regression, DataSource *source) {
    Table *table = regression->table = source->table;
    Column *cluster = require_column(table, regression->cluster_name, "for the option cluster");
    if (cluster) {
        regression->cluster = cluster;
        cluster->is_stored = cluster->has_labels = true;
        cluster->role = cluster->role == ROLE_UNDECIDED ? ROLE_GROUP : cluster->role;
    }
    if (!data_source_load(source,
                          regression->family ? regression->family->target_kind : TARGET_AS_FOUND) ||
        !check_column_roles(table) || !check_no_totals(table)) {
        return false;
    }
    size_t feature_count = 0;
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (column->vocabulary && !column->is_named &&
            (column_count_levels(column) > MAX_LEVELS || describe_text_identifier(table, column))) {
            column->role = ROLE_SKIPPED; /* only its words could be terms */
        }
        feature_count += is_feature(column);
    }
    /* Replaces the search's error for too few rows, which advises imputing. */
    return (dataset_choose_rows(table, MISSING_DROP_ROWS, &regression->rows) ||
            data_source_take_input_error(source)) &&
           regression_check_rows(regression, feature_count + 1) &&
           (!cluster || group_rows(regression)) && read_target(regression) &&
           build_terms(regression);
}
