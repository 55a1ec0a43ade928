/* In the patterns, @ is the cell and $ its trimmed text. SQLite has no regular expressions, and a
 * type for each cell, so its rules come first and the other engines' after. */
#include "dialect/cell_sql.h"

/* Engines with typed columns read no unit, thousands separator or decimal comma. */
static bool has_readable_numbers(const Sql *sql, const ValueFormat *format) {
    if (format->unit.two_part || (format->notations & NOTATION_FULL_WIDTH)) {
        return false;
    }
    return !has_typed_columns(sql->dialect) ||
           (format->notations && !format->unit.known && !*format->unit.suffix &&
            format->conventions.decimal != DECIMAL_COMMA &&
            (!format->thousands || has_point_thousands_separator(format)));
}

bool check_readable(const Sql *sql, const ValueFormat *value_format, const char *name,
                    const char *remedy) {
    static const char *const plain[] = {
        [COLUMN_NUMBERS] = "plain numbers like 1234.5",
        [COLUMN_DATES] = "ISO dates like 2020-12-31 23:59, as the kfold shell's .import does,",
        [COLUMN_TIMES] = "times like 23:59:00"};
    bool is_typed = has_typed_columns(sql->dialect);
    if (!value_format->is_formatted || value_format->kind == COLUMN_TEXT ||
        value_format->kind == COLUMN_EMPTY ||
        (value_format->kind == COLUMN_NUMBERS && has_readable_numbers(sql, value_format))) {
        return true;
    }
    return FAIL(sql->arena->error,
                "%s cannot read \"%s\" as it is spelled; convert the column to %s %s",
                is_typed ? sql->dialect->title : "plain SQL", FORMAT_EXCERPT(name),
                plain[value_format->kind], remedy);
}

static const char *format_text(const Sql *sql, const char *cell) {
    return sql_fill(sql, sql->dialect->text, cell, "");
}

const char *cell_as_label(const Sql *sql, const char *cell) {
    const char *exported = sql->dialect->exported_text;
    return format_text(sql, exported ? sql_fill(sql, exported, cell, "") : cell);
}

static const char *fill_cell(const Sql *sql, const char *pattern, const char *cell) {
    return sql_fill(sql, pattern, cell, format_text(sql, cell));
}

const char *cell_is_missing(const Sql *sql, const char *cell, ColumnKind kind) {
    Sql markers = sql_begin(sql);
    if (kind == COLUMN_TEXT) {
        for (size_t i = 0; i < COUNT_OF(ALWAYS_MISSING); i++) {
            put_sql(&markers, i ? "," : "");
            put_sql(&markers, sql_string(sql, ALWAYS_MISSING[i]));
        }
        return sql_fill(sql, sql->dialect->is_in, fill_cell(sql, "coalesce($, '')", cell),
                        sql_text(&markers));
    }
    put_sql(&markers, "''");
    for (const Word *word = word_next(WORD_MARKER, nullptr); word;
         word = word_next(WORD_MARKER, word)) {
        const char *marker = nullptr;
        size_t length = 0;
        while (word_next_spelling(word, &marker, &length)) {
            put_sql(&markers, ",");
            put_sql(&markers, sql_string(sql, or_empty(arena_text(sql->arena, marker, length))));
        }
    }
    const char *is_marker =
        sql_fill(sql, sql->dialect->is_in, fill_cell(sql, "coalesce(lower($), '')", cell),
                 sql_text(&markers));
    return has_typed_columns(sql->dialect)
               ? is_marker
               : sql_fill(sql, "typeof(@) IN ('text','null') AND $", cell, is_marker);
}

static const char *format_match(const Sql *sql, const char *cell, const char *regex) {
    return sql_fill(sql, sql->dialect->matches, format_text(sql, cell),
                    SQL_FORMAT(sql, "'^%s$'", regex));
}

/* A stray has no digit. On SQLite, among numbers, it may instead end in a letter, but not in a
 * bound or annotation, and lack the unit. */
const char *cell_is_missing_or_stray(const Sql *sql, const char *cell, const ValueFormat *format) {
    const char *is_missing = cell_is_missing(sql, cell, format->kind);
    if (!(format->notations & NOTATION_STRAYS)) {
        return is_missing;
    }
    const char *text = format_text(sql, cell), *test = "$ NOT GLOB '*[0-9０-９]*'";
    if (format->kind == COLUMN_NUMBERS && !(format->notations & NOTATION_MAGNITUDES) &&
        !*format->unit.suffix) {
        test = SQL_FORMAT(
            sql,
            "%s OR $ GLOB '*[a-zA-Z]' AND $ NOT GLOB '*[-–=:(]*' AND NOT instr(@, char(1))"
            " AND NOT instr('%s|', lower(substr($, -4)) || '|')",
            test, word_next(WORD_BOUND, nullptr)->spellings);
    }
    test =
        has_typed_columns(sql->dialect)
            ? format_match(sql, cell, "([A-Za-z][^0-9]*|[ -/:-~]*)")
            : SQL_FORMAT(sql, "typeof(%s) = 'text' AND (%s)", cell,
                         sql_fill(sql, test, format_marked_text(&format->unit, text, sql), text));
    return SQL_FORMAT(sql,
                      "%s OR %s AND lower(%s) NOT LIKE '%%inf' AND lower(%s) NOT LIKE '%%infinity'",
                      is_missing, test, text, text);
}

