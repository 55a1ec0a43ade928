/* The grammar, in which an amount is [bound] [sign] [currency] numeral:
 *
 *   amount [+] [magnitude] [unit] [+]
 *   amount annotation
 *   amount [unit] separator amount [unit]
 *   amount major [,] numeral [minor] */
#include "parse/quantity.h"

#include "parse/cursor.h"

#define TWO_PARTS(major, minor, ratio) {{.spellings = (major)}, {.spellings = (minor)}, ratio}
#define DAYS "days|day|d"
#define HOURS "hours|hour|hrs|hr|h"
#define MINUTES "minutes|minute|mins|min|m"
#define POUNDS "lb|lbs|pounds|pound"

static const TwoPartUnit TWO_PART_UNITS[] = {
    TWO_PARTS("years|year|yrs|yr|y|年", "months|month|mths|mth|mos|mo|m|ヶ月|个月", 12),
    TWO_PARTS("weeks|week|wks|wk|w", DAYS, 7),
    TWO_PARTS(DAYS, HOURS, 24),
    TWO_PARTS(HOURS, MINUTES, 60),
    TWO_PARTS(MINUTES, "seconds|second|secs|sec|s", 60),
    TWO_PARTS("ft|feet|foot|'|’|′", "in|inches|inch|\"|''|”|″", 12),
    TWO_PARTS("stone|st", POUNDS, 14),
    TWO_PARTS(POUNDS, "oz|ounces|ounce", 16),
    TWO_PARTS("metres|meters|m", "cm", 100),
    TWO_PARTS("km", "m", 1000),
    TWO_PARTS("kg", "g", 1000)};

/* Returns the length of `text` without a final period or plural s, if it exceeds 3 bytes. */
static size_t get_stem_length(const char *text) {
    size_t length = strlen(text);
    return length - (length > 3 && (text[length - 1] == '.' || to_lower(text[length - 1]) == 's'));
}

static bool has_spelling(const Word *word, const char *name) {
    const char *spelling = nullptr;
    size_t length = 0;
    while (word_next_spelling(word, &spelling, &length)) {
        if (equals_ignoring_case(spelling, length, name)) {
            return true;
        }
    }
    return false;
}

/* An empty `minor` matches any. */
static const TwoPartUnit *find_two_part_unit(const char *major, const char *minor) {
    for (size_t i = 0; i < COUNT_OF(TWO_PART_UNITS); i++) {
        const TwoPartUnit *pair = &TWO_PART_UNITS[i];
        if (has_spelling(&pair->major, major) && (!*minor || has_spelling(&pair->minor, minor))) {
            return pair;
        }
    }
    return nullptr;
}

Excerpt unit_get_name(const Unit *unit) {
    const Word *word = unit->two_part ? &unit->two_part->major : unit->known;
    return *unit->suffix || !word ? format_excerpt(unit->suffix) : word_get_name(word);
}

bool suffixes_equal(const char *a, const char *b) {
    if (strcmp(a, b) == 0) {
        return true;
    }
    size_t length = get_stem_length(a), common = 0;
    while (common < length && to_lower(a[common]) == to_lower(b[common])) {
        common++;
    }
    return common == length && length == get_stem_length(b) &&
           (length > 2 || word_find(WORD_MAGNITUDE, a, length));
}

double unit_remove_magnitude(Unit *unit) {
    Excerpt name = unit_get_name(unit);
    size_t length = strcspn(name.text, *unit->suffix ? " /" : "");
    const Word *magnitude = word_find(WORD_MAGNITUDE, name.text, length);
    if (!magnitude || !magnitude->meaning) {
        return 1;
    }
    const char *rest = name.text + length + (name.text[length] == ' ');
    /* Without a suffix, the m of 5m was parsed as metres. */
    const Word *currency = *unit->suffix ? unit->known : nullptr;
    const Word *known = currency ? nullptr : word_find(WORD_UNIT, rest, strlen(rest));
    (void)unit_init(unit, "", "", known ? "" : rest);
    unit->known = known ? known : currency;
    return pow(10, magnitude->meaning);
}

double get_unit_factor(const Unit *unit, const Unit *column_unit, bool has_magnitudes) {
    const TwoPartUnit *pair = column_unit->two_part;
    if (unit->two_part) {
        return unit->two_part == pair ? 1 : NAN;
    }
    if ((!unit->known || unit->known == column_unit->known) &&
        (!*unit->suffix || suffixes_equal(unit->suffix, column_unit->suffix))) {
        return 1;
    }
    if (pair) {
        Excerpt name = unit_get_name(unit);
        return has_spelling(&pair->major, name.text)   ? 1
               : has_spelling(&pair->minor, name.text) ? 1.0 / pair->ratio
                                                       : NAN;
    }
    /* Only a currency may be omitted after a magnitude: among 55 L, 2 Cr is not in litres. */
    Unit base = *unit;
    double factor = has_magnitudes ? unit_remove_magnitude(&base) : 1;
    base.known = base.known || !is_currency(column_unit->known) ? base.known : column_unit->known;
    return factor > 1 && units_equal(&base, column_unit) ? factor : NAN;
}

