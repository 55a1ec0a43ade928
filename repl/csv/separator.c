#include "csv/separator.h"

void parse_sample(const Sample *sample, char separator, RecordList *list, Error *error) {
    Arena scratch = {.error = error};
    Parser *parser = parser_new((Parser){.arena = &scratch,
                                         .separator = separator,
                                         .max_fields = SIZE_MAX,
                                         .first_line = sample->first_line,
                                         .on_record = record_list_add,
                                         .state = list});
    if (parser && sample->count > 0 && parser_feed(parser, sample->bytes, sample->count) &&
        sample->is_whole) {
        (void)parser_feed(parser, nullptr, 0);
    }
    arena_free(&scratch);
}

static size_t count_records_of_width(const RecordList *list, size_t fields) {
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        count += list->records[i].count == fields;
    }
    return count;
}

size_t find_modal_field_count(const RecordList *list) {
    size_t modal_width = 1, max = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t fields = list->records[i].count, records = count_records_of_width(list, fields);
        if (records > max || (records == max && fields > modal_width)) {
            modal_width = fields;
            max = records;
        }
    }
    return modal_width;
}

/* Whether the first line is a word with no comma, and the rest are numbers or markers. */
static bool is_one_column_of_numbers(const RecordList *lines) {
    for (size_t i = 0; i < lines->count; i++) {
        CellKind kind = parse_field(&lines->records[i], 0).kind;
        if (i == 0 ? kind != CELL_WORD || strchr(get_field(lines->records, 0).text, ',')
                   : kind != CELL_NUMBER && kind != CELL_MARKER) {
            return false;
        }
    }
    return true;
}

/* Counts the fields that contain `character` and, with `numbers_only`, are numbers. */
static size_t count_fields_with(const Record *record, char character, bool numbers_only) {
    size_t count = 0;
    for (size_t i = 0; i < record->used; i++) {
        count += strchr(get_field(record, i).text, character) &&
                 (!numbers_only || parse_field(record, i).kind == CELL_NUMBER);
    }
    return count;
}

/* Returns the fraction of records that have the modal field count, less a penalty for fields that
 * contain quotes, as they do when a quoted file is split at the wrong character. */
static double score_regularity(const RecordList *list) {
    size_t width = find_modal_field_count(list);
    double quoted = 0;
    for (size_t i = 0; i < list->count; i++) {
        double fields = (double)count_fields_with(&list->records[i], '"', false);
        quoted += fields / (fields + 1);
    }
    double score = (double)count_records_of_width(list, width) - quoted / 4;
    return width > 1 ? score / (double)list->count : 0;
}

/* Whether the commas are data under this separator: the header has none, or most rows have them in
 * numbers. Titles and footers can otherwise give the comma a higher regularity score. */
static bool accounts_for_commas(const RecordList *list) {
    size_t modal_width = find_modal_field_count(list), rows = 0, rows_with_numbers = 0;
    const Record *header = nullptr;
    for (size_t i = 0; i < list->count; i++) {
        const Record *record = &list->records[i];
        if (record->count == modal_width) {
            rows += header != nullptr;
            rows_with_numbers += count_fields_with(record, ',', true) > 0;
            header = header ? header : record;
        }
    }
    return modal_width > 1 && rows > 1 && !count_fields_with(header, ',', true) &&
           (!count_fields_with(header, ',', false) || 2 * rows_with_numbers > rows);
}

/* Returns the end of a one-line double-quoted text, or NULL. */
static const char *skip_quoted(const char *text) {
    const char *close = *text == '"' ? strpbrk(text + 1, "\"\r\n") : nullptr;
    return close && *close == '"' ? close + 1 : nullptr;
}

static const char *skip_line(const char *text) {
    text += strcspn(text, "\r\n");
    text += *text == '\r';
    return text + (*text == '\n');
}

/* R's write.table puts single spaces between quoted names, and after each quoted row name. */
static bool is_written_by_r(const Sample *sample) {
    const char *header = sample->bytes;
    for (size_t line = 1; line < sample->first_line && *header; line++) {
        header = skip_line(header);
    }
    const char *end = skip_quoted(header), *first_end = end;
    while (end && *end == ' ') {
        end = skip_quoted(end + 1);
    }
    const char *row_name_end = skip_quoted(skip_line(header));
    return end && strchr("\r\n", *end) &&
           (end != first_end || (row_name_end && *row_name_end == ' ' && row_name_end[1] > ' '));
}

char choose_separator(const Sample *sample, Error *error) {
    /* A tie goes to the earlier: commas are common in text and in numbers, and tabs are not. */
    static const char candidates[] = {SEPARATOR_NONE, '\t', ';', ',', '|'};
    if (is_written_by_r(sample)) {
        return SEPARATOR_SPACES;
    }
    char chosen = SEPARATOR_NONE, rather_than_commas = 0;
    double best = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        Error parse_error = {};
        Arena scratch = {.error = &parse_error};
        RecordList list = {.arena = &scratch};
        parse_sample(sample, candidates[i], &list, &parse_error);
        double score = i == 0 ? is_one_column_of_numbers(&list) : score_regularity(&list);
        /* A wrong separator leaves quotes unclosed, so a truncated sample is penalized. */
        if (parse_error.kind != ERROR_NONE && list.count < MAX_LIST_RECORDS) {
            score = i == 0 ? 0 : score / 3;
        }
        if (!rather_than_commas && candidates[i] != ',' && score >= 0.5 &&
            accounts_for_commas(&list)) {
            rather_than_commas = candidates[i];
        }
        bool has_failed = scratch.failed || parse_error.kind == ERROR_MEMORY;
        arena_free(&scratch);
        if (has_failed) {
            return (char)FAIL_MEMORY(error);
        }
        if (score > best) {
            best = score;
            chosen = candidates[i];
        }
    }
    return (char)(chosen == ',' && rather_than_commas ? rather_than_commas : chosen);
}

const char *get_separator_name(char separator) {
    static const char separators[] = ",;\t |";
    static const char *const names[] = {"commas", "semicolons", "tabs", "spaces", "bars"};
    const char *found = memchr(separators, separator, COUNT_OF(names));
    return found ? names[found - separators] : "the given separator";
}
