/* A cell is split into its numeral and its frame: the cell with # for the numeral, U for the unit,
 * and no spaces. The frame gives the sign. */
#include <string.h>

#include "dialect/cell_sql.h"

constexpr int MAX_UNIT_LENGTH = 15;

#define SQL(...) SQL_FORMAT(sql, __VA_ARGS__)

/* Longer spellings are replaced first, since others may be substrings. A single non-ASCII byte is
 * invalid UTF-8, and is skipped. */
const char *format_marked_text(const Unit *unit, const char *text, const Sql *sql) {
    for (size_t requested = MAX_UNIT_LENGTH; unit->known && requested > 0; requested--) {
        const char *name = nullptr;
        size_t length = 0;
        while (word_next_spelling(unit->known, &name, &length)) {
            if (length == requested && (length > 1 || (unsigned char)*name < 0x80)) {
                text = SQL("replace(%s, '%.*s', char(1))", text, (int)length, name);
            }
        }
    }
    return text;
}

/* 1, -1, or NULL if the frame is not a number's. */
static const char *format_sign(const char *frame, bool unit_may_lead, const Sql *sql) {
    return SQL("CASE WHEN %s IN ('#','+#','#U','+#U'%s) THEN 1"
               " WHEN %s IN ('-#','(#)','#-','-#U','(#U)','#U-'%s) THEN -1 END",
               frame, unit_may_lead ? ",'U#','+U#','U+#'" : "", frame,
               unit_may_lead ? ",'-U#','U-#','(U#)','U#-'" : "");
}

/* The clause for numerals that have no thousands mark but `mark`. */
static const char *format_numeral_case(const char *numeral, const char *sign, Decimal decimal,
                                       const char *mark, const Sql *sql) {
    const char *point = decimal == DECIMAL_COMMA ? "," : ".";
    const char *quoted = *mark == '\'' ? "''" : mark;
    const char *grouped = SQL("replace(replace(%s, '%s', ';'), ',', '.')", numeral, quoted);
    const char *plain = SQL("replace(%s, ';', '')", grouped);
    /* Groups have three digits, or between commas two; the first has up to three. */
    const char *const bad_groups[] = {"[^1-9]*;*", "[0-9][0-9][0-9][0-9]*;*",
                                      "*;[^0-9]*", "*;?[^0-9]*",
                                      "*.*;*",     "*;[0-9][0-9][0-9][0-9]*",
                                      "*;*[eE]*",  "*[eE]*;*",
                                      ";*",        *mark == ',' ? "*;??.*" : "*;??[.;]*"};
    const char *tests = SQL("%s NOT GLOB '*[^0-9eE%s%s+-]*' AND %s || ' ' NOT GLOB '*[,.][^0-9]*'",
                            numeral, point, quoted, numeral);
    for (size_t i = 0; i < sizeof bad_groups / sizeof *bad_groups; i++) {
        tests = SQL("%s AND %s || '.' NOT GLOB '%s'", tests, grouped, bad_groups[i]);
    }
    if (!decimal) {
        tests = SQL("%s AND %s NOT GLOB '[1-9]*.[0-9][0-9][0-9]'", tests, numeral);
    }
    return SQL(" WHEN %s AND %s = CAST(%s AS NUMERIC) THEN %s * CAST(%s AS REAL)", tests, plain,
               plain, sign, plain);
}

static const char *format_ordinary_cases(const Sql *sql, const ValueFormat *value_format,
                                         const char *text) {
    Decimal decimal = value_format->conventions.decimal;
    const char *marked = format_marked_text(&value_format->unit, text, sql);
    const char *numeral = SQL("trim(%s, '()+-' || char(1,32,160,8211,8239,8722))", marked);
    const char *frame = SQL("replace(replace(replace(replace(replace(%s, %s, '#'), char(1), 'U'), "
                            "' ', ''), char(160), ''), char(8239), '')",
                            marked, numeral);
    frame = SQL("replace(replace(%s, char(8722), '-'), char(8211), '-')", frame);
    bool unit_may_lead =
        value_format->unit.known && value_format->unit.known->meaning != UNIT_MEASURE;
    const char *sign = format_sign(frame, unit_may_lead, sql);
    const char *default_separator = decimal == DECIMAL_COMMA ? "." : decimal ? "," : " ";
    const char *cases = SQL(" WHEN unicode(substr(%s, -1)) IN (8211, 8722) THEN NULL%s", text,
                            format_numeral_case(numeral, sign, decimal, default_separator, sql));
    if (value_format->thousands && !strchr(",.", *value_format->thousands) &&
        strcmp(value_format->thousands, default_separator) != 0) {
        cases = SQL("%s%s", cases,
                    format_numeral_case(numeral, sign, decimal, value_format->thousands, sql));
    }
    if (unit_may_lead) {
        cases = SQL("%s WHEN %s = '' AND %s = 'U-' THEN 0.0", cases, numeral, frame);
    }
    return cases;
}

