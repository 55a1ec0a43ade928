#include "csv/layout.h"

#include "csv/formats.h"
#include "csv/header_rows.h"
#include "csv/separator.h"
#include "util/number.h"

constexpr int MAX_SAMPLE_BYTES = MAX_FIELD_BYTES + 2 * INPUT_CHUNK;
constexpr int MAX_TITLES = 50;

static bool read_sample(Input *input, size_t skipped_lines, Sample *sample) {
    *sample =
        (Sample){.bytes = arena_allocate_bulk(input->arena, MAX_SAMPLE_BYTES + INPUT_CHUNK + 1)};
    size_t lines = 0;
    while (sample->bytes && !sample->is_whole && lines < skipped_lines + SAMPLE_LINES &&
           sample->count < MAX_SAMPLE_BYTES) {
        size_t added;
        if (!input_read(input, sample->bytes + sample->count, &added)) {
            return false;
        }
        for (size_t i = 0; i < added; i++, sample->count++) {
            lines += sample->bytes[sample->count] == '\n' || sample->bytes[sample->count] == '\r';
        }
        sample->bytes[sample->count] = '\0';
        sample->is_whole = added == 0;
    }
    if (sample->bytes && strlen(sample->bytes) < sample->count && !strpbrk(sample->bytes, "\r\n")) {
        return FAIL(
            input->arena->error,
            "line 1 has a NUL byte; if the file is CSV, remove that or name its encoding, as in "
            "--encoding utf-16, and otherwise export it as CSV");
    }
    return sample->bytes != nullptr;
}

/* Excel reads a first line such as sep=; as naming the separator. */
static char read_declared_separator(const Sample *sample) {
    const char *text = sample->bytes + (sample->bytes[0] == '"');
    return (char)(strlen(text) >= 5 && equals_ignoring_case(text, 4, "sep=") &&
                          strchr("\"\r\n", text[5])
                      ? text[4]
                      : 0);
}

/* "10+" and "6 months" are plausible column names. */
static bool could_be_name(const ParsedCell *cell) {
    return cell->kind == CELL_WORD || cell->kind == CELL_QUANTITY || cell->kind == CELL_BAD_DATE ||
           has_trait(cell, TRAIT_BAND);
}

/* Whether it contains only words and years. */
static bool looks_like_names(const Record *record) {
    for (size_t i = 0; i < record->used; i++) {
        ParsedCell cell = parse_field(record, i);
        bool is_year = cell.kind == CELL_NUMBER && cell.numeral.width == 4 &&
                       cell.numeral.whole >= 1800 && cell.numeral.whole <= 2200;
        if (!could_be_name(&cell) && cell.kind != CELL_EMPTY && !is_year) {
            return false;
        }
    }
    return true;
}

/* Whether the records before `header` are titles. If all rows are words, only a much shorter record
 * is distinguishable from a header with blank names. */
static bool are_titles(const RecordList *list, size_t header) {
    const Record *records = list->records;
    size_t names = records[header].filled;
    bool rows_differ = header + 1 < list->count && !looks_like_names(&records[header + 1]);
    for (size_t i = 0; i < header; i++) {
        size_t filled = records[i].filled;
        bool starts_at_edge = records[i].first_filled == 0;
        if (filled >= names ||
            (!(rows_differ && starts_at_edge) && 2 * filled + !rows_differ > names &&
             !(filled == 1 && records[i].count == 1))) {
            return false;
        }
    }
    return true;
}

/* The first full row of words, if titles precede it; or 0. */
static size_t find_row_of_names(const RecordList *list) {
    size_t modal_width = find_modal_field_count(list);
    for (size_t header = 1; header < size_min(list->count, MAX_TITLES); header++) {
        const Record *record = &list->records[header];
        /* A row of words under a header with blank names is not a better header. */
        const Record *above = record - 1;
        if (above->count + 1 >= modal_width && 2 * above->filled > record->used + 1 && header > 1) {
            break;
        }
        if (record->count + 1 >= modal_width &&
            2 * record->filled > record[header + 1 < list->count].used &&
            looks_like_names(record)) {
            return are_titles(list, header) ? header : 0;
        }
    }
    return 0;
}

