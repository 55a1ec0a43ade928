#include "parse/level_key.h"

#include <stdlib.h>
#include <utf8proc.h>

bool level_key(const Value *text, bool keeps_case, Arena *arena, Value *key) {
    bool is_ascii = true, has_capitals = false;
    for (size_t i = 0; i < text->length; i++) {
        is_ascii &= (unsigned char)text->text[i] < 0x80;
        has_capitals |= to_lower(text->text[i]) != text->text[i];
    }
    *key = text_value(text->text, text->length);
    utf8proc_uint8_t *mapped = nullptr;
    utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | (keeps_case ? 0 : UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
    utf8proc_ssize_t length = is_ascii
                                  ? 0
                                  : utf8proc_map((const utf8proc_uint8_t *)key->text,
                                                 (utf8proc_ssize_t)key->length, &mapped, options);
    if (length == UTF8PROC_ERROR_NOMEM) {
        return FAIL_MEMORY(arena->error);
    }
    if (mapped) {
        *key = text_value(arena_text(arena, (const char *)mapped, (size_t)length), (size_t)length);
        free(mapped);
    } else if (has_capitals && !keeps_case) {
        char *lower = arena_text(arena, key->text, key->length);
        for (size_t i = 0; lower && i < key->length; i++) {
            lower[i] = to_lower(lower[i]);
        }
        key->text = lower;
    }
    if (key->text && !keeps_case && key->length > 1) {
        key->length -= key->text[key->length - 1] == '.' && key->text[key->length - 2] != '.';
    }
    return !arena->failed;
}
