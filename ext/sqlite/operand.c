#include "sqlite/operand.h"

#include "sqlite/survey.h"

typedef struct {
    Scan *scan;
    const Column *column;
    int flags;
    ParsedCell cell;
} Operand;

static bool reject_cell(const Operand *operand, Match match) {
    const char *reason =
        match == MATCH_FOUND
            ? "and not a number; compare it with a quoted date, such as '2020-01-01'"
        : match == MATCH_NONE || match == MATCH_STRAY
            ? "which is not a number or a date; correct that value, or compute "
              "with it in a SELECT source"
        : match == MATCH_OTHER_FORMAT
            ? "which is not in the unit or the format of the other values; make them agree"
        : operand->cell.kind == CELL_DATE
            ? "which could be more than one day; " PASS_DATES
            : "whose mark could be for decimals or thousands; " PASS_DECIMAL;
    Error *error = &operand->scan->source->call->error;
    Value label = cell_get_label(&operand->cell);
    if (!(operand->flags & OPERAND_WORD_IS_ERROR)) {
        return FAIL(error, "the expression reads \"%s\", which has %s, %s",
                    FORMAT_EXCERPT(operand->column->name), format_value_excerpt(&label).text,
                    reason);
    }
    return FAIL(error, "the target computes with \"%s\", but row %zu has %s, %s",
                FORMAT_EXCERPT(operand->column->name), operand->scan->origin.position + 1,
                format_value_excerpt(&label).text, reason);
}

/* Pads the hour to two digits, so that the text sorts correctly. */
static IsoText format_iso_time(const TimeFields *time) {
    IsoText iso;
    sqlite3_snprintf(sizeof iso.text, iso.text,
                     time->has_seconds ? "%02d:%02d:%02d%.*s" : "%02d:%02d", time->hour,
                     time->minute, time->second, (int)time->fraction_length, time->fraction);
    return iso;
}

/* Applies the flags to a date or a time. Returns whether its stored text is the result. */
static bool normalize_instant(ParsedCell *cell, int flags, sqlite3_value *stored) {
    if (cell->kind == CELL_DATE && (flags & OPERAND_FIRST_DAY) && cell->day.is_whole_month) {
        return cell->day.is_whole_month = false;
    }
    if (cell->kind == CELL_DATE && (flags & OPERAND_NO_MIDNIGHT) && cell->time.is_given &&
        cell->time.milliseconds == 0) {
        return cell->time.is_given = cell->time.has_zone = false;
    }
    return !has_trait(cell, TRAIT_FORMATTED) && !(flags & OPERAND_DAYS) && cell->text[1] != ':' &&
           (int)cell->length == sqlite3_value_bytes(stored);
}