static bool has_label(const Record *record) {
    for (size_t i = 0; i < record->used; i++) {
        ParsedCell cell = parse_field(record, i);
        if (could_be_name(&cell) || (i == 0 && cell.kind == CELL_EMPTY)) {
            return true;
        }
    }
    return false;
}

/* Whether most records from `first` on have several cells, unlike a list with a few notes. */
static bool starts_table(const RecordList *list, size_t first) {
    size_t end = size_min(list->count, first + SAMPLE_LINES), wide_rows = 0;
    for (size_t i = first; i < end; i++) {
        wide_rows += list->records[i].filled > 1;
    }
    return wide_rows > 1 && 2 * wide_rows > end - first;
}

/* The first full row below a title of one cell, if it could be a header, though it may have numbers
 * or dates among its names; or 0. */
static size_t find_row_below_title(const RecordList *list) {
    const Record *title = list->records;
    size_t end = size_min(list->count, MAX_TITLES);
    for (size_t header = 1; title->filled == 1 && header + 1 < end; header++) {
        const Record *record = &list->records[header];
        size_t names = record->filled;
        if (names > 1 && 2 * names > record[1].used) {
            bool has_blank_corner = record->first_filled > 0 && record[1].first_filled == 0;
            /* Above two columns, one cell may be the name of the second, as pandas writes it. */
            bool fits = names + has_blank_corner > 2
                            ? has_label(record)
                            : title->used < record->used && looks_like_names(record);
            return fits && starts_table(list, header) ? header : 0;
        }
    }
    return 0;
}

/* The first line with a separator, if lines without one precede it and it has only words, however
 * few; or 0. */
static size_t find_first_split_row(const RecordList *list) {
    size_t header = 0, end = size_min(list->count, MAX_TITLES);
    while (header < end && list->records[header].count == 1) {
        header++;
    }
    return header + 1 < end && list->records[header].count == find_modal_field_count(list) &&
                   looks_like_names(&list->records[header])
               ? header
               : 0;
}

static size_t find_header(const RecordList *list) {
    size_t header = find_row_of_names(list);
    header = header ? header : find_row_below_title(list);
    return header ? header : find_first_split_row(list);
}

/* Whether `header` has so few names that the next record could be the real header. A blank first
 * name is usual, above row names. */
static bool could_be_title(const Record *header) {
    size_t names = header->filled, cells = header[1].filled;
    return names + (header->first_filled > 0) < cells &&
           (2 * names <= cells || looks_like_names(header + 1));
}

/* R's write.table gives no name to its first column, of distinct row names. */
static bool is_first_name_missing(const RecordList *list, size_t header) {
    size_t width = list->records[header].count + 1;
    const Record *first = &list->records[header + 1];
    bool fills_last = false;
    for (const Record *row = first; row < list->records + list->count; row++) {
        fills_last |= row->used == width;
        bool is_valid = row->count == width;
        for (const Record *earlier = first; earlier < row && is_valid; earlier++) {
            is_valid = strcmp(get_field(row, 0).text, get_field(earlier, 0).text) != 0;
        }
        if (!is_valid) {
            return false;
        }
    }
    return fills_last;
}

/* Returns whether the records of a one-column file split at spaces into a consistent field count,
 * with numbers among the fields. */
static bool is_space_delimited(const RecordList *lines) {
    size_t names = 0, regular_rows = 0;
    for (size_t i = 0; i < lines->count; i++) {
        size_t words = 0;
        bool has_number = false;
        for (const char *word = get_field(&lines->records[i], 0).text; *word; words++) {
            size_t length = strcspn(word, " ");
            double number;
            has_number |= number_parse(word, length, &number);
            word += length + strspn(word + length, " ");
        }
        names = i == 0 ? words : names;
        regular_rows += i > 0 && has_number && (words == names || words == names + 1) &&
                        parse_field(&lines->records[i], 0).kind != CELL_DATE;
    }
    return names > 1 && 4 * regular_rows > 3 * (lines->count - 1);
}

