#include "csv/records.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "view/guard.h"

/* Above any spreadsheet's width; bounds a row of only empty fields. */
constexpr int MAX_EMPTY_FIELDS = 1 << 20;

/* Returns the length of the valid UTF-8 prefix of `text`, and adds its multibyte characters to
 * *multibyte_count. */
static size_t scan_utf8(const char *text, size_t length, size_t *multibyte_count) {
    size_t offset = 0;
    while (offset < length) {
        utf8proc_int32_t code_point;
        utf8proc_ssize_t width = utf8proc_iterate((const utf8proc_uint8_t *)text + offset,
                                                  (utf8proc_ssize_t)(length - offset), &code_point);
        if (width < 0) {
            break;
        }
        *multibyte_count += width > 1;
        offset += (size_t)width;
    }
    return offset;
}

bool is_mostly_utf8(const char *text, size_t length) {
    size_t valid_count = 0, invalid_count = 0;
    for (size_t offset = 0; offset < length; offset++) {
        offset += scan_utf8(text + offset, length - offset, &valid_count);
        invalid_count += offset < length;
    }
    return valid_count > invalid_count;
}

bool normalize_field(Field *field, size_t line, bool is_utf8_file, Arena *arena) {
    size_t ascii = 0;
    while ((unsigned char)(field->text[ascii] - 1) < 0x7f) {
        ascii++;
    }
    if (ascii == field->length) {
        return true;
    }
    if (strlen(field->text) < field->length) {
        return FAIL(arena->error,
                    "line %zu has a NUL byte (\"%s\"); remove it or, if the file is UTF-16, pass "
                    "--encoding utf-16",
                    line, excerpt(field->text, field->length).text);
    }
    utf8proc_uint8_t *composed = nullptr;
    utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)field->text, (utf8proc_ssize_t)field->length,
                     &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (length == UTF8PROC_ERROR_INVALIDUTF8) {
        size_t offset = scan_utf8(field->text, field->length, &(size_t){});
        return FAIL(
            arena->error, "line %zu is not UTF-8 text at the byte 0x%02x (\"%s\"); %s", line,
            (unsigned char)field->text[offset], excerpt(field->text, field->length).text,
            is_utf8_file
                ? "other text in the file is UTF-8, so correct that cell, or remove all invalid "
                  "bytes with iconv -c -f utf-8 -t utf-8 in.csv > out.csv"
                : "name the file's encoding, as in --encoding windows-1252, or correct that cell");
    }
    *field = (Field){arena_adopt(arena, composed, free), (size_t)length};
    return field->text != nullptr;
}

ALWAYS_INLINE bool append_field(Record *record, const char *text, size_t length, Arena *arena) {
    FieldBuffer *fields = &record->fields;
    size_t start = record->used ? fields->offsets[record->used] : 0, end = start + length;
    if (end >= fields->text_capacity || record->used + 1 >= fields->offset_capacity) {
        fields->text = arena_grow(arena, fields->text, end, &fields->text_capacity, 1);
        fields->offsets = arena_grow(arena, fields->offsets, record->used + 1,
                                     &fields->offset_capacity, sizeof(size_t));
    }
    if (arena->failed) {
        return false;
    }
    memcpy(fields->text + start, text, length);
    fields->text[end] = '\0';
    fields->offsets[++record->used] = end + 1;
    return true;
}

void record_list_add(void *state, const Record *record) {
    RecordList *list = state;
    if (list->count == MAX_LIST_RECORDS) {
        return;
    }
    Record copy = *record;
    copy.fields = list->records[list->count].fields;
    for (copy.used = 0; copy.used < record->used;) {
        Field field = get_field(record, copy.used);
        if (!append_field(&copy, field.text, field.length, list->arena)) {
            return;
        }
    }
    list->records[list->count++] = copy;
}

static void reject_long_field(Parser *parser) {
    (void)FAIL(
        parser->arena->error,
        "line %zu has a field over the limit of 16 MB; look there for a quote that is not closed",
        parser->record.line);
}