/* Comparing text with a CAST applies numeric affinity, which converts only valid numerals. */
static const char *format_sqlite_number(const Sql *sql, const char *cell,
                                        const ValueFormat *value_format) {
    const char *stored = fill_cell(
        sql, "CASE WHEN typeof(@) IN ('integer','real') THEN @ WHEN typeof(@) = 'blob' THEN NULL",
        cell);
    const char *plain = fill_cell(sql, " WHEN $ = CAST($ AS NUMERIC) THEN CAST($ AS REAL)", cell);
    const char *formatted = value_format->is_formatted && value_format->kind == COLUMN_NUMBERS
                                ? format_number_cases(sql, value_format, format_text(sql, cell))
                                : "";
    bool plain_goes_last = has_point_thousands_separator(value_format);
    return SQL_FORMAT(sql, "%s%s%s END", stored, plain_goes_last ? formatted : plain,
                      plain_goes_last ? plain : formatted);
}

/* The patterns exclude julianday()'s other inputs: numbers, 'now' and years before 0. */
static const char *format_sqlite_date(const Sql *sql, const char *cell, bool has_bare_times) {
    const char *pattern = SQL_FORMAT(
        sql,
        "CASE WHEN typeof(@) = 'blob' THEN NULL"
        " WHEN $ GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]' THEN julianday($ || '-01')"
        " WHEN $ GLOB '[0-9][0-9][0-9][0-9]-*' AND substr($, 11, 1) NOT GLOB '[0-9]'%s"
        " THEN julianday($) END - %s",
        has_bare_times ? " OR $ GLOB '[0-9][0-9]:*'" : "", sql_real(sql, JULIAN_DAY_OF_1970));
    return fill_cell(sql, pattern, cell);
}

/* julianday() reads all but the hours, as a time on 2000-01-01. */
static const char *format_sqlite_time(const Sql *sql, const char *cell, int parts) {
    const char *pattern = SQL_FORMAT(
        sql,
        "CASE WHEN typeof(@) = 'text' AND instr($, ':') BETWEEN 2 AND 7"
        " AND substr($, 1, instr($, ':') - 1) NOT GLOB '*[^0-9]*'%s"
        " THEN (round((julianday('00' || substr($, instr($, ':'))) - 2451544.5) * 86400000)"
        " + CAST($ AS INTEGER) * 3600000) / 86400000.0 END",
        parts == 2 ? " AND $ NOT GLOB '*:*:*'"
        : parts    ? " AND $ GLOB '*:*:*'"
                   : "");
    return fill_cell(sql, pattern, cell);
}

/* A WHEN clause for the cells whose whole text matches. `value` is a pattern. */
static const char *format_when(const Sql *sql, const char *cell, const char *regex,
                               const char *value) {
    return SQL_FORMAT(sql, " WHEN %s THEN %s", format_match(sql, cell, regex),
                      fill_cell(sql, value, cell));
}

static const char *cast_to_real(const Sql *sql, const char *value) {
    return sql_fill(sql, sql->dialect->to_real, value, "");
}

#define AMOUNT "[0-9]{1,15}([.][0-9]{1,15})?"

/* The WHEN clauses for a plain numeral and, in an extended format, for the usual quantities. */
static const char *format_numeral_cases(const Sql *sql, const char *cell, unsigned notations) {
    const char *cases =
        format_when(sql, cell, "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?0*[0-9]{1,3})?",
                    sql_fill(sql, sql->dialect->parse_numeral, "$", ""));
    if (!notations) {
        return cases;
    }
    const char *amount = cast_to_real(sql, "translate($, '<>=~+* kKmMbB', '')");
    const char *low = cast_to_real(sql, "split_part($, '-', 1)"),
               *high = cast_to_real(sql, "split_part($, '-', 2)");
    const char *const clauses[][2] = {
        {"([<>~]=? ?)?-?" AMOUNT "[+*]?", amount},
        {AMOUNT " ([-=] |[(])[A-Za-z][ -/:-~]{0,27}", cast_to_real(sql, "split_part($, ' ', 1)")},
        {"[0-9]{1,2} ?- ?[12][0-9]{3}", "NULL"}, /* 12-2020 is a month */
        {AMOUNT " ?- ?" AMOUNT,
         SQL_FORMAT(sql, "CASE WHEN %s <= %s THEN (%s + %s) / 2 END", low, high, low, high)},
        {"([<>~]=? ?)?-?" AMOUNT " ?[kKmMbB][+]?",
         SQL_FORMAT(sql,
                    "%s * CASE WHEN lower($) LIKE '%%k%%' THEN 1000 WHEN lower($) LIKE '%%m%%' "
                    "THEN 1000000 ELSE 1000000000 END",
                    amount)}};
    for (size_t i = 0; i < COUNT_OF(clauses) - !(notations & NOTATION_MAGNITUDES); i++) {
        cases =
            SQL_FORMAT(sql, "%s%s", cases, format_when(sql, cell, clauses[i][0], clauses[i][1]));
    }
    return cases;
}