/* Sets the result, unless it is NULL. Sets *is_unchanged if the result is the stored value. */
static bool convert_cell(const Operand *operand, sqlite3_context *context, bool *is_unchanged) {
    static const ColumnKind kinds[CELL_KIND_COUNT] = {
        [CELL_NUMBER] = COLUMN_NUMBERS, [CELL_DATE] = COLUMN_DATES, [CELL_TIME] = COLUMN_TIMES};
    const ParsedCell *cell = &operand->cell;
    Source *source = operand->scan->source;
    const ColumnProfile *profile = get_column_profile(source, operand->column);
    if (!profile) {
        return false;
    }
    int flags = operand->flags;
    ValueFormat format = profile->type.value_format;
    /* A quantity or a stray is converted only where a number is needed, and not in the SQL of a
     * model of 0.2.0; else it is a word. */
    bool is_extended = is_extended_format(&format) && !(flags & OPERAND_KEEPS_INTEGERS) &&
                       (flags & (OPERAND_WORD_IS_NULL | OPERAND_WORD_IS_ERROR));
    if (!is_extended && cell->kind != CELL_NUMBER) {
        format.notations = 0;
        format.unit = (Unit){};
    }
    if ((flags & OPERAND_ANY_KIND) && !is_extended && format.kind != kinds[cell->kind]) {
        format = (ValueFormat){.kind = kinds[cell->kind], .conventions = source->given};
    } else if (format.kind == COLUMN_TEXT && !(flags & OPERAND_ANY_KIND)) {
        *is_unchanged =
            cell->kind != CELL_EMPTY || !is_blank_null(source_get_column(source, operand->column));
        return true;
    }
    double value;
    Match match = convert_cell_value(&format, cell, &value);
    if (match == MATCH_STRAY && !(source->rejects_strays && (flags & OPERAND_WORD_IS_ERROR))) {
        operand->scan->is_operand_missing |= (flags & OPERAND_WORD_IS_ERROR) != 0;
        *is_unchanged = !is_extended;
    } else if (cell->kind == CELL_INFINITE && !(flags & OPERAND_WORD_IS_ERROR)) {
        sqlite3_result_double(context, *cell->text == '-' ? -INFINITY : INFINITY);
    } else if (match == MATCH_NONE && !(flags & OPERAND_WORD_IS_ERROR) &&
               !(cell->kind == CELL_QUANTITY && (flags & OPERAND_WORD_IS_NULL))) {
        *is_unchanged = !(flags & OPERAND_WORD_IS_NULL) ||
                        (cell->kind == CELL_BAD_DATE && !(flags & OPERAND_DAYS));
    } else if (match != MATCH_FOUND ||
               (cell->kind == CELL_DATE && (flags & OPERAND_BESIDE_NUMBER))) {
        return match == MATCH_MISSING || reject_cell(operand, match);
    } else if (format.kind != COLUMN_NUMBERS && !(flags & OPERAND_DAYS)) {
        IsoText iso =
            cell->kind == CELL_DATE ? format_iso_date(&format, cell) : format_iso_time(&cell->time);
        sqlite3_result_text(context, iso.text, -1, SQLITE_TRANSIENT);
    } else if (cell->kind == CELL_NUMBER && numeral_is_integer(&cell->numeral, value) &&
               (!profile->has_fractions || has_trait(cell, TRAIT_LONG) ||
                (flags & OPERAND_KEEPS_INTEGERS))) {
        sqlite3_result_int64(context, cell->numeral.whole);
    } else if (is_extended && !profile->has_fractions && value == trunc(value) &&
               fabs(value) < MAX_EXACT_INTEGER) {
        sqlite3_result_int64(context, (int64_t)value);
    } else {
        sqlite3_result_double(context, value);
    }
    return true;
}

static void convert_operand(sqlite3_context *context, int count, sqlite3_value **values) {
    enum { COLUMN = 1, FLAGS, CELL };
    Operand operand; /* not zeroed, as this runs for every cell */
    operand.scan = get_bound_scan(context, count, values);
    if (!operand.scan) {
        return;
    }
    int type = sqlite3_value_type(values[CELL]), flags = sqlite3_value_int(values[FLAGS]);
    operand.flags = flags;
    operand.column = &operand.scan->source->table.columns[sqlite3_value_int(values[COLUMN])];
    ParsedCell *cell = &operand.cell;
    IntegerText storage;
    bool is_unchanged = false;
    if (type != SQLITE_TEXT && type != SQLITE_BLOB && flags != OPERAND_CHECK) {
        is_unchanged = true;
    } else if (!parse_sql_value(values[CELL], &storage, cell)) {
        sqlite3_result_error_nomem(context);
    } else if (flags == OPERAND_CHECK) {
        operand.scan->is_operand_missing |= cell_is_absent(cell);
    } else if (flags & OPERAND_STORED_TEXT) {
        is_unchanged =
            !cell_is_absent(cell) || ((flags & OPERAND_KEEPS_CLASS) && cell_could_be_class(cell));
    } else {
        is_unchanged = (cell->kind == CELL_DATE || cell->kind == CELL_TIME) &&
                       normalize_instant(cell, flags, values[CELL]);
        if (is_unchanged && (flags & OPERAND_BESIDE_NUMBER)) { /* it may be a stray */
            const ColumnProfile *profile = get_column_profile(operand.scan->source, operand.column);
            is_unchanged = profile && !(profile->type.value_format.notations & NOTATION_STRAYS);
        }
        if (!is_unchanged && !convert_cell(&operand, context, &is_unchanged)) {
            scan_stop(context);
        }
    }
    if (is_unchanged) {
        sqlite3_result_value(context, values[CELL]);
    }
}

int operand_register_function(sqlite3 *db) {
    return sqlite3_create_function(db, OPERAND_FUNCTION, 4, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                   nullptr, convert_operand, nullptr, nullptr);
}