/* Whether a field of several lines would make whole rows if its quotes were text, as ditto marks
 * and inches are. `before` fields precede it in a row that should have `fields`. */
static bool looks_like_rows(const char *text, size_t length, char separator, size_t before,
                            size_t fields) {
    size_t count = before + 1, whole_rows = 0, other_lines = 0;
    for (size_t i = 0; i < length; i++) {
        count += text[i] == separator;
        bool ends_line = text[i] == '\r' || text[i] == '\n';
        if (ends_line && (i == 0 || (text[i - 1] != '\r' && text[i - 1] != '\n'))) {
            whole_rows += count == fields;
            other_lines += count != fields;
            count = 1;
        }
    }
    return whole_rows > other_lines && count == before + 1;
}

/* `bytes` is NULL for an empty, unquoted field. */
ALWAYS_INLINE void add_field(Parser *parser, const char *bytes, size_t length) {
    Record *record = &parser->record;
    const char *text = bytes ? bytes : "";
    if (parser->arena->error->kind != ERROR_NONE ||
        (!bytes && parser->separator == SEPARATOR_SPACES)) {
        return;
    }
    if (parser->line > record->line &&
        looks_like_rows(text, length, parser->separator, record->count, parser->fields_above) &&
        parser->suspect_quote_count++ == 0) {
        parser->first_suspect_quote_line = record->line;
    }
    trim_spaces(&text, &length);
    if (has_formula_escape(text, length)) {
        text++;
        length--;
        trim_spaces(&text, &length);
    }
    if (++record->count > (length ? parser->max_fields : MAX_EMPTY_FIELDS)) {
        (void)FAIL(
            parser->arena->error,
            "line %zu has more fields than SQLite's limit of %zu columns; split the file, or "
            "check its separator and pass --sep",
            record->line, parser->max_fields);
    } else if (length > MAX_FIELD_BYTES) {
        reject_long_field(parser);
    } else if (length > 0) {
        record->first_filled = record->filled++ ? record->first_filled : record->count - 1;
        while (record->used + 1 < record->count && append_field(record, "", 0, parser->arena)) {
        }
        (void)(parser->arena->failed || append_field(record, text, length, parser->arena));
    }
}

static void on_field(void *bytes, size_t length, void *state) {
    add_field(state, bytes, bytes ? length : 0);
}

static void on_record_end([[maybe_unused]] int terminator, void *state) {
    Parser *parser = state;
    Record *record = &parser->record;
    parser->blank_records += record->used == 0;
    if (record->used > 0 && parser->arena->error->kind == ERROR_NONE) {
        parser->fields_above = record->count;
        parser->on_record(parser->state, record);
    }
    *record = (Record){.fields = record->fields, .follows_blank = record->used == 0};
}

static void free_csv(void *csv) {
    csv_free(csv);
}

Parser *parser_new(Parser options) {
    Parser *parser = NEW(options.arena, Parser, 1);
    if (!parser) {
        return nullptr;
    }
    *parser = options;
    parser->line = 1;
    (void)csv_init(&parser->csv, 0);
    csv_set_delim(&parser->csv, (unsigned char)options.separator);
    csv_set_blk_size(&parser->csv, 1 << 18);
    return arena_adopt(options.arena, &parser->csv, free_csv) ? parser : nullptr;
}

/* A stray quote within one line is text, as in 5" disk. After a quoted line break it means that the
 * opening quote is unclosed, and the rows between must not be parsed as one field. */
