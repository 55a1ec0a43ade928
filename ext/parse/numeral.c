/* read_number_cell: a numeral with either decimal mark and any thousands marks, and its optional
 * affixes:
 *
 *   [bound] [(] [sign] [currency] [sign] numeral [+] [magnitude] [unit] [) or -]
 *
 * dialect/number_sql.c states the same rules in SQL, and tests compare the two. */
#include "parse/cursor.h"
#include "parse/value_format.h"
#include "util/number.h"

const char *const THOUSANDS_MARKS[THOUSANDS_MARK_COUNT] = {",",      ".",      " ",     "'",
                                                           "\u2019", "\u00a0", "\u202f"};

constexpr int MAX_FORMATTED_LENGTH = 64;
constexpr int MIN_PHONE_LENGTH = 9;
constexpr int MAX_EXACT_DIGITS = 19;

typedef struct {
    const char *start, *end;
    uint64_t mantissa;
    size_t count, decimals, groups; /* of digits; of those after the mark; of thousands marks */
    uint64_t max_group;
    const char *thousands;
    int decimal;     /* its mark; 0 if it has none */
    size_t exponent; /* the length of the e and any sign; 0 if it has none */
} Digits;

ALWAYS_INLINE const char *skip_thousands_separator(TextCursor *cursor) {
    char first = *cursor->next;
    if (first == ',' || first == '.') {
        cursor->next++;
        return THOUSANDS_MARKS[first == '.'];
    }
    bool could_be_mark = first == ' ' || first == '\'' || (unsigned char)first >= 0x80;
    for (size_t i = 0; could_be_mark && i < THOUSANDS_MARK_COUNT; i++) {
        if (skip_text(cursor, THOUSANDS_MARKS[i])) {
            return THOUSANDS_MARKS[i];
        }
    }
    return nullptr;
}

/* Groups have three digits; in Indian grouping, two except the last. */
ALWAYS_INLINE void read_groups(TextCursor *cursor, Digits *digits) {
    TextCursor ahead = *cursor;
    uint64_t mantissa = digits->mantissa;
    size_t count = digits->count, groups = 0;
    digits->max_group = mantissa;
    for (;;) {
        const char *mark = skip_thousands_separator(&ahead);
        const char *group = ahead.next;
        if (!mark || (groups > 0 && mark != digits->thousands) || !is_digit(group[0]) ||
            !is_digit(group[1]) ||
            (is_digit(group[2]) ? is_digit(group[3]) : *mark != ',' || group[2] != ',') ||
            *digits->start == '0') {
            break;
        }
        uint64_t before = mantissa;
        size_t length = read_digits(&ahead, &mantissa);
        count += length;
        groups++;
        digits->thousands = mark;
        if (length == 3) {
            digits->max_group = size_max(digits->max_group, mantissa - 1000 * before);
            digits->mantissa = mantissa;
            digits->count = count;
            digits->groups = groups;
            *cursor = ahead;
        }
    }
    digits->thousands = digits->groups ? digits->thousands : nullptr;
}

ALWAYS_INLINE bool has_ambiguous_separator(const Digits *digits) {
    return digits->groups == 1 && !digits->decimal &&
           (*digits->thousands == ',' || *digits->thousands == '.');
}

ALWAYS_INLINE void read_exponent(TextCursor *cursor, Digits *digits) {
    if (to_lower(*cursor->next) != 'e') {
        return;
    }
    bool has_sign = cursor->next[1] == '+' || cursor->next[1] == '-';
    TextCursor exponent = {cursor->next + 1 + has_sign, cursor->end};
    uint64_t ignored = 0;
    if (read_digits(&exponent, &ignored) == 0 ||
        (digits->groups && !has_ambiguous_separator(digits))) {
        return;
    }
    *cursor = exponent;
    digits->exponent = 1 + (size_t)has_sign;
    if (digits->groups) { /* a mantissa has no thousands separator */
        digits->decimal = (unsigned char)*digits->thousands;
        digits->thousands = nullptr;
        digits->groups = 0;
    }
}

