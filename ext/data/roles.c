#include "data/roles.h"

#include <string.h>

#include "data/classes.h"
#include "data/column_errors.h"
#include "data/identifier.h"
#include "data/levels.h"
#include "data/vocabulary.h"
#include "parse/column_name.h"
#include "util/number.h"

/* A smaller range is rejected, as squared differences could underflow. */
constexpr double MIN_VALUE_RANGE = 1 / MAX_MAGNITUDE;

void skip_column(const Table *table, Column *column, const char *reason, const char *note) {
    if (column->is_named) {
        REJECT(table, column, reason,
               "column \"%s\" is named in features, but %s; take it out of features",
               FORMAT_EXCERPT(column->name), note);
    } else {
        column_set_role(column, ROLE_SKIPPED, reason, note);
    }
}

static void skip_identifier(const Table *table, Column *column, const char *reason,
                            const char *cause) {
    column_set_role(column, ROLE_SKIPPED, reason,
                    arena_format(table->arena,
                                 "it is an identifier: %s; name it in features to use it", cause));
}

/* Returns the maximum distance from the first value; stops at MIN_VALUE_RANGE. */
static double compute_value_range(const Table *table, const Column *column) {
    double first = NAN, range = 0;
    for (size_t row = 0;
         row < table->store.count && range < MIN_VALUE_RANGE && job_continues_at(table->job, row);
         row++) {
        double number = table_get_number(table, column, row);
        first = isnan(first) ? number : first;
        range = fmax(range, fabs(number - first));
    }
    return range;
}

static bool reject_tiny(const Table *table, Column *column, double range) {
    bool is_tiny = range > 0 && range < MIN_VALUE_RANGE;
    if (is_tiny) {
        REJECT(table, column, "too_small",
               "the values of \"%s\" differ by less than 1e-100; scale them up",
               FORMAT_EXCERPT(column->name));
    }
    return is_tiny;
}

/* Levels may be decimal numbers with a word, as in 1.6 TDI. With too many to be levels they are
 * measurements in an unknown unit, and not identifiers. */
static bool reject_measures(const Table *table, Column *column) {
    OccurrenceCount measured =
        column->counts ? column->counts->traits[TRAIT_MEASURED] : (OccurrenceCount){};
    if (2 * measured.count <= table->store.count - column->missing.count) {
        return false;
    }
    column->type.type_error = TYPE_ERROR_UNREADABLE;
    column->type.example = measured;
    return reject_invalid_column(table, column, EXPECT_ANYTHING);
}

/* Sets the role of a word or list column; other columns are unchanged. */
static bool infer_text_role(const Table *table, Column *column) {
    bool is_complete = !column->is_overflowed && !column->is_hashed;
    if (!is_complete && column->may_hold_words) {
        skip_column(table, column, "too_many_levels",
                    "its texts need more memory than the option memory_mb allows");
        return true;
    }
    if (is_complete && (column->is_text || !column_is_numeric(column)) && !column->is_categorical &&
        !column->model_features && !column->vocabulary &&
        !infer_vocabulary(table, column,
                          column_count_levels(column) > MAX_LEVELS ||
                              describe_text_identifier(table, column))) {
        return false;
    }
    if (is_complete && column->vocabulary) {
        column_set_role(column, ROLE_CATEGORY, column->vocabulary->separator ? "items" : "words",
                        nullptr);
    } else if (column->is_text) {
        REJECT(table, column, "no_words",
               "column \"%s\" is named in text, but has no word that is in at least %zu rows and "
               "not in all; lower min_level_rows, or remove it from text",
               FORMAT_EXCERPT(column->name), get_min_level_rows(column));
    }
    return true;
}

/* Sets the role, unless it fails. */
static bool infer_category_role(Table *table, Column *column) {
    if (!table_encode_numbers(table, column) || !infer_text_role(table, column) ||
        (column->role == ROLE_UNDECIDED && !column->is_overflowed && !column->is_hashed &&
         column_count_levels(column) > MAX_LEVELS && !infer_pooled_category(table, column))) {
        return false;
    }
    if (column->role != ROLE_UNDECIDED) {
        return true;
    }
    bool is_requested = column->is_named || column->is_categorical;
    bool has_too_many =
        column->is_overflowed || column->is_hashed || column_count_levels(column) > MAX_LEVELS;
    const char *cause =
        is_requested || has_too_many ? nullptr : describe_text_identifier(table, column);
    if (has_too_many && is_requested) {
        REJECT(table, column, "too_many_levels",
               "column \"%s\" is over the limit of %d levels in a feature; merge its rare levels, "
               "or pass {\"exclude\":[\"%s\"]}",
               FORMAT_EXCERPT(column->name), MAX_LEVELS, FORMAT_EXCERPT(column->name));
    } else if ((has_too_many || cause) && reject_measures(table, column)) {
        return true;
    } else if (has_too_many) {
        skip_column(table, column, "too_many_levels",
                    has_identifier_name(column->name) ? "it is an identifier: over 2,000 levels"
                                                      : TOO_MANY_LEVELS_NOTE);
    } else if (cause) {
        skip_identifier(table, column, "identifier", cause);
    } else if (column_count_levels(column) == 1 && !column->is_named) {
        skip_column(table, column, "constant", "it is constant");
    } else {
        column->role = ROLE_CATEGORY;
    }
    return true;
}

