/* Recognises the documented contexts in which a column is not read as its typed value: text
 * functions, arithmetic and comparisons with literals. Any other is USAGE_OTHER and gets the typed
 * value, so an unrecognised context behaves as plain SQL. */
#pragma once

#include "sqlite/references.h"

typedef enum {
    USAGE_OTHER,
    USAGE_RESULT, /* the value of the whole expression */
    USAGE_COMPARISON,
    USAGE_ARITHMETIC, /* or a numeric function */
    USAGE_PATTERN,    /* LIKE, GLOB or length() */
    USAGE_LABEL,      /* lower(), upper() or trim() */
    USAGE_TEXT,       /* ||, -> or another text function */
} UsageKind;

/* Bit flags for the literals on the other side of a comparison. */
enum : unsigned {
    LITERAL_NUMBER = 1,
    LITERAL_NULL = 2,
    LITERAL_INTEGER_TEXT = 4, /* '12' */
    LITERAL_VALUE_TEXT = 8,   /* any other plain number, a month, or a time */
    LITERAL_WORD = 16,        /* any other string */
    LITERAL_RAW_TEXT = 32,    /* one that matches only stored text: 'NA', '$5' or '' */
    LITERAL_BLANK = 64,
    LITERAL_DAY = 128,     /* '2020-06-30' */
    LITERAL_INSTANT = 256, /* a day, with or without a time */
    LITERAL_QUOTED_VALUE = LITERAL_INTEGER_TEXT | LITERAL_VALUE_TEXT | LITERAL_INSTANT,
    LITERAL_STRING = LITERAL_QUOTED_VALUE | LITERAL_WORD,
};

typedef struct {
    UsageKind kind;
    /* The operand that `kind` describes. It is the reference, or else the outermost expression that
     * can return its value, such as coalesce(a, b), a CASE or a subquery. */
    const Token *first, *last;
    bool is_direct;  /* the operand is the reference, perhaps in brackets */
    bool is_ordered; /* by <, >, BETWEEN and the like */
    bool is_in_subquery;
    bool is_join;              /* it is a side of `a.x = b.y` in a subquery */
    bool is_required_equality; /* `=` or IN with literals, in a term that every row must meet */
    unsigned literals;
    const Token *first_literal, *last_literal; /* NULL if `literals` is 0 */
} Usage;

/* Returns the usage of the reference that starts at token `first`. */
Usage get_usage(const Expression *expression, const Token *first);