ALWAYS_INLINE bool read_numeral(TextCursor *cursor, Digits *digits) {
    *digits = (Digits){.start = cursor->next};
    digits->count = read_digits(cursor, &digits->mantissa);
    if (digits->count >= 1 && digits->count <= 3) {
        read_groups(cursor, digits);
    }
    char mark = *cursor->next;
    if ((mark == '.' || mark == ',') && !(digits->groups && mark == *digits->thousands) &&
        (is_digit(cursor->next[1]) || (mark == '.' && !digits->groups))) {
        cursor->next++;
        digits->decimal = (unsigned char)mark;
        digits->decimals = read_digits(cursor, &digits->mantissa);
        digits->count += digits->decimals;
    }
    if (digits->count == 0) {
        return false;
    }
    read_exponent(cursor, digits);
    digits->end = cursor->next;
    return true;
}

/* Returns NaN if `numeral` has separators and exceeds MAX_FORMATTED_LENGTH. */
static double convert_with_strtod(TextCursor numeral, bool has_groups, int decimal) {
    double magnitude = NAN;
    size_t length = (size_t)(numeral.end - numeral.next), copied = 0;
    if ((!has_groups && number_parse(numeral.next, length, &magnitude)) ||
        length > MAX_FORMATTED_LENGTH) {
        return magnitude;
    }
    char plain[MAX_FORMATTED_LENGTH + 1];
    for (const char *next = numeral.next; next < numeral.end; next++) {
        if (*next == decimal) {
            plain[copied++] = '.';
        } else if (is_digit(*next) || strchr("eE+-", *next)) {
            plain[copied++] = *next;
        }
    }
    plain[copied] = '\0';
    (void)number_parse(plain, copied, &magnitude);
    return magnitude;
}

ALWAYS_INLINE DecimalSeparator classify_separators(const Digits *digits) {
    if (digits->decimal) {
        return digits->decimal == '.' ? MARKS_POINT : MARKS_COMMA;
    }
    if (!digits->groups || (*digits->thousands != ',' && *digits->thousands != '.')) {
        return MARKS_NEUTRAL;
    }
    if (*digits->thousands == '.') {
        return digits->groups == 1 ? MARKS_AMBIGUOUS_POINT : MARKS_COMMA;
    }
    return digits->groups == 1 ? MARKS_AMBIGUOUS_COMMA : MARKS_POINT;
}

/* For the numerals that one division cannot convert. */
ALWAYS_INLINE void convert_unusual(Digits digits, ParsedCell *cell) {
    Numeral *numeral = &cell->numeral;
    numeral->value = convert_with_strtod((TextCursor){digits.start, digits.end}, digits.groups > 0,
                                         digits.decimal);
    if (isinf(numeral->value)) {
        cell->kind = CELL_INFINITE;
    }
    bool is_whole = !numeral->has_fraction;
    set_trait(cell, TRAIT_LONG, is_whole && numeral->value > (double)MAX_EXACT_INTEGER);
    set_trait(cell, TRAIT_EXPONENT, digits.exponent == 1 && !digits.decimal);
    set_trait(cell, TRAIT_LOSSY,
              isinf(numeral->value) || (numeral->value == 0 && digits.mantissa != 0) ||
                  (is_whole && (digits.count > MAX_EXACT_DIGITS || digits.mantissa > INT64_MAX)));
}

ALWAYS_INLINE void convert_digits(const Digits *digits, ParsedCell *cell) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    Numeral *numeral = &cell->numeral;
    numeral->has_fraction = digits->decimal || digits->exponent;
    numeral->whole = (int64_t)(digits->mantissa & INT64_MAX);
    numeral->marks = classify_separators(digits);
    numeral->thousands = digits->thousands;
    /* With both operands exact, one division rounds correctly (Clinger 1990). That covers most
     * cells, at a fraction of strtod's cost. */
    if (!digits->exponent && digits->count <= MAX_EXACT_DIGITS &&
        digits->mantissa <= MAX_EXACT_INTEGER) {
        numeral->value = (double)(int64_t)digits->mantissa / powers[digits->decimals];
    } else {
        convert_unusual(*digits, cell);
    }
    if (digits->count > 1 && is_digit(digits->start[1]) && digits->start[0] == '0') {
        set_trait(cell, TRAIT_PADDED, true);
        set_trait(cell, TRAIT_LOSSY, true);
    }
    set_trait(cell, TRAIT_FORMATTED,
              digits->decimal == ',' ||
                  (digits->groups && numeral->marks != MARKS_AMBIGUOUS_POINT));
    bool is_ip_address = digits->groups == 3 && *digits->thousands == '.' && !digits->decimal &&
                         digits->max_group <= UINT8_MAX;
    set_trait(cell, TRAIT_NAME_LIKE, is_ip_address);
}