static bool infer_numeric_role(Table *table, Column *column) {
    double range = compute_value_range(table, column);
    if (range == 0 && !column->is_named) {
        skip_column(table, column, "constant", "it is constant");
        return true;
    }
    bool is_requested = column->is_named || column->is_model_number, counts_rows = false;
    NumericIds ids = IDS_NONE;
    if (!column->is_model_number && !find_numeric_ids(table, column, &ids)) {
        return false;
    }
    if (ids == IDS_REPEATED && !column->is_time && column != table->weight) {
        column->reason = "repeated_identifier";
        return infer_category_role(table, column);
    }
    if (ids == IDS_NONE && !is_requested && !column->is_time && !has_time_name(column->name) &&
        !find_row_count(table, column, &counts_rows)) {
        return false;
    }
    if (ids == IDS_DISTINCT && !is_requested) {
        skip_identifier(table, column, "identifier",
                        column->is_row_key ? "the primary key"
                                           : "distinct whole numbers under such a name");
    } else if (ids == IDS_SERIAL && !is_requested && !column->is_time) {
        skip_identifier(table, column, "identifier", "distinct serial numbers of one length");
    } else if (counts_rows) {
        skip_identifier(table, column, "row_count", "a count of the rows");
    } else if (!reject_tiny(table, column, range)) {
        column->role = column->type.value_format.kind == COLUMN_NUMBERS ? ROLE_NUMBER : ROLE_DATE;
    }
    return true;
}

static bool infer_candidate_role(Table *table, Column *column) {
    size_t rows = table->store.count;
    bool is_one_word = column->dictionary.count == FIRST_CODE + 1 && column->type.type_error &&
                       column->dictionary.entries[FIRST_CODE].uses == rows;
    bool is_levels = column->is_categorical || column->is_text || is_one_word;
    if (column->missing.count == rows) {
        skip_column(table, column, "empty", "it is empty");
    } else if (reject_invalid_column(table, column, is_levels ? EXPECT_LEVELS : EXPECT_ANYTHING)) {
        return true;
    } else if (column_count_cells(column, CELL_BLOB).count > 0) {
        skip_column(table, column, "blobs", "it holds blobs");
    } else if (column_is_numeric(column) && !is_levels) {
        return infer_numeric_role(table, column);
    } else {
        return infer_category_role(table, column);
    }
    return true;
}

/* If there is no other feature, a row counter is used as a trend. */
static void retain_sole_count(Table *table) {
    Column *count = nullptr;
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (is_feature(column) || column->role == ROLE_ERROR) {
            return;
        }
        if (!count && column->role == ROLE_SKIPPED && strcmp(column->reason, "row_count") == 0) {
            count = column;
        }
    }
    if (count) {
        column_set_role(count, ROLE_NUMBER, nullptr, nullptr);
    }
}

static void check_missing_values(const Table *table, Column *column, MissingPolicy policy) {
    if (column->missing.count == 0) {
        return;
    }
    MissingPolicy missing = is_feature(column) ? policy : MISSING_IMPUTE;
    if (missing == MISSING_DROP_COLUMNS) {
        skip_column(table, column, "missing_values", DROPPED_COLUMN_NOTE);
    } else if (missing == MISSING_ERROR) {
        REJECT(table, column, "missing_values",
               "column \"%s\" has a missing value in %s (%s), and missing is \"error\"; fill it "
               "in, or set missing to \"impute\", \"drop_rows\" or \"drop_columns\"",
               FORMAT_EXCERPT(column->name), FORMAT_ROW(table, column->missing.index),
               format_example(column, &column->missing).text);
    }
    if (column->is_required && column->role != ROLE_ERROR && missing != MISSING_DROP_ROWS) {
        REJECT(table, column, "missing_values",
               "the split needs a value of \"%s\" on every row, but %s has %s; fill it in, or "
               "leave such rows out with a view or a search's option where",
               FORMAT_EXCERPT(column->name), FORMAT_ROW(table, column->missing.index),
               format_example(column, &column->missing).text);
    }
}