/* Copies the trimmed text to `suffix`. Returns false if it is too long. */
static bool copy_suffix(const char *text, const char *end, char *suffix) {
    size_t length = (size_t)(end - text);
    trim_spaces(&text, &length);
    if (length > MAX_SUFFIX_LENGTH) {
        return false;
    }
    memcpy(suffix, text, length);
    suffix[length] = '\0';
    return true;
}

bool unit_init(Unit *unit, const char *known, const char *major, const char *suffix) {
    *unit = (Unit){.known = *known ? word_find(WORD_UNIT, known, strlen(known)) : nullptr,
                   .two_part = *major ? find_two_part_unit(major, "") : nullptr};
    return (!*known || unit->known) && (!*major || unit->two_part) &&
           copy_suffix(suffix, suffix + strlen(suffix), unit->suffix);
}

/* Whether `text` is like Wh/km, °K, /month, g/cm3 or a rating's scale, and not like a code. */
static bool could_be_unit(const char *text) {
    static const char *const scales[] = {"/5", "/10", "/100"};
    size_t letters = strcspn(text, "0123456789");
    if (equals_any_ignoring_case(text, strlen(text), scales, COUNT_OF(scales)) ||
        strncmp(text, "out of ", strlen("out of ")) == 0) {
        return true;
    }
    return (is_letter(*text) || (unsigned char)*text >= 0x80 || strchr("/%'\"", *text)) &&
           (!text[letters] || (strchr(text, '/') && letters > 1 && text[letters - 1] != ' '));
}

/* Whether the text after a numeral is a footnote's asterisk or a label, as in 35.1*, "1 - Poor",
 * "5 = Agree" and "10 (extremely)". */
static bool is_annotation(TextCursor rest) {
    if (skip_byte(&rest, '*')) {
        return at_end(&rest);
    }
    bool has_mark = skip_text(&rest, " - ") || skip_text(&rest, " – ") || skip_text(&rest, " = ") ||
                    skip_text(&rest, " (") || skip_text(&rest, ": ");
    return has_mark && is_letter(*rest.next) && !strpbrk(rest.next, "0123456789");
}

/* Parses the text that follows a numeral as [+] [unit] [+], or as words such as "or more". */
static bool read_unit(TextCursor cursor, const Word *currency, Quantity *quantity) {
    Unit *unit = &quantity->unit;
    *unit = (Unit){.known = currency};
    skip_spaces(&cursor);
    bool is_bound = skip_byte(&cursor, '+');
    if (!at_end(&cursor) && cursor.end[-1] == '+') {
        cursor.end--;
        is_bound = true;
    }
    if (!copy_suffix(cursor.next, cursor.end, unit->suffix)) {
        return false;
    }
    size_t length = strlen(unit->suffix);
    const Word *known = currency ? nullptr : word_find(WORD_UNIT, unit->suffix, length);
    bool has_bound_word = word_find(WORD_BOUND, unit->suffix, length);
    unit->known = known ? known : currency;
    if (known || has_bound_word) {
        *unit->suffix = '\0';
    }
    quantity->notation |= is_bound || has_bound_word ? NOTATION_BOUNDS : 0;
    return could_be_unit(unit->suffix);
}

/* The first amount may omit the unit of the second, as in 10-20k, or have another magnitude. */
static bool read_range(TextCursor rest, Quantity *quantity) {
    TextCursor cursor = rest;
    const char *separator = rest.next;
    for (; !skip_byte(&cursor, '-') && !skip_byte(&cursor, '~') && !skip_text(&cursor, "–") &&
           !skip_text(&cursor, "—") && !skip_text(&cursor, " to ") && !skip_text(&cursor, " TO ");
         separator = ++cursor.next) {
        if (at_end(&cursor) || is_digit(*cursor.next)) {
            return false;
        }
    }
    skip_spaces(&cursor);
    Numeral *low = quantity->numerals, *high = low + 1;
    bool is_unspaced = cursor.next == rest.next + 1;
    if (!read_amount(&cursor, high, &quantity->notation) ||
        !read_unit((TextCursor){rest.next, separator}, low->unit, quantity)) {
        return false;
    }
    Unit first = quantity->unit;
    if (!read_unit(cursor, high->unit ? high->unit : low->unit, quantity) || quantity->notation) {
        return false;
    }
    if (get_unit_factor(&first, &quantity->unit, false) != 1) {
        Unit base = quantity->unit;
        double magnitude = unit_remove_magnitude(&base);
        low->value *= magnitude > 1 ? get_unit_factor(&first, &base, true) / magnitude : NAN;
    }
    bool has_decimals = low->marks == MARKS_AMBIGUOUS_POINT && high->marks != low->marks;
    quantity->notation = NOTATION_RANGES;
    quantity->is_code_like = is_unspaced && !quantity->unit.known && !*quantity->unit.suffix;
    return low->value / (has_decimals ? 1000 : 1) <= high->value;
}

