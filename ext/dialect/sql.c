#include "dialect/sql.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/number.h"
#include "util/text.h"

const char *sql_text(Sql *sql) {
    return or_empty(arena_adopt(sql->arena, buffer_finish(&sql->text), free));
}

void put_sql(Sql *sql, const char *text) {
    buffer_append(&sql->text, text, strlen(text));
}

void put_hex(Sql *sql, const void *bytes, size_t length) {
    static const char digits[] = "0123456789ABCDEF";
    for (const unsigned char *byte = bytes; length > 0; length--, byte++) {
        buffer_append(&sql->text, (char[]){digits[*byte >> 4], digits[*byte & 15]}, 2);
    }
}

void put_filled(Sql *sql, const char *template, const char *first, const char *second) {
    while (*template) {
        size_t length = strcspn(template, "@$");
        buffer_append(&sql->text, template, length);
        template += length;
        if (*template) {
            put_sql(sql, *template == '@' ? first : second);
            template += 1;
        }
    }
}

const char *sql_fill(const Sql *sql, const char *template, const char *first, const char *second) {
    Sql filled = sql_begin(sql);
    put_filled(&filled, template, first, second);
    return sql_text(&filled);
}

/* Returns `text` between two of `quote`, which is doubled inside it. */
static const char *quote_text(const Sql *sql, const char *text, char quote) {
    Sql quoted = sql_begin(sql);
    buffer_append(&quoted.text, &quote, 1);
    for (; *text; text++) {
        buffer_append(&quoted.text, (char[]){*text, quote}, *text == quote ? 2 : 1);
    }
    buffer_append(&quoted.text, &quote, 1);
    return sql_text(&quoted);
}

const char *sql_string(const Sql *sql, const char *text) {
    static const char *const escapes[][UCHAR_MAX + 1] = {
        [ESCAPES_NONE] = {['\''] = "''"},
        [ESCAPES_PREFIXED] = {['\''] = "''", ['\\'] = "\\\\"},
        [ESCAPES_ALWAYS] = {
            ['\''] = "\\'", ['\\'] = "\\\\", ['{'] = "\\u007B", ['\n'] = "\\n", ['\r'] = "\\r"}};
    Sql quoted = sql_begin(sql);
    put_sql(&quoted, sql->dialect->escapes == ESCAPES_PREFIXED && strchr(text, '\\') ? "E'" : "'");
    for (; *text; text++) {
        const char *escape = escapes[sql->dialect->escapes][(unsigned char)*text];
        buffer_append(&quoted.text, escape ? escape : text, escape ? strlen(escape) : 1);
    }
    put_sql(&quoted, "'");
    return sql_text(&quoted);
}

/* spark-sql scans for quotes, comments, variables and semicolons even between backticks. A name
 * that contains one is passed as a string. */
static const char *escape_for_client(const Sql *sql, const char *quoted) {
    bool needs_string = strpbrk(quoted, "'\";\\{\r\n") || strstr(quoted, "--") ||
                        strstr(quoted, "/*") || strstr(quoted, "*/");
    return sql->dialect->escapes == ESCAPES_ALWAYS && needs_string
               ? SQL_FORMAT(sql, "IDENTIFIER(%s)", sql_string(sql, quoted))
               : quoted;
}

const char *sql_name(const Sql *sql, const char *name) {
    return escape_for_client(sql, quote_text(sql, name, sql->dialect->name_quote));
}

/* Moves *rest past one part of a table's name. NULL if it is empty or its quote is not closed. */
static const char *read_name_part(const Sql *sql, const char **rest) {
    const char *at = *rest;
    if (*at != '"' && *at != '`') {
        size_t length = strcspn(at, ".");
        *rest += length;
        return length ? arena_text(sql->arena, at, length) : nullptr;
    }
    char quote = *at++;
    Sql part = sql_begin(sql);
    for (; *at && (*at != quote || at[1] == quote); at += 1 + (*at == quote)) {
        buffer_append(&part.text, at, 1);
    }
    const char *text = sql_text(&part);
    *rest = at + (*at != '\0');
    return *at && *text ? text : nullptr;
}

