#include "parse/parsed_cell.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/number.h"

static bool has_letters_and_digits(const char *text, size_t length) {
    bool has_letter = false, has_digit = false;
    for (size_t i = 0; i < length && !(has_letter && has_digit); i++) {
        has_letter |= is_letter(text[i]);
        has_digit |= is_digit(text[i]);
    }
    return has_letter && has_digit;
}

/* An annotated number, as in 4.3 p, 5035[a] or 832sqyd, is not a code; 12B and 15056BL are. */
static void classify_alphanumeric(const char *text, size_t length, ParsedCell *cell) {
    constexpr int MAX_CODE_SUFFIX_LENGTH = 2;
    size_t whole = strspn(text, "0123456789"), numeral = strspn(text, "0123456789.,");
    bool has_words_only = whole > 0 && numeral + strcspn(text + numeral, "0123456789") >= length;
    bool is_measured = has_words_only && numeral > whole + 1;
    bool has_annotation =
        has_words_only && (length - numeral > MAX_CODE_SUFFIX_LENGTH || !is_letter(text[numeral]));
    set_trait(cell, TRAIT_MEASURED, is_measured);
    set_trait(cell, TRAIT_CODE, !is_measured && !has_annotation);
}

static void read_word(const char *text, size_t length, ParsedCell *cell) {
    cell_init(cell, CELL_WORD, text, strnlen(text, length)); /* as in SQL, text ends at a NUL */
    if (cell->length < length) {
        trim_spaces(&cell->text, &cell->length);
    } else if (length == 0) {
        cell->kind = CELL_EMPTY;
    } else if (has_letters_and_digits(text, length) && *text != '#') {
        classify_alphanumeric(text, length, cell);
    } else if (word_find(WORD_MARKER, text, length)) {
        cell->kind = CELL_MARKER;
        set_trait(cell, TRAIT_NA, is_always_missing(text, length));
    } else if (word_find(WORD_INFINITY, text, length)) {
        cell->kind = CELL_INFINITE;
    } else if (is_digit(*text) && is_digit(text[length - 1])) {
        set_trait(cell, TRAIT_LIST, strspn(text, "0123456789,;| ") >= length);
    }
}

/* U+FF01 to U+FF5E are the full-width forms of ASCII from ! to ~. */
static bool read_full_width(const char *text, size_t length, ParsedCell *cell) {
    constexpr int MAX_LENGTH = 80;
    char ascii[MAX_LENGTH + 1];
    const unsigned char *bytes = (const unsigned char *)text;
    size_t count = 0;
    if (length > MAX_LENGTH || !memchr(text, 0xef, length)) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        bool has_lead = i + 2 < length && bytes[i] == 0xef && (bytes[i + 1] | 1) == 0xbd;
        int code = has_lead ? ' ' + (bytes[i + 1] & 1) * 64 + (bytes[i + 2] & 63) : 0;
        bool is_wide = code > ' ' && code <= '~';
        ascii[count++] = (char)(is_wide ? code : text[i]);
        i += is_wide ? 2 : 0;
    }
    ascii[count] = '\0';
    /* A time's fraction would point into `ascii`. */
    if (read_number_cell(ascii, count, cell) ? cell->kind != CELL_NUMBER
                                             : !read_date_cell(ascii, count, cell) ||
                                                   cell->kind != CELL_DATE || cell->time.fraction) {
        return false;
    }
    cell->text = text;
    cell->length = length;
    cell->traits |= 1U << TRAIT_FORMATTED | 1U << TRAIT_FULL_WIDTH;
    return true;
}

void read_cell(const char *text, size_t length, ParsedCell *cell) {
    trim_spaces(&text, &length);
    if (!read_number_cell(text, length, cell) && !read_date_cell(text, length, cell) &&
        !read_full_width(text, length, cell)) {
        read_word(text, length, cell);
    }
}

void read_real(double real, ParsedCell *cell) {
    const char *text = isinf(real) ? (real > 0 ? "Inf" : "-Inf") : nullptr;
    cell_init(cell, text ? CELL_INFINITE : CELL_NUMBER, text, text ? strlen(text) : 0);
    cell->numeral = (Numeral){.value = real, .has_fraction = true};
    set_trait(cell, TRAIT_BARE_ZERO, real == 0);
}

void read_integer(int64_t integer, IntegerText *storage, ParsedCell *cell) {
    read_real((double)integer, cell);
    cell->numeral.whole = integer;
    cell->numeral.has_fraction = false;
    if (integer > MAX_EXACT_INTEGER || integer < -MAX_EXACT_INTEGER) {
        set_trait(cell, TRAIT_LONG, true);
        cell->text = storage->text;
        cell->length = (size_t)snprintf(storage->text, sizeof storage->text, "%" PRId64, integer);
    }
}

bool cell_could_be_class(const ParsedCell *cell) {
    return cell->kind == CELL_MARKER &&
           word_find(WORD_MARKER, cell->text, cell->length)->meaning == MARKER_OR_CLASS;
}

Value cell_get_label(const ParsedCell *cell) {
    Value label = {.kind = VALUE_TEXT, .text = cell->text, .length = cell->length};
    if (cell->kind == CELL_EMPTY || has_trait(cell, TRAIT_NA)) {
        label.kind = VALUE_MISSING;
    } else if (cell->kind == CELL_BLOB) {
        label.kind = VALUE_BLOB;
    } else if (cell->kind == CELL_NUMBER && !has_trait(cell, TRAIT_FORMATTED)) {
        const Numeral *numeral = &cell->numeral;
        label.kind = has_trait(cell, TRAIT_LONG) ? VALUE_LONG_INTEGER : VALUE_NUMBER;
        label.number =
            numeral->marks == MARKS_AMBIGUOUS_POINT ? numeral->value / 1000 : numeral->value;
    }
    return label;
}

Value value_from_text(const char *text, size_t length) {
    ParsedCell cell;
    read_cell(text, length, &cell);
    return cell_get_label(&cell);
}