/* A numeral's affixes, other than a plain sign. */
typedef struct {
    const Word *unit;
    bool has_sign, is_negative, is_accounting, is_inexact;
} Affixes;

ALWAYS_INLINE void read_sign(TextCursor *cursor, Affixes *affixes) {
    if (affixes->has_sign) {
        return;
    }
    affixes->is_negative =
        skip_byte(cursor, '-') || skip_text(cursor, "\u2212") || skip_text(cursor, "\u2013");
    affixes->has_sign = affixes->is_negative || skip_byte(cursor, '+');
    skip_spaces(cursor);
}

ALWAYS_INLINE bool starts_numeral(const char *text) {
    return is_digit(text[0]) || ((text[0] == '.' || text[0] == ',') && is_digit(text[1]));
}

ALWAYS_INLINE bool read_prefix(TextCursor *cursor, Affixes *affixes) {
    if (!affixes->has_sign) {
        while (skip_byte(cursor, '<') || skip_byte(cursor, '>') || skip_byte(cursor, '~') ||
               skip_text(cursor, "≤") || skip_text(cursor, "≥") || skip_text(cursor, "≈") ||
               (affixes->is_inexact && skip_byte(cursor, '='))) {
            affixes->is_inexact = true;
        }
        if (cursor->end[-1] == ')' && skip_byte(cursor, '(')) {
            cursor->end--;
            affixes->has_sign = affixes->is_negative = affixes->is_accounting = true;
        }
    }
    skip_spaces(cursor);
    read_sign(cursor, affixes);
    size_t length = get_word_length(cursor);
    char last = cursor->next[length];
    length += last == '$' || last == '%' ||
              (last == '.' && word_find(WORD_UNIT, cursor->next, length + 1));
    if (length == 0) {
        return true;
    }
    affixes->unit = word_find(WORD_UNIT, cursor->next, length);
    if (!affixes->unit || affixes->unit->meaning == UNIT_MEASURE) {
        return false;
    }
    cursor->next += length;
    skip_spaces(cursor);
    read_sign(cursor, affixes);
    return true;
}

ALWAYS_INLINE bool read_suffix(TextCursor cursor, Affixes *affixes) {
    if (cursor.end[-1] == '-' && !affixes->has_sign) {
        affixes->is_inexact |= cursor.next[-1] == '.'; /* in Switzerland 12.- is not negative */
        cursor.end--;
        affixes->is_negative = affixes->is_accounting = true;
    }
    affixes->is_inexact |= skip_byte(&cursor, '+');
    while (affixes->is_accounting && !at_end(&cursor) && cursor.end[-1] == ' ') {
        cursor.end--;
    }
    for (bool has_magnitude = false;; has_magnitude = true) {
        skip_spaces(&cursor);
        if (at_end(&cursor)) {
            return true;
        }
        const Word *unit =
            affixes->unit ? nullptr
                          : word_find(WORD_UNIT, cursor.next, (size_t)(cursor.end - cursor.next));
        if (unit) {
            affixes->unit = unit;
            return true;
        }
        size_t length = get_word_length(&cursor);
        if (has_magnitude || length == 0 || !word_find(WORD_MAGNITUDE, cursor.next, length)) {
            return false;
        }
        cursor.next += length;
        (void)skip_byte(&cursor, '+');
        affixes->is_inexact = true;
    }
}

ALWAYS_INLINE void apply_affixes(const Affixes *affixes, ParsedCell *cell) {
    const Word *unit = affixes->unit;
    bool is_digits = !cell->numeral.has_fraction && !cell->numeral.thousands;
    cell->kind = affixes->is_inexact ? CELL_QUANTITY : cell->kind;
    set_trait(cell, TRAIT_FORMATTED, true);
    set_trait(cell, TRAIT_NAME_LIKE, affixes->is_accounting && is_digits && !unit);
    set_trait(cell, TRAIT_BAND,
              !cell->numeral.has_fraction &&
                  (affixes->is_inexact || (unit && unit->meaning == UNIT_MEASURE)));
}