static bool read_two_parts(TextCursor rest, Quantity *quantity) {
    char major[MAX_SUFFIX_LENGTH + 1], minor[MAX_SUFFIX_LENGTH + 1];
    TextCursor cursor = rest;
    while (!at_end(&cursor) && !is_digit(*cursor.next) && *cursor.next != ',') {
        cursor.next++;
    }
    if (at_end(&cursor) || !copy_suffix(rest.next, cursor.next, major)) {
        return false;
    }
    (void)skip_byte(&cursor, ',');
    skip_spaces(&cursor);
    if (!is_digit(*cursor.next) ||
        !read_amount(&cursor, &quantity->numerals[1], &quantity->notation) ||
        !copy_suffix(cursor.next, cursor.end, minor) || strpbrk(minor, "0123456789")) {
        return false;
    }
    quantity->unit = (Unit){.two_part = find_two_part_unit(major, minor)};
    return quantity->unit.two_part && !quantity->numerals->unit;
}

/* Skips words such as "less than". */
static void skip_bound_words(TextCursor *cursor, Quantity *quantity) {
    for (const char *next = cursor->next; next < cursor->end && !is_digit(*next); next++) {
        if (*next == ' ' && word_find(WORD_BOUND, cursor->next, (size_t)(next - cursor->next))) {
            cursor->next = next + 1;
            quantity->notation = NOTATION_BOUNDS;
            return;
        }
    }
}

/* Rejects most text before the grammar is tried, such as A123, a sentence or a hash. */
static bool could_be_quantity(const ParsedCell *cell) {
    constexpr int MAX_QUANTITY_LENGTH = 64;
    const char *text = cell->text;
    if (cell->kind != CELL_WORD || cell->length == 0 || cell->length > MAX_QUANTITY_LENGTH) {
        return cell->kind == CELL_QUANTITY;
    }
    if (is_letter(*text)) {
        return has_trait(cell, TRAIT_CODE) && memchr(text, ' ', cell->length);
    }
    size_t digits_after_letters = 0;
    for (size_t i = 1; i < cell->length; i++) {
        digits_after_letters += is_letter(text[i - 1]) && is_digit(text[i]);
    }
    return digits_after_letters <= 1;
}

/* Whether the cell is like 309716.jpg, 0042A or 29197X. `rest` follows the numeral. */
static bool has_code_suffix(const ParsedCell *cell, const Numeral *numeral, const char *rest) {
    constexpr int MIN_SERIAL_WIDTH = 5;
    bool is_serial =
        numeral->width >= MIN_SERIAL_WIDTH || (numeral->width > 1 && *cell->text == '0');
    return is_letter(*rest) && (rest[-1] == '.' || (is_serial && has_trait(cell, TRAIT_CODE) &&
                                                    !strpbrk(rest, "abcdefghijklmnopqrstuvwxyz")));
}

bool read_quantity(const ParsedCell *cell, Quantity *quantity) {
    if (cell->kind == CELL_NUMBER) {
        *quantity = (Quantity){.numerals = {cell->numeral, cell->numeral},
                               .unit.known = cell->numeral.unit};
        return true;
    }
    if (!could_be_quantity(cell)) {
        return false;
    }
    TextCursor cursor = {cell->text, cell->text + cell->length};
    *quantity = (Quantity){};
    skip_bound_words(&cursor, quantity);
    if (!read_amount(&cursor, quantity->numerals, &quantity->notation) ||
        has_code_suffix(cell, quantity->numerals, cursor.next)) {
        return false;
    }
    quantity->numerals[1] = quantity->numerals[0];
    quantity->unit.known = quantity->numerals->unit;
    if (is_annotation(cursor)) {
        quantity->notation = NOTATION_BOUNDS;
        return true;
    }
    const Quantity amount = *quantity;
    if (read_two_parts(cursor, quantity)) {
        return true;
    }
    *quantity = amount;
    if (read_range(cursor, quantity)) {
        return true;
    }
    *quantity = amount;
    return read_unit(cursor, amount.unit.known, quantity);
}
