#include "csv/column.h"

static bool has_fractions(const CsvColumn *column) {
    const ColumnCounts *counts = &column->counts;
    bool has_commas = column->type.value_format.conventions.decimal == DECIMAL_COMMA;
    return counts->fractions > 0 || *column->type.value_format.unit.suffix ||
           counts->marks[has_commas ? MARKS_AMBIGUOUS_COMMA : MARKS_AMBIGUOUS_POINT].count > 0;
}

OccurrenceCount count_lossy_numbers(const CsvColumn *column) {
    const OccurrenceCount *traits = column->counts.traits;
    bool is_real =
        has_numeric_target(column) ? column->target == TARGET_REALS : has_fractions(column);
    OccurrenceCount lossy = traits[TRAIT_LOSSY];
    if (lossy.count == 0 && is_real) {
        lossy = traits[TRAIT_LONG];
    }
    return lossy.count == 0 && traits[TRAIT_CODE].count > 0 ? traits[TRAIT_EXPONENT] : lossy;
}

/* Whether a search would parse the stored quantities and strays differently if the column's numbers
 * were stored without their unit or separators. */
static bool needs_original_text(const CsvColumn *column) {
    const ColumnCounts *counts = &column->counts;
    const ValueFormat *format = &column->type.value_format;
    if (!is_extended_format(format) || has_numeric_target(column)) {
        return false;
    }
    /* As text, 1,200 would lose the decimal separator that the option or another column gave it. */
    if (!(format->notations & ~NOTATION_STRAYS) && !format->unit.two_part &&
        column->type.example.count > 0 && !counts->units[1]) {
        return false;
    }
    bool has_unit = format->unit.known || unit_is_custom(&format->unit) || counts->units[0];
    bool has_marks = counts->thousands || format->conventions.decimal == DECIMAL_COMMA;
    return (counts->quantity_count > 0 &&
            (has_unit || has_marks || (format->notations & NOTATION_MAGNITUDES))) ||
           counts->units[1] || counts->units[0] != format->unit.known;
}

/* A few mismatched values are stored as text, and a search reports them. With any other type error,
 * the whole column is stored verbatim. */
static CsvType choose_storage(const CsvColumn *column) {
    const ColumnCounts *counts = &column->counts;
    ColumnKind kind = column->type.value_format.kind;
    TypeError type_error = column->type.type_error;
    if (counts_get_value_count(counts) + counts->kinds[CELL_MARKER].count == 0) {
        return column->header_name ? TYPE_EMPTY : TYPE_DROPPED;
    }
    if (counts_get_value_count(counts) == 0 && column->target == TARGET_ANY) {
        return TYPE_EMPTY;
    }
    if (type_error != TYPE_ERROR_NONE && type_error != TYPE_ERROR_STRAY &&
        type_error != TYPE_ERROR_INFINITE) {
        return TYPE_TEXT;
    }
    if (kind == COLUMN_DATES || kind == COLUMN_TIMES) {
        return TYPE_DATE;
    }
    if (kind != COLUMN_NUMBERS || column->target == TARGET_TEXT ||
        count_lossy_numbers(column).count > 0 || needs_original_text(column)) {
        return TYPE_TEXT;
    }
    return has_fractions(column) ? TYPE_REAL : TYPE_INTEGER;
}

/* Has only what affects stored values, to avoid needless second passes. */
static ValueFormat choose_value_format(const CsvColumn *column) {
    const ColumnCounts *counts = &column->counts;
    ValueFormat inferred = column->type.value_format;
    if (has_numeric_storage(column)) {
        bool has_marks = counts->marks[MARKS_NEUTRAL].count < counts->kinds[CELL_NUMBER].count ||
                         *inferred.unit.suffix;
        bool has_commas = has_marks && inferred.conventions.decimal == DECIMAL_COMMA;
        return (ValueFormat){.kind = COLUMN_NUMBERS,
                             .conventions.decimal = has_commas ? DECIMAL_COMMA : DECIMAL_POINT,
                             .unit = inferred.unit};
    }
    if (column->storage == TYPE_DATE && inferred.kind == COLUMN_DATES && inferred.is_formatted) {
        return (ValueFormat){.kind = COLUMN_DATES,
                             .conventions.order = inferred.conventions.order,
                             .first_year = inferred.first_year};
    }
    return (ValueFormat){.kind = COLUMN_TEXT};
}

static bool value_formats_equal(const ValueFormat *a, const ValueFormat *b) {
    return a->kind == b->kind && a->conventions.decimal == b->conventions.decimal &&
           a->conventions.order == b->conventions.order && units_equal(&a->unit, &b->unit) &&
           a->first_year == b->first_year;
}

/* An append uses the existing type. */
static ColumnKind get_expected_kind(const CsvColumn *column) {
    if (has_numeric_target(column) && column->counts.kinds[CELL_DATE].count == 0) {
        return COLUMN_NUMBERS;
    }
    return column->target == TARGET_DATES ? COLUMN_DATES : COLUMN_TEXT;
}

bool infer_column_types(CsvTable *table) {
    ColumnContext context = {.given = table->settings->given};
    for (const CsvColumn *column = table->columns; column < table->columns_end; column++) {
        context_add_column(&context, &column->counts);
    }
    bool has_changed = false;
    for (CsvColumn *column = table->columns; column < table->columns_end; column++) {
        CsvType storage = column->storage;
        ValueFormat value_format = column->value_format;
        context.expected = get_expected_kind(column);
        column->type = column_type(&column->counts, &context);
        column->storage = choose_storage(column);
        column->value_format = choose_value_format(column);
        has_changed |= storage != column->storage ||
                       !value_formats_equal(&value_format, &column->value_format);
    }
    return has_changed;
}
