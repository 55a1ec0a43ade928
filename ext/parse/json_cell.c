#include "parse/json_cell.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

bool read_json(const json_t *json, IntegerText *storage, ParsedCell *cell) {
    if (json_is_string(json)) {
        read_cell(json_string_value(json), json_string_length(json), cell);
    } else if (json_is_integer(json)) {
        read_integer(json_integer_value(json), storage, cell);
    } else if (json_is_real(json)) {
        read_real(json_real_value(json), cell);
    } else if (json_is_boolean(json)) {
        read_integer(json_is_true(json), storage, cell);
        cell->text = json_is_true(json) ? "true" : "false";
        cell->length = strlen(cell->text);
    } else {
        read_valueless_cell(CELL_EMPTY, cell);
    }
    return !json_is_array(json) && !json_is_object(json);
}

const ParsedCell *json_read_cell(const json_t *json, const char *subject, Arena *arena) {
    IntegerText *storage = NEW(arena, IntegerText, 1);
    ParsedCell *cell = NEW(arena, ParsedCell, 1);
    bool ok =
        storage && cell &&
        (read_json(json, storage, cell) || FAIL(arena->error, "%s must be a number or text, not %s",
                                                subject, format_json_excerpt(json).text));
    return ok ? cell : nullptr;
}

/* Returns the length of the first token: a string, a bare value or one character. */
static size_t get_token_length(const char *text) {
    size_t length = strcspn(text, "\"{}[]:, \t\n\r");
    if (*text != '"') {
        return size_max(length, 1);
    }
    for (length = 1; text[length] && text[length] != '"'; length++) {
        length += text[length] == '\\' && text[length + 1];
    }
    return length + (text[length] == '"');
}

/* Also true for a finite number near DBL_MAX, which parses the same if quoted. */
static bool may_be_infinite(const char *token, size_t length) {
    size_t mantissa_length = strspn(token, "-.0123456789");
    return strncmp(token + (*token == '-'), "Inf", strlen("Inf")) == 0 ||
           (mantissa_length > 0 && mantissa_length < length &&
            strtol(token + mantissa_length + 1, nullptr, 10) >= DBL_MAX_10_EXP);
}

const char *json_quote_infinities(const char *text, Arena *arena) {
    char *quoted = NEW(arena, char, 2 * strlen(text) + 1), *end = quoted;
    for (size_t length; quoted && *text; text += length) {
        length = get_token_length(text);
        if (may_be_infinite(text, length)) {
            end += sprintf(end, "\"%.*s\"", (int)length, text);
        } else {
            end = (char *)memcpy(end, text, length) + length;
        }
    }
    return quoted;
}

/* The member for each NOTATION_ flag, from the lowest bit. */
static const char *const NOTATION_NAMES[] = {"bounds", "ranges", "magnitudes", "strays",
                                             "full_width"};

json_t *value_format_to_json(const ValueFormat *format) {
    json_t *json = json_object();
    Conventions conventions = format->conventions;
    if (format->time_parts) {
        json = json_add_member(json, "parts", json_integer(format->time_parts));
    }
    for (size_t i = 0; i < COUNT_OF(NOTATION_NAMES); i++) {
        json = format->notations >> i & 1 ? json_add_member(json, NOTATION_NAMES[i], json_true())
                                          : json;
    }
    if (!format->is_formatted) {
        return json;
    }
    json = json_add_member(json, "plain", json_false());
    if (conventions.decimal) {
        json =
            json_add_member(json, "decimal", json_string(DECIMAL_NAMES[conventions.decimal - 1]));
    }
    if (format->thousands) {
        json = json_add_member(json, "thousands", json_string(format->thousands));
    }
    const Unit *unit = &format->unit;
    if (unit->known) {
        json = json_add_member(json, "unit", json_string(word_get_name(unit->known).text));
    }
    if (unit->two_part) {
        json = json_add_member(json, "major_unit", json_string(unit_get_name(unit).text));
    }
    if (*unit->suffix) {
        json = json_add_member(json, "suffix", json_from_bytes(unit->suffix, strlen(unit->suffix)));
    }
    if (conventions.order) {
        json = json_add_member(json, "dates", json_string(ORDER_NAMES[conventions.order - 1]));
    }
    if (format->first_year) {
        json = json_add_member(json, "first_year", json_integer(format->first_year));
    }
    return json;
}

/* Sets *index to the 1-based index of `member` in `choices`, or to 0 if `member` is NULL. */
static bool find_choice(const json_t *member, const char *const *choices, size_t count,
                        size_t *index) {
    const char *text = json_string_value(member);
    *index = 0;
    for (size_t i = 0; text && i < count; i++) {
        *index = strcmp(text, choices[i]) == 0 ? i + 1 : *index;
    }
    return !member || *index > 0;
}

/* Sets *value to 0 if the member is absent. */
static bool find_integer(const json_t *member, int min, int max, int *value) {
    double number = json_number_value(member);
    *value = number >= min && number <= max ? (int)number : 0;
    return !member || *value != 0;
}

/* Returns "" if the member is absent, and NULL if it is not text. */
static const char *read_optional_text(const json_t *json, const char *key, Arena *arena) {
    const json_t *member = json_object_get(json, key);
    return member ? json_to_bytes(arena, member) : "";
}

static bool unit_from_json(const json_t *json, Unit *unit, Arena *arena) {
    const char *known = read_optional_text(json, "unit", arena),
               *major = read_optional_text(json, "major_unit", arena),
               *suffix = read_optional_text(json, "suffix", arena);
    return known && major && suffix && unit_init(unit, known, major, suffix);
}

bool value_format_from_json(const json_t *json, ValueFormat *format, Arena *arena) {
    constexpr int EARLIEST_FIRST_YEAR = DEFAULT_FIRST_YEAR - 100;
    constexpr int LATEST_FIRST_YEAR = DEFAULT_FIRST_YEAR + 100;
    size_t decimal, order, thousands;
    if (!json_is_object(json) ||
        !find_choice(json_object_get(json, "decimal"), DECIMAL_NAMES, COUNT_OF(DECIMAL_NAMES),
                     &decimal) ||
        !find_choice(json_object_get(json, "dates"), ORDER_NAMES, COUNT_OF(ORDER_NAMES), &order) ||
        !find_choice(json_object_get(json, "thousands"), THOUSANDS_MARKS, THOUSANDS_MARK_COUNT,
                     &thousands) ||
        !find_integer(json_object_get(json, "parts"), 2, 3, &format->time_parts) ||
        !find_integer(json_object_get(json, "first_year"), EARLIEST_FIRST_YEAR, LATEST_FIRST_YEAR,
                      &format->first_year)) {
        return false;
    }
    format->is_formatted = json_is_false(json_object_get(json, "plain"));
    format->conventions = (Conventions){(Decimal)decimal, (DateOrder)order};
    format->thousands = thousands ? THOUSANDS_MARKS[thousands - 1] : nullptr;
    for (size_t i = 0; i < COUNT_OF(NOTATION_NAMES); i++) {
        format->notations |= (unsigned)json_is_true(json_object_get(json, NOTATION_NAMES[i])) << i;
    }
    return unit_from_json(json, &format->unit, arena);
}
