#include "data/explain.h"

#include "data/identifier.h"

const char *get_role_name(Role role) {
    static const char *const names[] = {
        [ROLE_UNDECIDED] = "undecided", [ROLE_NUMBER] = "number",     [ROLE_DATE] = "date",
        [ROLE_CATEGORY] = "category",   [ROLE_TARGET] = "target",     [ROLE_FOLD] = "fold",
        [ROLE_GROUP] = "group",         [ROLE_WEIGHT] = "weight",     [ROLE_KEY] = "key",
        [ROLE_EXPOSURE] = "exposure",   [ROLE_EXCLUDED] = "excluded", [ROLE_SKIPPED] = "skipped",
        [ROLE_ERROR] = "error"};
    return names[role];
}

const char *get_column_reason(const Column *column) {
    bool holds_times = column->role == ROLE_DATE && column->type.value_format.kind == COLUMN_TIMES;
    return column->reason ? column->reason : holds_times ? "time" : get_role_name(column->role);
}

bool has_counted_levels(const Column *column) {
    bool is_text = column->role == ROLE_SKIPPED && column->type.value_format.kind == COLUMN_TEXT &&
                   column_count_cells(column, CELL_BLOB).count == 0;
    return (column->role == ROLE_CATEGORY || is_text) && !column->is_overflowed;
}

/* Appends a clause to `text`. Returns NULL if `text` is NULL or on failure. */
#define ADD_CLAUSE(arena, text, format, ...)                                                       \
    ((text) ? arena_format(arena, "%s; " format, text, __VA_ARGS__) : nullptr)

static const char *explain_value_format(const Table *table, const Column *column,
                                        const char *text) {
    static const char *const orders[] = {
        [ORDER_DMY] = "day", [ORDER_MDY] = "month", [ORDER_YMD] = "year"};
    const ColumnType *type = &column->type;
    const ValueFormat *value_format = &type->value_format;
    Arena *arena = table->arena;
    const char *cause = type->follows_others ? ", as other columns have" : "";
    if (!value_format->is_formatted || type->type_error) {
        return text;
    }
    if (*unit_get_name(&value_format->unit).text) {
        text = ADD_CLAUSE(arena, text, "numbers%s in the unit %s",
                          value_format->unit.two_part ? "" : " as they are written,",
                          unit_get_name(&value_format->unit).text);
    }
    static const char *const notations[] = {"a bound or a number with a remark is its number",
                                            "a range is its midpoint",
                                            "magnitudes such as k and M multiply"};
    for (size_t i = 0; i < COUNT_OF(notations); i++) {
        text =
            value_format->notations >> i & 1 ? ADD_CLAUSE(arena, text, "%s", notations[i]) : text;
    }
    if (type->strays.count > 0) {
        text = ADD_CLAUSE(arena, text, "stray cells such as %s are missing (%zu in all)",
                          format_example(column, &type->strays).text, type->strays.count);
    }
    if (value_format->conventions.decimal) {
        text = ADD_CLAUSE(arena, text, "read with a decimal %s%s",
                          DECIMAL_NAMES[value_format->conventions.decimal - 1], cause);
    }
    if (value_format->conventions.order) {
        text = ADD_CLAUSE(arena, text, "read with the %s first%s",
                          orders[value_format->conventions.order], cause);
    }
    if (value_format->first_year) {
        text = ADD_CLAUSE(arena, text, "two-digit years lie from %d to %d",
                          value_format->first_year, value_format->first_year + 99);
    }
    return text;
}

static const char *explain_target(const Table *table, const Column *column) {
    if (column != table->target) {
        return "the target's expression reads it, so it is not a feature";
    }
    if (!column_is_numeric(column) || column->is_categorical) {
        return "what is predicted: classes, for a classifier such as cv_logistic";
    }
    return explain_value_format(table, column,
                                table->rows_without_target == 0
                                    ? "what is predicted"
                                    : "what is predicted; rows without it are left out");
}

static const char *explain_levels(const Table *table, const Column *column) {
    const char *text = column_count_levels(column) == 2 ? "one indicator, for the later level"
                                                        : "one indicator per level";
    if (column->reason) {
        text = ADD_CLAUSE(table->arena, text, "%s",
                          "whole numbers that repeat under an identifier's name are levels");
    }
    if (column->merged[0]) {
        text = ADD_CLAUSE(table->arena, text,
                          "spellings such as \"%s\" and \"%s\" are one level, unless the option "
                          "case_sensitive names the column",
                          FORMAT_EXCERPT(column->merged[0]), FORMAT_EXCERPT(column->merged[1]));
    }
    return text;
}

static const char *explain_feature(const Table *table, const Column *column,
                                   MissingPolicy missing) {
    const char *text = "one term";
    if (column->role == ROLE_CATEGORY) {
        text = explain_levels(table, column);
    } else if (column->role == ROLE_DATE) {
        text = column->type.value_format.kind == COLUMN_TIMES ? "one term: a time, in days"
                                                              : "one term, in days since 1970";
    } else if (increments_by_one(table, column)) {
        text = "one term, but it only counts the rows: exclude it unless their order matters";
    }
    text = explain_value_format(table, column, text);
    if (column->missing.count == 0) {
        return text;
    }
    const char *treatment = column->role == ROLE_CATEGORY
                                ? "missing is a level of its own"
                                : "missing values are filled with the training rows' mean";
    return ADD_CLAUSE(table->arena, text, "%s",
                      missing == MISSING_DROP_ROWS ? "rows without it are left out" : treatment);
}

const char *explain_column(const Table *table, const Column *column, MissingPolicy missing) {
    static const char *const by_role[ROLE_ERROR + 1] = {
        [ROLE_FOLD] = "its values say which rows are held out together",
        [ROLE_GROUP] = "rows that share its value stay on one side of each split",
        [ROLE_WEIGHT] = "weights the rows; those of weight 0 are left out",
        [ROLE_EXPOSURE] = "multiplies the prediction, and is not a feature",
        [ROLE_KEY] = "reported as row_id"};
    return is_feature(column)            ? explain_feature(table, column, missing)
           : column->role == ROLE_TARGET ? explain_target(table, column)
           : by_role[column->role]       ? by_role[column->role]
                                         : column->note;
}