static void explain_layout(const Layout *layout, const RecordList *list,
                           const CsvSettings *settings, Notes *notes) {
    const Record *header = layout->first, *records = list->records;
    if (header > records) {
        NOTE(notes,
             "the header was taken to be on line %zu, below the title \"%s\"; --skip N puts it on "
             "line N + 1",
             header->line, FORMAT_EXCERPT(get_field(records, 0).text));
    }
    if (layout->separator == SEPARATOR_NONE && is_space_delimited(list)) {
        NOTE(notes, "line %zu: \"%s\" looks like several columns; if so, pass --sep space",
             records[1].line, FORMAT_EXCERPT(get_field(&records[1], 0).text));
    }
    if (layout->shift) {
        NOTE(notes,
             "line %zu: the header is one name short, as R writes it, so the first column "
             "was taken to be unnamed row names",
             header->line);
    } else if (!settings->has_no_header && !looks_like_names(header)) {
        NOTE(notes,
             "line %zu was taken as the header, though it has values in it; if it is a row, "
             "pass --no-header, and if the header is further down, --skip",
             header->line);
    } else if (!settings->has_no_header && !settings->skip_is_given &&
               header + 1 < records + list->count && could_be_title(header)) {
        NOTE(notes,
             "line %zu was taken as the header, though it leaves columns unnamed; if it is a "
             "title, pass --skip %zu",
             header->line, header[1].line - 1);
    }
}

bool layout_find(Layout *layout, Input *input, const CsvSettings *settings, size_t max_columns,
                 Notes *notes) {
    Arena *arena = notes->arena;
    RecordList *list = NEW(arena, RecordList, 1);
    Sample sample;
    if (!list || !read_sample(input, settings->skip, &sample) ||
        !(settings->separator || settings->skip ||
          check_not_json(sample.bytes, input->name, arena->error))) {
        return false;
    }
    layout->is_mostly_utf8 = is_mostly_utf8(sample.bytes, sample.count);
    char declared = read_declared_separator(&sample);
    sample.first_line = 1 + size_max(settings->skip, declared != 0);
    char separator = (char)(settings->separator ? settings->separator : declared);
    layout->separator = (char)(separator ? separator : choose_separator(&sample, arena->error));
    Error parse_error = {};
    list->arena = arena;
    parse_sample(&sample, layout->separator, list, &parse_error);
    arena_release(arena, sample.bytes);
    /* A syntax error after the first record is reported by the first pass that reaches it. */
    if (parse_error.kind == ERROR_MEMORY || (parse_error.kind && list->count == 0)) {
        error_record(arena->error, parse_error.kind, "%s", parse_error.message);
    }
    if (list->count == 0 || arena->error->kind != ERROR_NONE) {
        return FAIL(arena->error, "%s is empty%s", input->name,
                    settings->skip ? " after the lines skipped" : "");
    }
    bool detects_header = !settings->has_no_header && !settings->skip_is_given;
    size_t header = detects_header ? find_header(list) : 0;
    layout->first = &list->records[header];
    if (layout->first->used > max_columns) {
        return FAIL(arena->error,
                    "line %zu has %zu fields, over SQLite's limit of %zu columns; split the file",
                    layout->first->line, layout->first->used, max_columns);
    }
    layout->shift = !settings->has_no_header && is_first_name_missing(list, header);
    layout->width = layout->first->used + layout->shift;
    explain_layout(layout, list, settings, notes);
    size_t extra_count =
        detects_header && !layout->shift ? count_extra_header_rows(list, header) : 0;
    layout->last_header_line = settings->has_no_header ? 0 : layout->first[extra_count].line;
    if (extra_count > 0) {
        const Record *extra = layout->first + 1;
        NOTE(notes,
             "left out %zu more header row%s, from \"%s\" on line %zu; if that is a data row, pass "
             "--skip %zu",
             extra_count, extra_count == 1 ? "" : "s",
             FORMAT_EXCERPT(get_field(extra, extra->first_filled).text), extra->line,
             layout->first->line - 1);
    }
    return !arena->failed;
}