static void set_strictness(Parser *parser, bool is_strict) {
    (void)csv_set_opts(&parser->csv, CSV_REPALL_NL | CSV_EMPTY_IS_NULL |
                                         (is_strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
}

void reject_escaped_quote(const Record *record, Error *error) {
    (void)FAIL(error,
               "line %zu has quotes that are escaped with backslashes, which CSV does not have; "
               "replace each \\\" with \"\", or export the file again with doubled quotes",
               record->line);
}

static bool check_status(Parser *parser) {
    if (csv_error(&parser->csv) == CSV_EPARSE && parser->record.has_escaped_quote) {
        reject_escaped_quote(&parser->record, parser->arena->error);
    } else if (csv_error(&parser->csv) == CSV_EPARSE) {
        (void)FAIL(
            parser->arena->error,
            "line %zu opens a quote that is not closed; close it, or double it if it is part "
            "of the text",
            parser->record.line);
    } else if (csv_error(&parser->csv) != CSV_SUCCESS) {
        (void)FAIL_MEMORY(parser->arena->error);
    } else if (csv_get_buffer_size(&parser->csv) > MAX_FIELD_BYTES + (1 << 20)) {
        reject_long_field(parser);
    }
    return parser->arena->error->kind == ERROR_NONE;
}

static bool has_escaped_quote(const char *text, size_t length) {
    const char *end = text + length - 1, *slash = memchr(text, '\\', length - 1);
    while (slash && slash[1] != '"') {
        slash = memchr(slash + 1, '\\', (size_t)(end - slash - 1));
    }
    return slash != nullptr;
}

/* Fast path for a one-line record with no quotes; gives the same fields as libcsv's bytewise
 * parser. `end` points to the line terminator. */
static void split_plain_line(Parser *parser, const char *next, const char *end) {
    while (next <= end) {
        const char *stop = memchr(next, parser->separator, (size_t)(end - next));
        stop = stop ? stop : end;
        add_field(parser, stop > next ? next : nullptr, (size_t)(stop - next));
        next = stop + 1;
    }
    on_record_end(*end, parser);
}

/* `chunk` is all or part of one line, with at most one line-end character, at its end. */
static bool feed_chunk(Parser *parser, const char *chunk, size_t length) {
    char last = chunk[length - 1];
    bool completes_return = parser->follows_return && length == 1 && last == '\n';
    parser->follows_return = last == '\r';
    bool ends_line = last == '\r' || last == '\n', starts_record = parser->record.line == 0;
    if (parser->line >= parser->first_line && !(starts_record && completes_return)) {
        parser->record.line = starts_record ? parser->line : parser->record.line;
        if (starts_record && ends_line && !memchr(chunk, '"', length)) {
            split_plain_line(parser, chunk, chunk + length - 1);
        } else {
            parser->record.has_escaped_quote |= has_escaped_quote(chunk, length);
            set_strictness(parser, parser->record.line < parser->line);
            (void)csv_parse(&parser->csv, chunk, length, on_field, on_record_end, parser);
        }
    }
    parser->line += ends_line && !completes_return;
    return check_status(parser);
}

static const char *find_or_end(const char *from, const char *end, char requested) {
    const char *found = memchr(from, requested, (size_t)(end - from));
    return found ? found : end - 1;
}

bool parser_feed(Parser *parser, char *bytes, size_t count) {
    if (count == 0) {
        set_strictness(parser, true);
        (void)csv_fini(&parser->csv, on_field, on_record_end, parser);
        return check_status(parser);
    }
    for (size_t i = 0; i < count && parser->separator == SEPARATOR_SPACES; i++) {
        bytes[i] = (char)(bytes[i] == '\t' ? ' ' : bytes[i]);
    }
    const char *end = bytes + count;
    const char *line_feed = find_or_end(bytes, end, '\n'),
               *carriage_return = find_or_end(bytes, end, '\r');
    for (const char *next = bytes; next < end;) {
        line_feed = line_feed < next ? find_or_end(next, end, '\n') : line_feed;
        carriage_return = carriage_return < next ? find_or_end(next, end, '\r') : carriage_return;
        const char *stop = (line_feed < carriage_return ? line_feed : carriage_return) + 1;
        if (!feed_chunk(parser, next, (size_t)(stop - next))) {
            return false;
        }
        next = stop;
    }
    return true;
}
