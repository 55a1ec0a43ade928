#include "sqlite/datum.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/number.h"

Datum datum_text(const char *text) {
    return text ? (Datum){.type = SQLITE_TEXT, .bytes = text, .length = (int)strnlen(text, INT_MAX)}
                : (Datum){};
}

Datum datum_label(const Value *label) {
    if (!label) {
        return (Datum){};
    }
    if (label->kind != VALUE_NUMBER) {
        return datum_text(label->text);
    }
    bool is_whole =
        label->number == floor(label->number) && fabs(label->number) <= (double)MAX_EXACT_INTEGER;
    return is_whole ? datum_integer((sqlite3_int64)label->number) : datum_real(label->number);
}

Datum datum_json_text(const char *text) {
    Datum datum = datum_text(text);
    datum.is_json = true;
    return datum;
}

Datum datum_json(json_t *json, Job *job) {
    Datum datum = datum_text(json ? json_to_text(json, job) : nullptr);
    json_decref(json);
    datum.type = SQLITE_TEXT;
    datum.is_json = datum.is_owned = true;
    return datum;
}

Datum datum_from_value(sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    Datum datum = {.type = (unsigned char)type};
    if (type == SQLITE_INTEGER) {
        datum.integer = sqlite3_value_int64(value);
    } else if (type == SQLITE_FLOAT) {
        datum.real = sqlite3_value_double(value);
    } else if (type != SQLITE_NULL) {
        datum.bytes = type == SQLITE_TEXT ? (const void *)sqlite3_value_text(value)
                                          : sqlite3_value_blob(value);
        datum.length = sqlite3_value_bytes(value);
        datum.bytes = datum.length ? datum.bytes : "";
    }
    return datum;
}

bool datum_equals(Datum a, Datum b) {
    if (a.type != b.type || a.length != b.length) {
        return false;
    }
    return a.type == SQLITE_TEXT || a.type == SQLITE_BLOB
               ? a.bytes && b.bytes && memcmp(a.bytes, b.bytes, (size_t)a.length) == 0
               : a.integer == b.integer;
}

static void free_value(void *value) {
    sqlite3_value_free(value);
}

sqlite3_value *copy_value(const sqlite3_value *value, Arena *arena) {
    return arena_adopt(arena, sqlite3_value_dup(value), free_value);
}

bool datum_copy(Datum *datum, Arena *arena) {
    if (datum->type != SQLITE_TEXT && datum->type != SQLITE_BLOB) {
        return true;
    }
    const char *bytes = datum->bytes;
    datum->bytes = bytes ? arena_text(arena, bytes, (size_t)datum->length) : nullptr;
    if (datum->is_owned) {
        free((void *)bytes);
        datum->is_owned = false;
    }
    return datum->bytes || FAIL_MEMORY(arena->error);
}

void datum_return(Datum datum, sqlite3_context *context) {
    constexpr int JSON_SUBTYPE = 'J'; /* lets json_object() and the like nest the text as JSON */
    if (datum.type == SQLITE_INTEGER) {
        sqlite3_result_int64(context, datum.integer);
    } else if (datum.type == SQLITE_FLOAT) {
        sqlite3_result_double(context, datum.real);
    } else if (datum.type != SQLITE_TEXT && datum.type != SQLITE_BLOB) {
        sqlite3_result_null(context);
    } else if (!datum.bytes) {
        sqlite3_result_error_nomem(context);
    } else if (datum.type == SQLITE_BLOB) {
        sqlite3_result_blob(context, datum.bytes, datum.length, SQLITE_TRANSIENT);
    } else {
        sqlite3_result_text(context, datum.bytes, datum.length,
                            datum.is_owned ? free : SQLITE_TRANSIENT);
        if (datum.is_json) {
            sqlite3_result_subtype(context, JSON_SUBTYPE);
        }
    }
}

bool parse_sql_value(sqlite3_value *sql, IntegerText *storage, ParsedCell *parsed_cell) {
    int type = sqlite3_value_type(sql);
    if (type == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_value_text(sql);
        if (!text) {
            return false;
        }
        read_cell(text, (size_t)sqlite3_value_bytes(sql), parsed_cell);
    } else if (type == SQLITE_INTEGER) {
        read_integer(sqlite3_value_int64(sql), storage, parsed_cell);
    } else if (type == SQLITE_FLOAT) {
        read_real(sqlite3_value_double(sql), parsed_cell);
    } else {
        read_valueless_cell(type == SQLITE_BLOB ? CELL_BLOB : CELL_EMPTY, parsed_cell);
    }
    return true;
}

bool read_sql_label(sqlite3_value *sql, IntegerText *storage, Value *value) {
    ParsedCell parsed_cell;
    if (!parse_sql_value(sql, storage, &parsed_cell)) {
        return false;
    }
    *value = cell_get_label(&parsed_cell);
    return true;
}
