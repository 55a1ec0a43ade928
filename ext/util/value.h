/* A tagged number or text that represents a level, a class or an argument. */
#pragma once

#include "util/text.h"

typedef enum {
    VALUE_MISSING,      /* NULL, blank text or a word for it, such as NA */
    VALUE_NUMBER,       /* finite */
    VALUE_LONG_INTEGER, /* too long for a double: `number` is rounded and `text` is exact */
    VALUE_TEXT,
    VALUE_BLOB,
} ValueKind;

typedef struct {
    ValueKind kind;
    double number;    /* of a number or a long integer */
    const char *text; /* trimmed, borrowed and not NUL-terminated; NULL if it was not text */
    size_t length;
} Value;

/* Holds the text of a long integer that arrived as an integer. */
typedef struct {
    char text[24];
} IntegerText;

static inline Value number_value(double number) {
    return (Value){.kind = VALUE_NUMBER, .number = number};
}

static inline Value text_value(const char *text, size_t length) {
    return (Value){.kind = VALUE_TEXT, .text = text, .length = length};
}

static inline bool value_is_number(const Value *value) {
    return value->kind == VALUE_NUMBER || value->kind == VALUE_LONG_INTEGER;
}

/* Orders missing values first, then numbers by value, then text bytewise. */
int value_compare(const Value *a, const Value *b);

/* Formats `value` for a message, with text in double quotes. */
Excerpt format_value_excerpt(const Value *value);