ALWAYS_INLINE void finish_number(const char *text, size_t length, const Digits *digits,
                                 const Affixes *affixes, ParsedCell *cell) {
    cell_init(cell, CELL_NUMBER, text, length);
    convert_digits(digits, cell);
    Numeral *numeral = &cell->numeral;
    int sign = 1 - 2 * affixes->is_negative; /* a branch would be unpredictable */
    numeral->value *= sign;
    numeral->whole *= sign;
    numeral->unit = affixes->unit;
    numeral->width = digits->count == length ? length : 0;
    set_trait(cell, TRAIT_BARE_ZERO, digits->mantissa == 0 && !affixes->unit);
}

[[gnu::noinline]] static bool read_any_number(const char *text, size_t length,
                                              ParsedCell *restrict cell) {
    TextCursor cursor = {text, text + length};
    Affixes affixes = {.has_sign = (*text == '-') | (*text == '+'), .is_negative = *text == '-'};
    cursor.next += affixes.has_sign;
    bool has_prefix = !starts_numeral(cursor.next);
    if (length == 0 || (has_prefix && !read_prefix(&cursor, &affixes))) {
        return false;
    }
    Digits digits;
    if (!read_numeral(&cursor, &digits)) {
        /* Spreadsheets write an amount of 0 as "$ -". */
        if (!affixes.unit || !affixes.is_negative || !at_end(&cursor) || text[length - 1] != '-') {
            return false;
        }
        affixes.is_negative = false;
    }
    bool has_suffix = !at_end(&cursor);
    if (has_suffix && !read_suffix(cursor, &affixes)) {
        return false;
    }
    finish_number(text, length, &digits, &affixes, cell);
    if (has_prefix || has_suffix) {
        apply_affixes(&affixes, cell);
    } else if (*text == '+' && digits.count + 1 == length && length >= MIN_PHONE_LENGTH) {
        set_trait(cell, TRAIT_LOSSY, true);
        set_trait(cell, TRAIT_NAME_LIKE, true);
    }
    return !isnan(cell->numeral.value);
}

bool read_amount(TextCursor *cursor, Numeral *numeral, unsigned *notation) {
    constexpr double MAX_AMOUNT = 1e80; /* so that no magnitude makes it exceed 1e100 */
    const char *start = cursor->next;
    Affixes affixes = {};
    Digits digits;
    ParsedCell cell;
    if (at_end(cursor) || (!starts_numeral(start) && !read_prefix(cursor, &affixes)) ||
        affixes.is_accounting || !read_numeral(cursor, &digits)) {
        return false;
    }
    finish_number(start, (size_t)(cursor->next - start), &digits, &affixes, &cell);
    *numeral = cell.numeral;
    *notation |= affixes.is_inexact ? NOTATION_BOUNDS : 0;
    return fabs(numeral->value) < MAX_AMOUNT;
}

/* Fast path, at half the time, for a few digits with an optional minus sign and point. Three
 * decimals could be a thousands group, and need the full grammar. */
bool read_number_cell(const char *text, size_t length, ParsedCell *restrict cell) {
    constexpr int MAX_SHORT_DIGITS = 15;
    Affixes affixes = {.is_negative = *text == '-'};
    TextCursor cursor = {text + affixes.is_negative, text + length};
    Digits digits = {.start = cursor.next};
    digits.count = read_digits(&cursor, &digits.mantissa);
    if (skip_byte(&cursor, '.')) {
        digits.decimal = '.';
        digits.decimals = read_digits(&cursor, &digits.mantissa);
        digits.count += digits.decimals;
    }
    if (!at_end(&cursor) || digits.count == 0 || digits.count > MAX_SHORT_DIGITS ||
        digits.decimals == 3) {
        return read_any_number(text, length, cell);
    }
    digits.end = cursor.next;
    finish_number(text, length, &digits, &affixes, cell);
    return true;
}