const char *sql_table_name(const Sql *sql, const char *name) {
    const char *quoted = "";
    for (const char *rest = name;; rest++) {
        const char *part = read_name_part(sql, &rest);
        if (!part || (*rest && *rest != '.')) {
            (void)FAIL(sql->arena->error,
                       "table must be a name such as 'sales' or 'shop.sales', not \"%s\"",
                       FORMAT_EXCERPT(name));
            return "";
        }
        quoted = SQL_FORMAT(sql, "%s%s%s", quoted, *quoted ? "." : "",
                            quote_text(sql, part, sql->dialect->name_quote));
        if (!*rest) {
            return escape_for_client(sql, quoted);
        }
    }
}

void put_real(Sql *sql, double number) {
    put_sql(sql, number < 0 ? "(-" : "");
    put_filled(sql, isinf(number) ? sql->dialect->infinity : sql->dialect->real,
               format_real_literal(fabs(number)).text, "");
    put_sql(sql, number < 0 ? ")" : "");
}

const char *sql_real(const Sql *sql, double number) {
    Sql real = sql_begin(sql);
    put_real(&real, number);
    return sql_text(&real);
}

/* Adding and subtracting `offset` rounds to a multiple of 1.3e-110, its unit in the last place.
 * A larger `center` has that effect already. A feature's range is at least 1e-100. */
const char *sql_subtract_center(const Sql *sql, const char *value, double center) {
    const double offset = 1e-94;
    const char *difference = SQL_FORMAT(sql, "%s - %s", value, sql_real(sql, center));
    return sql->dialect->raises_range_errors && fabs(center) < offset
               ? sql_fill(sql, "@ + $ - $", difference, sql_real(sql, offset))
               : difference;
}

void put_chain(Sql *sql, const char *separator, PutOperand *put_operand, const void *context,
               size_t first, size_t count) {
    constexpr int FLAT_OPERANDS = 32;
    if (count > FLAT_OPERANDS) {
        put_sql(sql, "(");
        put_chain(sql, separator, put_operand, context, first, count / 2);
        put_filled(sql, ")@(", separator, "");
        put_chain(sql, separator, put_operand, context, first + count / 2, count - count / 2);
        put_sql(sql, ")");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        put_sql(sql, i ? separator : "");
        put_operand(sql, context, first + i);
    }
}

typedef struct {
    const char *template, *const *texts;
} ListTemplate;

static void put_element(Sql *sql, const void *context, size_t index) {
    const ListTemplate *list = context;
    put_filled(sql, list->template, SQL_FORMAT(sql, "%zu", index),
               list->texts ? list->texts[index] : "");
}

const char *sql_list(const Sql *sql, const char *template, const char *separator,
                     const char *const *texts, size_t first, size_t end) {
    Sql list = sql_begin(sql);
    for (size_t i = first; i < end; i++) {
        put_sql(&list, i > first ? separator : "");
        put_element(&list, &(ListTemplate){template, texts}, i);
    }
    return sql_text(&list);
}

const char *sql_chain(const Sql *sql, const char *template, const char *separator,
                      const char *const *texts, size_t first, size_t end) {
    Sql chain = sql_begin(sql);
    put_chain(&chain, separator, put_element, &(ListTemplate){template, texts}, first, end - first);
    return sql_text(&chain);
}

/* Except in SQLite, an alias without a prefix could shadow a column of the table. */
static void put_alias_name(Sql *sql, const char *template, char letter, size_t number) {
    const char *prefix = has_typed_columns(sql->dialect) ? "kfold_" : "";
    put_filled(sql, template, SQL_FORMAT(sql, "%s%c%zu", prefix, letter, number), "");
}

void put_alias(Sql *sql, char letter, size_t number) {
    put_alias_name(sql, " AS @", letter, number);
}

void put_reference(Sql *sql, char letter, size_t number) {
    put_alias_name(sql, sql->dialect->let_name, letter, number);
}
