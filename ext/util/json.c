#include "util/json.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"
#include "util/number.h"
#include "util/numeric.h"
#include "util/platform.h"

static void release_json(void *json) {
    json_decref(json);
}

json_t *json_adopt(Arena *arena, json_t *json) {
    return arena_adopt(arena, json, release_json);
}

bool looks_like_json(const char *text) {
    char first = text[strspn(text, " \t\r\n")];
    return first == '[' || first == '{';
}

json_t *json_unnest(Arena *arena, json_t *json, const char *subject) {
    const char *text = json_string_value(json);
    return text && looks_like_json(text) ? json_parse(arena, text, subject, nullptr) : json;
}

/* Whether every real in `json` round-trips with 15 significant digits. */
static bool has_short_numbers(json_t *json) {
    if (json_is_real(json)) {
        char digits[32];
        (void)snprintf(digits, sizeof digits, "%.*g", DBL_DIG, json_real_value(json));
        return strtod(digits, nullptr) == json_real_value(json);
    }
    const char *key;
    size_t index;
    json_t *item;
    json_object_foreach(json, key, item) {
        if (!has_short_numbers(item)) {
            return false;
        }
    }
    json_array_foreach(json, index, item) {
        if (!has_short_numbers(item)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    Buffer text;
    size_t pieces;
    Job *job;
    void *host_locale;
} Dump;

static int append_chunk(const char *piece, size_t length, void *state) {
    Dump *dump = state;
    buffer_append(&dump->text, piece, length);
    locale_restore(dump->host_locale); /* for its progress handler */
    dump->text.failed |= !job_continues_at(dump->job, dump->pieces++);
    (void)locale_use_c();
    return dump->text.failed ? -1 : 0;
}

/* json_dumps would silently truncate a key after a failed allocation. */
char *json_to_text(const json_t *json, Job *job) {
    size_t digits = has_short_numbers((json_t *)json) ? DBL_DIG : DBL_DECIMAL_DIG;
    size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits);
    Dump dump = {.job = job, .host_locale = locale_use_c()};
    if (json_dump_callback(json, append_chunk, &dump, flags) != 0) {
        dump.text.failed = true;
    }
    locale_restore(dump.host_locale);
    return buffer_finish(&dump.text);
}

Excerpt format_json_excerpt(const json_t *json) {
    if (json_is_number(json)) {
        return format_excerpt(DIGITS(json_number_value(json)));
    }
    char *text = json_to_text(json, nullptr);
    Excerpt shown = format_excerpt(text ? text : "something else");
    free(text);
    return shown;
}

json_t *json_encode_real(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *check_json_status(json_t *json, int status) {
    if (status != 0) {
        json_decref(json);
        return nullptr;
    }
    return json;
}

json_t *json_append_item(json_t *array, json_t *item) {
    return check_json_status(array, json_array_append_new(array, item));
}

json_t *json_merge_members(json_t *object, json_t *members) {
    return check_json_status(object, json_object_update_new(object, members));
}

json_t *json_add_member(json_t *object, const char *key, json_t *value) {
    return check_json_status(object, json_object_set_new(object, key, value));
}

static const char HEX_DIGITS[] = "0123456789abcdef";

json_t *json_from_bytes(const char *bytes, size_t length) {
    json_error_t problem = {};
    json_t *string = json_pack_ex(&problem, 0, "s%", bytes, length);
    if (string || json_error_code(&problem) != json_error_invalid_utf8) {
        return string;
    }
    char *hex = malloc(2 * length + 1);
    if (!hex) {
        return nullptr;
    }
    for (size_t i = 0; i < length; i++) {
        hex[2 * i] = HEX_DIGITS[(unsigned char)bytes[i] / 16];
        hex[2 * i + 1] = HEX_DIGITS[(unsigned char)bytes[i] % 16];
    }
    json_t *object = json_pack("{ss%}", "hex", hex, 2 * length);
    free(hex);
    return object;
}

const char *json_to_bytes(Arena *arena, const json_t *json) {
    const char *hex = json_string_value(json_object_get(json, "hex"));
    if (!hex) {
        return json_string_value(json);
    }
    size_t digits = strlen(hex);
    if (digits % 2 != 0 || strspn(hex, HEX_DIGITS) != digits) {
        return nullptr;
    }
    char *bytes = NEW(arena, char, digits / 2 + 1);
    for (size_t i = 0; bytes && i < digits; i++) {
        bytes[i / 2] = (char)(16L * bytes[i / 2] + (strchr(HEX_DIGITS, hex[i]) - HEX_DIGITS));
    }
    return bytes;
}

bool json_read_integer(const json_t *json, const char *subject, double min, double max,
                       double *value, Error *error) {
    *value = json_number_value(json);
    if (!json_is_number(json) || *value != floor(*value) || *value < min || *value > max) {
        return FAIL(error, "%s must be a whole number from %.0f to %.0f, not %s", subject, min, max,
                    format_json_excerpt(json).text);
    }
    return true;
}

bool json_read_choice(const json_t *json, const char *subject, const char *const *choices,
                      size_t count, size_t *choice, Error *error) {
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    for (*choice = 0; *choice < count; ++*choice) {
        if (names_equal(text, choices[*choice])) {
            return true;
        }
    }
    return FAIL(error, "%s cannot be %s; %s", subject, format_json_excerpt(json).text,
                suggest_name(text, choices, count, "choices").text);
}
