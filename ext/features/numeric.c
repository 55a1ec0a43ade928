#include "features/numeric.h"

#include "dialect/cell_sql.h"
#include "parse/column_type.h"

static bool fit_numeric(const FeatureKind *kind, Transformer *transformer, const Table *table,
                        const Column *column, RowList) {
    return column->role == ROLE_CATEGORY ||
           kind != get_numeric_kind(column_get_value_format(column).kind) ||
           transformer_add_feature(transformer, kind, column, 0, table->arena);
}

/* Unless the training column had points as thousands separators, 1.234 is a plain number. Unless it
 * had a decimal separator, a decimal comma is ambiguous: 1.234 in the same column could be 1234. */
Match parse_numeric_cell(const Feature *feature, const ParsedCell *cell, double *number) {
    const ValueFormat *format = &feature->value_format;
    if (feature->has_bare_times && format->kind == COLUMN_DATES && cell->kind == CELL_TIME) {
        *number = days_since_1970((Day){2000, 1, 1}, cell->time.milliseconds);
        return MATCH_FOUND;
    }
    if (format->kind == COLUMN_NUMBERS && cell->kind == CELL_NUMBER &&
        !has_trait(cell, TRAIT_FORMATTED) && !has_point_thousands_separator(format)) {
        *number = cell_get_label(cell).number;
        return MATCH_FOUND;
    }
    Match match = is_word_among_dates(format, cell) ? MATCH_MISSING
                                                    : convert_cell_value(format, cell, number);
    if (format->kind == COLUMN_NUMBERS && (match == MATCH_NONE || match == MATCH_STRAY)) {
        ValueFormat extended = *format; /* the training rows need not have had a bound or range */
        extended.notations |= NOTATION_BOUNDS | NOTATION_RANGES;
        match = convert_cell_value(&extended, cell, number);
    }
    bool has_new_comma = match == MATCH_FOUND && cell->kind == CELL_NUMBER &&
                         cell->numeral.marks == MARKS_COMMA && !format->conventions.decimal;
    return has_new_comma ? MATCH_AMBIGUOUS : match;
}

/* An engine with typed columns can hold NaN or fail on overflow, so there a number above
 * MAX_MAGNITUDE becomes NULL. */
const char *format_numeric_sql(const Sql *sql, const Feature *feature) {
    const char *cell = sql_name(sql, feature->name);
    bool is_guarded = has_typed_columns(sql->dialect) && !feature->has_unguarded_sql;
    if (is_guarded && sql->dialect->has_date_type) {
        return cell_immutable_value(sql, cell, &feature->value_format);
    }
    const char *value = cell_value(sql, cell, &feature->value_format, feature->has_bare_times);
    return is_guarded && feature->value_format.kind == COLUMN_NUMBERS
               ? sql_fill(sql, "CASE WHEN abs(@) <= $ THEN @ END", value,
                          sql_real(sql, MAX_MAGNITUDE))
               : value;
}

/* The missing-value markers are tested only where `expression` is NULL, which is rare. */
void put_imputed_sql(Sql *sql, const Feature *feature, const char *expression, double fallback) {
    const char *cell = sql_name(sql, feature->name), *has_date_type = sql->dialect->has_date_type;
    const char *is_missing = cell_is_missing_or_stray(sql, cell, &feature->value_format);
    if (has_date_type && feature->value_format.kind == COLUMN_DATES) {
        /* Converting a date to text is not immutable. */
        is_missing = SQL_FORMAT(sql, "CASE WHEN %s THEN %s IS NULL ELSE %s END",
                                sql_fill(sql, has_date_type, cell, ""), cell, is_missing);
    }
    put_filled(sql, "coalesce(@, CASE WHEN $ THEN ", expression, is_missing);
    put_real(sql, fallback);
    put_sql(sql, " END)");
}

#define NUMERIC_METHODS .fit = fit_numeric, .format_value_sql = format_numeric_sql

const FeatureKind NUMBER_FEATURE = {"number", COLUMN_NUMBERS, NUMERIC_METHODS};
const FeatureKind DATE_FEATURE = {"date", COLUMN_DATES, NUMERIC_METHODS};
const FeatureKind TIME_FEATURE = {"time", COLUMN_TIMES, NUMERIC_METHODS};

const FeatureKind *get_numeric_kind(ColumnKind column_kind) {
    return column_kind == COLUMN_DATES   ? &DATE_FEATURE
           : column_kind == COLUMN_TIMES ? &TIME_FEATURE
                                         : &NUMBER_FEATURE;
}
