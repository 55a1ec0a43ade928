#include "dialect/dialect.h"

#include "util/numeric.h"
#include "util/text.h"

#define SUBQUERY_LET .let = "(SELECT $\nFROM (SELECT @) AS kfold)", .fence = " LIMIT 1 OFFSET 0"
#define HEX_CHARACTER "'..(?:[89AB].)*'" /* matches one character in hexadecimal UTF-8 */
#define FIRST_HEX_LENGTH "(2 + 2 * ((rest > 'C') + (rest > 'E') + (rest > 'F')))"

/* Names are in backticks: in double quotes, a column that the table lacks would silently become a
 * string. SQLite has no hash function, so each character in turn is added to the state, which is
 * then cubed modulo a prime p. As 3 does not divide p - 1, that is a bijection. Its hex() shows
 * text in the database's own encoding, so for UTF-16 each character is encoded as UTF-8: six bits
 * per byte, plus the prefix bits for that sequence length. */
const Dialect SQLITE_DIALECT = {
    .name = "sqlite",
    .title = "SQLite",
    .name_quote = '`',
    .real = "@",
    .infinity = "9e999",
    .finite = "nullif(nullif(@, 9e999), -9e999)",
    .is_in = "@ IN ($)",
    .text = "trim(@, char(32,9,10,11,12,13,160))",
    .is_ascii = "@ NOT GLOB '*[^ -~]*'",
    .has_digit = "@ GLOB '*[0-9]*'",
    .trim_final_period = "substr(@, 1, length(@) - (@ GLOB '*[^.].'))",
    .greatest = "max",
    SUBQUERY_LET,
    .let_name = "@",
    .exact_text = "CASE WHEN typeof(@) <> 'real' THEN $ WHEN @ = CAST(@ AS INTEGER) "
                  "THEN '' || CAST(@ AS INTEGER) ELSE printf('%!.17g', @) END",
    .digits = "printf('%!.17g', @)",
    .hex = "CASE WHEN hex('a') = '61' THEN hex(@) ELSE (WITH RECURSIVE c(rest, u, bytes) AS ("
           "SELECT substr(@, 2), unicode(@), '' UNION ALL SELECT substr(rest, 2), unicode(rest), "
           "bytes || printf('%02X', CASE WHEN u < 128 THEN u ELSE "
           "u % 64 + (u / 64 % 64 << 8) + (u / 4096 % 64 << 16) + (u / 262144 << 24) + "
           "CASE WHEN u < 2048 THEN 0xC080 WHEN u < 65536 THEN 0xE08080 ELSE 0xF0808080 END END) "
           "FROM c WHERE u NOT NULL) SELECT bytes FROM c WHERE u IS NULL) END",
    .map_characters =
        "(WITH RECURSIVE m(rest, mapped) AS (SELECT @, '' UNION ALL "
        "SELECT substr(rest, " FIRST_HEX_LENGTH " + 1), mapped || coalesce(json_extract($, "
        "char(36, 46) || substr(rest, " FIRST_HEX_LENGTH " - 1, 2) || '.' || "
        "substr(rest, 1, " FIRST_HEX_LENGTH ")), substr(rest, 1, " FIRST_HEX_LENGTH ")) "
        "FROM m WHERE rest <> '') SELECT mapped FROM m WHERE rest = '')",
    .hash = "(WITH RECURSIVE h(rest, x) AS (SELECT @ || '::', 123456789 UNION ALL "
            "SELECT substr(rest, 2), (x * x % 2147483579 * x + unicode(rest)) % 2147483579 "
            "FROM h WHERE rest <> '') SELECT x FROM h WHERE rest = '')",
    .array = "'[' || @ || ']'",
    .has_json_arrays = true,
    .text_type = "TEXT",
    .unlimited_fence = " LIMIT -1 OFFSET 0",
    .each_item = "(SELECT r.*, e.value AS $ FROM @ AS r CROSS JOIN json_each(r.items) AS e)",
};

/* The literal, converted to the type of the cell @. The planner folds it to a constant. */
#define AS_TYPE_OF_CELL(literal) "CASE WHEN false THEN @ ELSE '" literal "' END"

/* A model must be valid in a generated column, which rules out concat(), pg_typeof() and
 * getdatabaseencoding(). So:
 * - A cast to `name` calls the type's output function as psql does, which gives t for true.
 * - chr(160) is a no-break space only in UTF-8, the one encoding in which the six bytes below are
 *   two characters. They are valid in every server encoding.
 * - A date type is recognized by how it compares two literals.
 * Numbers are cast through text. That is valid for any type, such as an enum, and gives a float4
 * the value that psql exports. */