#define MONTH "[0-9]{4}-(0[1-9]|1[0-2])"
#define DAY MONTH "-(0[1-9]|[12][0-9]|3[01])"
#define MINUTE DAY "[ T]([01][0-9]|2[0-3]):[0-5][0-9]"
#define SECONDS ":[0-5][0-9]([.][0-9]+)?"

/* The reader keeps whole milliseconds, and rounds the days as julianday() does. */
static const char *convert_to_days(const Sql *sql, const char *epoch_seconds) {
    const double day_ms = 86400000;
    return SQL_FORMAT(sql, "(round(%s * 1000) + %s) / 86400000 - %s", epoch_seconds,
                      sql_real(sql, JULIAN_DAY_OF_1970 * day_ms),
                      sql_real(sql, JULIAN_DAY_OF_1970));
}

/* Each form is given a zone, so that the time zone of the connection has no effect. */
static const char *format_typed_date(const Sql *sql, const char *cell) {
    const char *zoned = SQL_FORMAT(
        sql, "CASE%s%s%s%s%s END", format_when(sql, cell, DAY, "$ || ' 00:00:00Z'"),
        format_when(sql, cell, MINUTE SECONDS, "$ || 'Z'"),
        format_when(sql, cell, MINUTE SECONDS "(Z|[-+](0[0-9]|1[0-4])(:[0-5][0-9])?)", "$"),
        format_when(sql, cell, MINUTE, "$ || ':00Z'"),
        format_when(sql, cell, MONTH, "$ || '-01 00:00:00Z'"));
    return convert_to_days(sql, sql_fill(sql, sql->dialect->epoch_seconds, zoned, ""));
}

static const char *format_typed_time(const Sql *sql, const char *cell, int parts) {
    const char *minutes =
        SQL_FORMAT(sql, "%s * 60 + %s", cast_to_real(sql, "split_part($, ':', 1)"),
                   cast_to_real(sql, "split_part($, ':', 2)"));
    const char *two_parts =
        format_when(sql, cell, "[0-9]{1,6}:[0-5][0-9]", SQL_FORMAT(sql, "(%s) / 1440", minutes));
    const char *three_parts =
        format_when(sql, cell, "[0-9]{1,6}:[0-5][0-9]" SECONDS,
                    SQL_FORMAT(sql, "round(((%s) * 60 + %s) * 1000) / 86400000", minutes,
                               cast_to_real(sql, "split_part($, ':', 3)")));
    return SQL_FORMAT(sql, "CASE%s%s END", parts == 3 ? "" : two_parts,
                      parts == 2 ? "" : three_parts);
}

const char *cell_value(const Sql *sql, const char *cell, const ValueFormat *value_format,
                       bool has_bare_times) {
    bool is_typed = has_typed_columns(sql->dialect);
    if (value_format->kind == COLUMN_DATES) {
        return is_typed ? format_typed_date(sql, cell)
                        : format_sqlite_date(sql, cell, has_bare_times);
    }
    if (value_format->kind == COLUMN_TIMES) {
        return (is_typed ? format_typed_time : format_sqlite_time)(sql, cell,
                                                                   value_format->time_parts);
    }
    return is_typed
               ? SQL_FORMAT(sql, "CASE%s%s END", fill_cell(sql, sql->dialect->numeric_cases, cell),
                            format_numeral_cases(sql, cell, value_format->notations))
               : format_sqlite_number(sql, cell, value_format);
}

const char *cell_immutable_value(const Sql *sql, const char *cell,
                                 const ValueFormat *value_format) {
    if (value_format->kind == COLUMN_NUMBERS) {
        return cell_level_number(sql, cell, value_format);
    }
    const char *from_text = cell_value(sql, cell, value_format, false);
    if (value_format->kind != COLUMN_DATES) {
        return from_text;
    }
    /* The years 1 to 9999, which excludes infinity. */
    const char *seconds =
        sql_fill(sql, "CASE WHEN @ BETWEEN -62135596800 AND 253402300800 THEN @ END",
                 fill_cell(sql, sql->dialect->date_seconds, cell), "");
    return SQL_FORMAT(sql, "CASE WHEN %s THEN %s ELSE %s END",
                      fill_cell(sql, sql->dialect->has_date_type, cell),
                      convert_to_days(sql, seconds), from_text);
}

/* A boolean or a date cannot be cast to a number, even in a branch that is never taken. */
const char *cell_level_number(const Sql *sql, const char *cell, const ValueFormat *value_format) {
    return has_typed_columns(sql->dialect)
               ? SQL_FORMAT(sql, "CASE%s END",
                            format_numeral_cases(sql, cell, value_format->notations))
               : format_sqlite_number(sql, cell, value_format);
}