/* Returns the value of the text `operand` if it is an ordinary number, and otherwise NULL. */
static const char *format_ordinary_value(const Sql *sql, const ValueFormat *value_format,
                                         const char *operand) {
    return SQL("(SELECT CASE%s END FROM (SELECT %s AS n))",
               format_ordinary_cases(sql, value_format, "n"), operand);
}

/* Returns a row of VALUES for each suffix and its factor. A magnitude precedes the unit, which is
 * optional for a currency. */
static const char *format_factors(const Sql *sql, const ValueFormat *value_format) {
    const Unit *unit = &value_format->unit;
    const char *rows = *unit->suffix ? SQL(",(%s,1)", sql_string(sql, unit->suffix)) : "";
    const char *ending =
        sql_string(sql, SQL("%s%s", *unit->suffix == '/' ? "" : " ", unit_get_name(unit).text));
    for (const Word *word = word_next(WORD_MAGNITUDE, nullptr);
         word && (value_format->notations & NOTATION_MAGNITUDES);
         word = word_next(WORD_MAGNITUDE, word)) {
        const char *name = nullptr;
        size_t length = 0;
        while (word->meaning && word_next_spelling(word, &name, &length)) {
            if (!unit_is_required(unit)) {
                rows = SQL("%s,('%.*s',1e%d)", rows, (int)length, name, word->meaning);
            }
            if (unit->known || *unit->suffix) {
                rows =
                    SQL("%s,('%.*s' || %s,1e%d)", rows, (int)length, name, ending, word->meaning);
            }
        }
    }
    return rows;
}

/* Strips a quantity's bound signs, annotation and suffix, and splits it at a range's hyphen. The
 * rest must be ordinary numbers. */
const char *format_number_cases(const Sql *sql, const ValueFormat *value_format, const char *text) {
    if (!(value_format->notations & ~NOTATION_STRAYS) && !*value_format->unit.suffix) {
        return format_ordinary_cases(sql, value_format, text);
    }
    const char *factors = format_factors(sql, value_format);
    const char *unbounded =
        SQL("CASE WHEN t GLOB '[<>≤≥~≈]=*' THEN substr(t, 3)"
            " WHEN t GLOB '[<>≤≥~≈]*' THEN substr(t, 2)"
            " WHEN t GLOB '*+' OR t GLOB '*[0-9][*]' THEN substr(t, 1, length(t) - 1)"
            " WHEN length(CAST(t AS BLOB)) <= 64 AND r NOT GLOB '*[0-9]*' AND (r GLOB ' [-–=] "
            "[a-zA-Z]*' OR r GLOB ' ([a-zA-Z]*')"
            " AND substr(t, instr(t, ' ') - 1) GLOB '[0-9]*' THEN substr(t, 1, instr(t, ' ') - 1)"
            " WHEN t GLOB '*[0-9]+ *' THEN replace(t, '+ ', ' ') ELSE t END");
    const char *amounts =
        SQL("SELECT t = u AS exact, f.column2 AS factor, f.column1 AS suffix,"
            " trim(substr(u, 1, length(u) - length(f.column1))) AS a"
            " FROM (SELECT t, trim(%s) AS u FROM (SELECT t, substr(t, instr(t, ' ')) AS r FROM "
            "(SELECT %s AS t))), (VALUES ('',1)%s) AS f"
            " WHERE substr(u, length(u) - length(f.column1) + 1) = f.column1%s",
            unbounded, text, factors,
            value_format->notations & NOTATION_MAGNITUDES ? " COLLATE NOCASE" : "");
    const char *ends =
        SQL("SELECT factor, %s AS low, %s AS high FROM (SELECT *, iif(exact AND a GLOB '*[0-9 "
            "]-*[0-9]*',"
            " instr(a, '-'), 0) AS h FROM (%s))"
            " WHERE (exact AND suffix = '' AND NOT h OR a NOT GLOB '*[()]*' AND a NOT GLOB '*[+-]')"
            " AND (suffix = '' OR a GLOB '*[0-9]')",
            format_ordinary_value(sql, value_format, "iif(h, rtrim(substr(a, 1, h - 1)), a)"),
            format_ordinary_value(sql, value_format, "ltrim(substr(a, h + 1))"), amounts);
    /* 2020-12 and 12-2020 are months, and not ranges. */
    return SQL(" WHEN %s NOT GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]' AND %s NOT GLOB "
               "'[0-9][0-9]-[12][0-9][0-9][0-9]'"
               " AND %s NOT GLOB '[0-9]-[12][0-9][0-9][0-9]'"
               " THEN (SELECT (low + high) / 2 * factor FROM (%s) WHERE -1e80 < low AND low <= "
               "high AND high < 1e80)",
               text, text, text, ends);
}
