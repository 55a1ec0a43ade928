/* Protection against formula injection. A spreadsheet evaluates a cell that starts with =, +, - or
 * @, so CSV output prefixes such text with ', and the import removes it. Text that already has such
 * a prefix gets another. */
#pragma once

#include <string.h>

#include "parse/parsed_cell.h"

static inline bool starts_as_formula(const char *text, size_t length) {
    size_t start = 0;
    while (start < length && (text[start] == '\'' || text[start] == ' ' || text[start] == '\n')) {
        start++;
    }
    return start < length && text[start] && strchr("=+-@\t\r", text[start]);
}

/* text[length] must be NUL. */
static inline bool needs_formula_escape(const char *text, size_t length) {
    if (!starts_as_formula(text, length)) {
        return false;
    }
    Value value = value_from_text(text, length);
    return !value_is_number(&value);
}

static inline bool has_formula_escape(const char *text, size_t length) {
    return length > 0 && *text == '\'' && starts_as_formula(text, length);
}