static const Dialect POSTGRES = {
    .name = "postgres",
    .title = "PostgreSQL",
    .name_quote = '"',
    .escapes = ESCAPES_PREFIXED,
    .real = "'@'::float8",
    .infinity = "'Infinity'::float8",
    .finite = "(@)",
    .is_in = "@ IN ($)",
    .raises_range_errors = true,
    .text = "btrim(CAST(@ AS text) COLLATE \"C\", E' \\t\\n\\013\\f\\r' || "
            "CASE length(E'\\xE3\\xA1\\xA1\\xE3\\xA1\\xA1') WHEN 2 THEN chr(160) ELSE '' END)",
    .exported_text = "CASE WHEN octet_length(CAST(@ AS text)) < 64 "
                     "THEN CAST(CAST(@ AS name) AS text) COLLATE \"C\" ELSE CAST(@ AS text) END",
    .is_ascii = "@ !~ '[^ -~]'",
    .has_digit = "@ ~ '[0-9]'",
    .trim_final_period = "regexp_replace(@, E'([^.])[.]\\\\Z', E'\\\\1')",
    .numeric_cases = " WHEN pg_typeof(@) = ANY ('{int2,int4,int8,float4,float8}'::regtype[]) OR "
                     "pg_typeof(@) = 'numeric'::regtype AND octet_length(CAST(@ AS text)) < 300 "
                     "THEN CAST(CAST(@ AS text) AS float8)",
    .parse_numeral = "CASE WHEN abs(CAST(@ AS numeric)) BETWEEN 3e-324 AND 1e100 "
                     "THEN CAST(@ AS float8) WHEN abs(CAST(@ AS numeric)) < 1 THEN 0 END",
    .to_real = "CAST(@ AS float8)",
    .matches = "@ ~ $",
    .epoch_seconds = "CAST(extract(epoch FROM CAST(@ AS timestamptz)) AS float8)",
    .has_date_type = AS_TYPE_OF_CELL("2000-01-01") " = '2000-1-1'",
    .date_seconds = "CAST(extract(epoch FROM CASE WHEN " AS_TYPE_OF_CELL(
        "2000-01-01 00:00+00") " = '2000-01-01 00:00+01' THEN CAST(@ AS timestamp) "
                               "ELSE CAST(@ AS timestamptz) AT TIME ZONE 'UTC' END) AS float8)",
    .greatest = "greatest",
    SUBQUERY_LET,
    .let_name = "kfold.@",
    .exact_text = "$",
    .digits = "CAST(@ AS text)",
    .hex = "upper(encode(convert_to(@, CASE getdatabaseencoding() WHEN 'SQL_ASCII' "
           "THEN 'SQL_ASCII' ELSE 'UTF8' END), 'hex') COLLATE \"C\")",
    .map_characters = "(SELECT string_agg(coalesce(CAST($ AS jsonb) #>> "
                      "ARRAY[right(c[1], 2), c[1]], c[1]), '' ORDER BY i) "
                      "FROM regexp_matches(@, " HEX_CHARACTER ", 'g') WITH ORDINALITY AS m(c, i))",
    .hash = "CAST(CAST('x' || substr(md5(@), 1, 15) AS bit(60)) AS bigint)",
    .array = "ARRAY[@]",
    .text_type = "text",
    .unlimited_fence = " OFFSET 0",
    .each_item = "(SELECT r.*, unnest(r.items) AS $ FROM @ AS r)",
};

/* DuckDB plans each IN list as a join, and repeats the operand of a CASE for each WHEN, so list
 * functions replace both. Here and in Spark, a 4-byte float is cast through text, which gives it
 * the value that the client exports. */