static void check_target(const Table *table, Column *target) {
    OccurrenceCount blobs = column_count_cells(target, CELL_BLOB);
    bool has_few_words = !column_is_numeric(target) && blobs.count == 0 &&
                         column_count_cells(target, CELL_NUMBER).count == 0 &&
                         !target->is_overflowed && column_count_levels(target) >= 2 &&
                         column_count_levels(target) <= MAX_CLASSES;
    bool is_class =
        table->target_kind == TARGET_IS_CLASS || /* checked by choose_classes */
        (table->target_kind == TARGET_EITHER && (has_few_words || target->is_categorical));
    if (blobs.count > 0 && table->target_kind == TARGET_IS_CLASS) {
        REJECT(table, target, "blobs",
               "the classes of \"%s\" must be numbers or text, but %s has a blob; use its hex()",
               FORMAT_EXCERPT(target->name), FORMAT_ROW(table, blobs.index));
    } else if (target->is_categorical && table->target_kind == TARGET_IS_NUMBER) {
        REJECT(table, target, "not_numbers",
               "the target \"%s\" is named in categorical, so it holds classes; use cv_logistic or "
               "cv_boost_classifier, or remove it from categorical",
               FORMAT_EXCERPT(target->name));
    } else if (!is_class && has_few_words && target->type.value_format.kind == COLUMN_TEXT) {
        Value first = table_get_value(table, target, 0);
        REJECT(table, target, "not_numbers",
               "the target \"%s\" must hold numbers, but %s has %s; for classes, use cv_logistic "
               "or cv_boost_classifier",
               FORMAT_EXCERPT(target->name), FORMAT_ROW(table, 0),
               format_value_excerpt(&first).text);
    } else if (!is_class && !reject_invalid_column(table, target, EXPECT_NUMBERS)) {
        double range = compute_value_range(table, target);
        if (!reject_tiny(table, target, range) && range == 0 && table->store.count > 1) {
            REJECT(
                table, target, "constant",
                "the target \"%s\" is constant (%s on every row), so there is nothing to predict; "
                "choose another target",
                FORMAT_EXCERPT(target->name), DIGITS(table_get_number(table, target, 0)));
        }
    }
}

/* `subject` is "weights" or "exposure". */
static void require_positive(const Table *table, Column *column, const char *subject,
                             const char *advice) {
    if (reject_invalid_column(table, column, EXPECT_NUMBERS)) {
        return;
    }
    for (size_t row = 0; row < table->store.count && job_continues_at(table->job, row); row++) {
        Value value = table_get_value(table, column, row);
        if (!value_is_number(&value) || value.number < MIN_VALUE_RANGE ||
            column->type.value_format.kind == COLUMN_DATES) {
            OccurrenceCount dates = column_count_cells(column, CELL_DATE);
            REJECT(table, column, "not_positive",
                   "the %s \"%s\" must be positive numbers, but %s has %s; correct it, or %s",
                   subject, FORMAT_EXCERPT(column->name), FORMAT_ROW(table, row),
                   dates.count ? format_example(column, &dates).text
                               : format_value_excerpt(&value).text,
                   advice);
            return;
        }
    }
}

static bool infer_column_role(Table *table, Column *column) {
    if (column == table->target) {
        check_target(table, column);
    }
    if (column == table->weight) {
        require_positive(table, column, "weights", "give that row weight 0 to leave it out");
    }
    if (column == table->exposure) {
        require_positive(table, column, "exposure", "leave such rows out with the option where");
    }
    if (column->is_time && column->role != ROLE_ERROR) {
        (void)reject_invalid_column(table, column, EXPECT_NUMBERS);
    }
    return column->role != ROLE_UNDECIDED || infer_candidate_role(table, column);
}

bool infer_column_roles(Table *table, MissingPolicy missing) {
    for (size_t i = 0; i < table->column_count; i++) {
        if (!infer_column_role(table, &table->columns[i]) || table->arena->failed ||
            !job_continues(table->job)) {
            return false;
        }
    }
    retain_sole_count(table);
    for (size_t i = 0; i < table->column_count && job_continues(table->job); i++) {
        check_missing_values(table, &table->columns[i], missing);
    }
    return !table->arena->failed && job_continues(table->job);
}

bool check_column_roles(const Table *table) {
    const Column *bad = table->target;
    for (size_t i = 0; i < table->column_count && bad->role != ROLE_ERROR; i++) {
        bad = &table->columns[i];
    }
    return bad->role != ROLE_ERROR || report_invalid_columns(table, bad);
}
