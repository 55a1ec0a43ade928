/* Splits text into records and fields, and tracks line numbers. libcsv parses lines with quotes. */
#pragma once

#include <csv.h>

#include "parse/parsed_cell.h"
#include "util/arena.h"

constexpr int MAX_FIELD_BYTES = 16 << 20;

/* SEPARATOR_SPACES matches any run of spaces and tabs. SEPARATOR_NONE never occurs in UTF-8. */
constexpr int SEPARATOR_SPACES = ' ';
constexpr int SEPARATOR_NONE = '\xff';

typedef struct {
    const char *text; /* NUL-terminated, and without outer spaces */
    size_t length;
} Field;

typedef struct {
    char *text;
    size_t *offsets; /* of each field in `text`, and of the end of the last */
    size_t text_capacity, offset_capacity;
} FieldBuffer;

/* A row with at least one field that is not empty. */
typedef struct {
    FieldBuffer fields;
    size_t line;                 /* where it starts */
    size_t count;                /* all its fields */
    size_t used;                 /* fields up to the last that is not empty */
    size_t filled, first_filled; /* count of non-empty fields; index of the first */
    bool follows_blank;
    bool has_escaped_quote; /* a backslash before a quote */
} Record;

/* Returns field `index` of `record`, or an empty field if `index` is out of range. */
static inline Field get_field(const Record *record, size_t index) {
    if (index >= record->used) {
        return (Field){"", 0};
    }
    const size_t *offset = record->fields.offsets + index;
    return (Field){record->fields.text + offset[0], offset[1] - offset[0] - 1};
}

static inline ParsedCell parse_field(const Record *record, size_t index) {
    Field field = get_field(record, index);
    ParsedCell cell;
    read_cell(field.text, field.length, &cell);
    return cell;
}

/* Replaces a non-ASCII `field` with its NFC form, owned by `arena`. Fails on invalid UTF-8 or
 * NUL. With `is_utf8_file`, the error does not suggest another encoding. */
bool normalize_field(Field *field, size_t line, bool is_utf8_file, Arena *arena);

/* Returns whether `text` has more valid multibyte characters than invalid bytes. */
bool is_mostly_utf8(const char *text, size_t length);

/* Records the error for a malformed `record` with has_escaped_quote set. */
void reject_escaped_quote(const Record *record, Error *error);

constexpr int MAX_LIST_RECORDS = 200;

typedef struct {
    Arena *arena;
    size_t count;
    Record records[MAX_LIST_RECORDS];
} RecordList;

/* Appends a copy of `record` to the RecordList `state`, unless that is full. */
void record_list_add(void *state, const Record *record);

typedef struct {
    /* Set by the caller of parser_new. */
    Arena *arena;
    char separator;
    size_t max_fields;
    size_t first_line; /* earlier lines are skipped */
    void (*on_record)(void *state, const Record *record);
    void *state;

    struct csv_parser csv;
    size_t line;
    bool follows_return;
    size_t blank_records;
    size_t fields_above; /* in the latest record that was not blank */
    size_t suspect_quote_count, first_suspect_quote_line; /* multi-line fields that resemble rows */
    Record record;                                        /* in progress */
} Parser;

/* Returns a parser that `options.arena` owns, or NULL on failure. */
Parser *parser_new(Parser options);

/* Calls `on_record` for each complete record, until the arena has an error. A `count` of 0 signals
 * end of input. May modify `bytes`. */
bool parser_feed(Parser *parser, char *bytes, size_t count);
