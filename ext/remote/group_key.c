/* The engines' own case folding and normalization are incomplete, and depend on the locale and the
 * encoding. So the query carries a table that maps each character to its case-folded compatibility
 * decomposition, without combining marks, spaces and full stops. Texts with the same level_key then
 * map to the same text. To keep the table near 90 KB, it omits Hangul syllables and the characters
 * above U+FFFF.
 *
 * Characters are in hexadecimal UTF-8, which any database encoding can represent. The table is a
 * JSON object keyed by a character's last byte and then by the character, because most engines
 * search an object linearly. */
#include "remote/group_key.h"

#include <utf8proc.h>

#include "dialect/cell_sql.h"

static void put_hex_character(Sql *sql, int32_t code_point) {
    uint8_t bytes[4];
    put_hex(sql, bytes, (size_t)utf8proc_encode_char(code_point, bytes));
}

static bool is_ignored(int32_t code_point) {
    return code_point == ' ' || code_point == '.' ||
           utf8proc_get_property(code_point)->combining_class != 0;
}

/* Writes the JSON member for `code_point` after `separator`. Returns false if it maps to itself. */
static bool put_mapping(Sql *sql, int32_t code_point, const char *separator) {
    constexpr int MAX_LENGTH = 32; /* the longest decomposition has 18 code points */
    int32_t mapped[MAX_LENGTH];
    int boundary_class = 0;
    utf8proc_ssize_t length = utf8proc_decompose_char(
        code_point, mapped, MAX_LENGTH, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD,
        &boundary_class);
    bool is_hangul_syllable = code_point >= 0xAC00 && code_point <= 0xD7A3;
    if (is_hangul_syllable || length < 1 || length > MAX_LENGTH ||
        (length == 1 && mapped[0] == code_point && !is_ignored(code_point))) {
        return false;
    }
    put_filled(sql, "@\"", separator, "");
    put_hex_character(sql, code_point);
    put_sql(sql, "\":\"");
    for (utf8proc_ssize_t i = 0; i < length; i++) {
        if (!is_ignored(mapped[i])) {
            put_hex_character(sql, mapped[i]);
        }
    }
    put_sql(sql, "\"");
    return true;
}

static const char *format_character_table(const Sql *sql) {
    Sql table = sql_begin(sql);
    for (int32_t last_byte = 0x80; last_byte < 0xC0; last_byte++) {
        put_sql(&table, SQL_FORMAT(sql, "%s\"%02X\":{", last_byte == 0x80 ? "{" : "},", last_byte));
        const char *separator = "";
        for (int32_t code_point = last_byte; code_point <= 0xFFFF; code_point += 64) {
            separator = put_mapping(&table, code_point, separator) ? "," : separator;
        }
    }
    put_sql(&table, "}}");
    return sql_string(sql, sql_text(&table));
}

/* Applies the table's normalization to ASCII characters. */
static const char *normalize_ascii(const Sql *sql, const char *text) {
    return sql_fill(sql, "replace(replace(lower(@), '.', ''), ' ', '')", text, "");
}

/* Adding 0 removes the sign of -0. */
const char *format_group_inputs(const Sql *sql, const char *cell, const char *label,
                                const ValueFormat *value_format) {
    bool is_temporal = value_format->kind == COLUMN_DATES || value_format->kind == COLUMN_TIMES;
    return SQL_FORMAT(sql, "%s + %s AS group_value, %s AS group_text",
                      is_temporal ? cell_value(sql, cell, value_format, false)
                                  : cell_level_number(sql, cell, value_format),
                      sql_real(sql, 0), normalize_ascii(sql, label));
}

/* A number or a date is keyed by its value, so that 7 and 7.0 agree; without ".0", an integer has
 * the same key as its digits. A long identifier is keyed by its text, because consecutive ones
 * round to the same double. */
const char *format_group_key(const Sql *sql, ColumnKind kind) {
    const Dialect *dialect = sql->dialect;
    const char *digits = sql_fill(sql, "replace(@ || ' ', '.0 ', '')",
                                  sql_fill(sql, dialect->digits, "group_value", ""), "");
    const char *hex = sql_fill(sql, dialect->hex, "group_text", "");
    const char *non_ascii_case =
        kind != COLUMN_TEXT
            ? ""
            : SQL_FORMAT(sql, " WHEN NOT (%s) THEN %s",
                         sql_fill(sql, dialect->is_ascii, "group_text", ""),
                         sql_fill(sql, dialect->map_characters, hex, format_character_table(sql)));
    return SQL_FORMAT(sql, "CASE WHEN group_value BETWEEN -9e15 AND 9e15 THEN %s%s ELSE %s END",
                      sql_fill(sql, dialect->hex, normalize_ascii(sql, digits), ""), non_ascii_case,
                      hex);
}
