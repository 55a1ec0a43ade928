#include "features/model_json.h"

#include <string.h>

#include "parse/json_cell.h"

const char *const COLUMN_KIND_NAMES[] = {[COLUMN_TEXT] = "text",
                                         [COLUMN_NUMBERS] = "number",
                                         [COLUMN_DATES] = "date",
                                         [COLUMN_TIMES] = "time"};

ColumnKind read_column_kind(const json_t *object) {
    const char *name = json_string_value(json_object_get(object, "of"));
    ColumnKind kind = COLUMN_TEXT;
    while (kind < COLUMN_EMPTY && (!name || strcmp(name, COLUMN_KIND_NAMES[kind]) != 0)) {
        kind++;
    }
    return kind;
}

json_t *add_value_format(json_t *object, ValueFormat value_format) {
    bool is_plain =
        !value_format.is_formatted && !value_format.time_parts && !value_format.notations;
    return is_plain ? object
                    : json_add_member(object, "spelling", value_format_to_json(&value_format));
}

json_t *serialize_text(const char *text) {
    return json_from_bytes(text, strlen(text));
}

bool model_reject_member(Arena *arena, const char *member) {
    return FAIL(arena->error, "the model is damaged: its \"%s\" is missing or malformed; %s",
                member, MODEL_REMEDY);
}

bool model_read_number(const json_t *object, const char *key, double *number, Arena *arena) {
    const json_t *member = json_object_get(object, key);
    *number = json_number_value(member);
    return json_is_number(member) || model_reject_member(arena, key);
}

bool model_read_text(const json_t *object, const char *key, const char **text, Arena *arena) {
    *text = json_to_bytes(arena, json_object_get(object, key));
    return *text || model_reject_member(arena, key);
}

bool model_read_label(const json_t *json, const char *member, Value *value, Arena *arena) {
    if (json_is_number(json)) {
        *value = number_value(json_number_value(json));
    } else if (!json_is_null(json)) {
        const char *text = json_to_bytes(arena, json);
        if (!text) {
            return model_reject_member(arena, member);
        }
        *value = text_value(text, strlen(text));
    }
    return true;
}

json_t *serialize_label(const Value *label, size_t width) {
    if (label->kind == VALUE_MISSING) {
        return json_null();
    }
    if (label->kind != VALUE_NUMBER) {
        return serialize_text(label->text);
    }
    return width ? json_sprintf("%0*lld", (int)width, (long long)label->number)
                 : json_real(label->number);
}