static const Dialect DUCKDB = {
    .name = "duckdb",
    .title = "DuckDB",
    .name_quote = '"',
    .real = "'@'::DOUBLE",
    .infinity = "'Infinity'::DOUBLE",
    .finite = "(@)",
    .is_in = "list_contains([$], @)",
    .text = "trim(CAST(@ AS VARCHAR) COLLATE C, e' \\t\\n\\f\\r' || chr(11) || chr(160))",
    .is_ascii = "NOT regexp_matches(@, '[^ -~]')",
    .has_digit = "regexp_matches(@, '[0-9]')",
    .trim_final_period = "regexp_replace(@, '([^.])[.]\\z', '\\1')",
    .numeric_cases =
        " WHEN regexp_matches(typeof(@), '^([A-Z]*INT(EGER)?|DOUBLE|DECIMAL.*|BOOLEAN)\\z') "
        "THEN TRY_CAST(@ AS DOUBLE) "
        "WHEN typeof(@) = 'FLOAT' THEN TRY_CAST(CAST(@ AS VARCHAR) AS DOUBLE)",
    .parse_numeral = "TRY_CAST(@ AS DOUBLE)",
    .to_real = "TRY_CAST(@ AS DOUBLE)",
    .matches = "regexp_matches(@, $)",
    .epoch_seconds = "epoch(TRY_CAST(@ AS TIMESTAMPTZ))",
    .greatest = "greatest",
    .lookup = "list_extract([@], list_position($))",
    SUBQUERY_LET,
    .let_name = "kfold.@",
    .exact_text = "$",
    .digits = "CAST(@ AS VARCHAR)",
    .hex = "hex(encode(@))",
    .map_characters = "array_to_string([coalesce(CAST(replace($, ':', '=') AS "
                      "MAP(VARCHAR, MAP(VARCHAR, VARCHAR)))[right(c, 2)][c], c) "
                      "FOR c IN regexp_extract_all(@, " HEX_CHARACTER ")], '')",
    .hash = "CAST('0x' || substr(md5(@), 1, 15) AS BIGINT)",
    .array = "[@]",
    .text_type = "VARCHAR",
    .unlimited_fence = "",
    .each_item = "(SELECT r.*, unnest(r.items) COLLATE C AS $ FROM @ AS r)",
    .sums_in_blocks = true,
};

/* Spark allows a correlated subquery in few places, so a lambda names values instead. From a bare
 * array that is exploded it would infer a filter that computes the array again, which reverse()
 * prevents. Its trimming is slow, so a label is trimmed only if it is text. */
static const Dialect SPARK = {
    .name = "spark",
    .title = "Spark",
    .name_quote = '`',
    .escapes = ESCAPES_ALWAYS,
    .real = "@D",
    .infinity = "double('Infinity')",
    .finite = "(@)",
    .is_in = "@ IN ($)",
    .text = "btrim(CAST(@ AS STRING), ' \\t\\n\\u000B\\u000C\\r\\u00A0')",
    .is_ascii = "@ NOT RLIKE '[^ -~]'",
    .has_digit = "@ RLIKE '[0-9]'",
    .trim_final_period = "regexp_replace(@, '(?<=[^.])[.]\\\\z', '')",
    .numeric_cases = " WHEN typeof(@) NOT RLIKE 'string|char|float' THEN try_cast(@ AS DOUBLE) "
                     "WHEN typeof(@) = 'float' THEN try_cast(CAST(@ AS STRING) AS DOUBLE)",
    .parse_numeral = "try_cast(@ AS DOUBLE)",
    .to_real = "try_cast(@ AS DOUBLE)",
    .matches = "@ RLIKE $",
    .epoch_seconds = "CAST(try_cast(@ AS TIMESTAMP) AS DOUBLE)",
    .greatest = "greatest",
    .fence = "",
    .let = "transform(array(struct(@)), kfold ->\n$)[0]",
    .let_name = "kfold.@",
    .let_is_lambda = true,
    .exact_text = "CASE WHEN typeof(@) RLIKE 'string|char' THEN $ ELSE CAST(@ AS STRING) END",
    .digits = "CAST(@ AS STRING)",
    .hex = "hex(@)",
    .map_characters = "array_join(transform(regexp_extract_all(@, " HEX_CHARACTER ", 0), c -> "
                      "coalesce(try_element_at(try_element_at(from_json($, "
                      "'map<string,map<string,string>>'), right(c, 2)), c), c)), '')",
    .hash = "shiftrightunsigned(xxhash64(@), 1)",
    .text_type = "STRING",
    .unlimited_fence = "",
    .each_item = "(SELECT r.*, explode(reverse(r.items)) AS $ FROM @ AS r)",
    .packs_rows = true,
};

const Dialect *find_dialect(const char *name, Error *error) {
    static const Dialect *const dialects[] = {&SPARK, &POSTGRES, &DUCKDB, &SQLITE_DIALECT};
    Suggester names = {.unknown = name};
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (names_equal(name, dialects[i]->name)) {
            return dialects[i];
        }
        suggester_add(&names, dialects[i]->name);
    }
    (void)FAIL(error, "there is no engine \"%s\"; %s", FORMAT_EXCERPT(name),
               suggester_format_advice(&names, "engines").text);
    return nullptr;
}
