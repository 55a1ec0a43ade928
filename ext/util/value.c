#include "util/value.h"

#include <stdio.h>
#include <string.h>

#include "util/number.h"
#include "util/numeric.h"

static int get_sort_rank(const Value *value) {
    return value->kind == VALUE_MISSING ? 0 : value->kind == VALUE_NUMBER ? 1 : 2;
}

int value_compare(const Value *a, const Value *b) {
    int class = get_sort_rank(a);
    if (class != get_sort_rank(b) || class == 0) {
        return class - get_sort_rank(b);
    }
    if (a->kind == VALUE_NUMBER) {
        return COMPARE(a->number, b->number);
    }
    int order = memcmp(a->text, b->text, size_min(a->length, b->length));
    return order ? order : COMPARE(a->length, b->length);
}

Excerpt format_value_excerpt(const Value *value) {
    if (value->kind == VALUE_BLOB) {
        return format_excerpt("a blob");
    }
    if (!value->text) {
        return format_excerpt(value->kind == VALUE_MISSING ? "NULL" : DIGITS(value->number));
    }
    Excerpt quoted;
    (void)snprintf(quoted.text, sizeof quoted.text, "\"%.120s\"",
                   excerpt(value->text, value->length).text);
    return quoted;
}
