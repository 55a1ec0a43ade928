#include "csv/pass.h"

#include "csv/separator.h"
#include "view/activity.h"

/* A row's label is among its first cells that are not empty. */
constexpr int LABEL_CELLS = 2;

static Datum copy_text(const char *text, size_t length, Arena *texts) {
    return (Datum){
        .type = SQLITE_TEXT, .bytes = arena_text(texts, text, length), .length = (int)length};
}

/* Adds `cell` to the column's statistics, and returns its stored value. A cell that does not match
 * the column's type is stored as text. */
static Datum add_cell(CsvColumn *column, Field field, const ParsedCell *cell, size_t line,
                      Arena *texts) {
    counts_add(&column->counts, cell, line, 1);
    double value;
    if (convert_cell_value(&column->value_format, cell, &value) != MATCH_FOUND) {
        bool is_null = cell->kind == CELL_EMPTY ||
                       (cell->kind == CELL_MARKER && stores_markers_as_null(column));
        return is_null ? (Datum){} : copy_text(field.text, field.length, texts);
    }
    if (column->value_format.kind == COLUMN_NUMBERS) {
        column->sum += value;
        column->last = (NumberAt){value, line};
        column->first = column->first.line ? column->first : column->last;
        return cell->kind == CELL_NUMBER && numeral_is_integer(&cell->numeral, value)
                   ? (Datum){.type = SQLITE_INTEGER, .integer = cell->numeral.whole}
                   : (Datum){.type = SQLITE_FLOAT, .real = value};
    }
    if (has_trait(cell, TRAIT_FORMATTED)) {
        IsoText iso = format_iso_date(&column->value_format, cell);
        return copy_text(iso.text, strlen(iso.text), texts);
    }
    return copy_text(field.text, field.length, texts);
}

static void check_width(Pass *pass, const Record *record) {
    const CsvTable *table = pass->table;
    if (record->used > table->column_count && record->has_escaped_quote) {
        reject_escaped_quote(record, &pass->error);
    } else if (record->used > table->column_count) {
        (void)FAIL(&pass->error,
                   "line %zu has %zu fields, but %s has %zu; put quotes around text that has %s "
                   "in it, or pass --sep or --skip",
                   record->line, record->used,
                   table->settings->has_no_header ? "the first row" : "the header",
                   table->column_count, get_separator_name(table->layout.separator));
    }
    occurrences_add(&pass->short_rows, "", 0, record->line, record->count < table->layout.width);
}

static void add_row(Pass *pass, const Record *record) {
    RowBuffer *buffer = pass->buffer;
    check_width(pass, record);
    buffer->values = arena_grow(&pass->arena, buffer->values, buffer->value_count + record->used,
                                &buffer->value_capacity, sizeof(Datum));
    if (pass->error.kind != ERROR_NONE) {
        return;
    }
    Datum *row = buffer->values + buffer->value_count;
    TotalLabel label = LABEL_NONE;
    int filled = 0, stored = 0;
    bool has_number = false;
    for (size_t i = 0; i < record->used; i++) {
        CsvColumn *column = &pass->table->columns[i];
        Field field = get_field(record, i);
        ParsedCell cell;
        read_cell(field.text, field.length, &cell);
        if ((cell.kind != CELL_NUMBER || cell.numeral.unit) &&
            !normalize_field(&field, record->line, pass->table->layout.is_mostly_utf8,
                             &buffer->texts)) {
            return;
        }
        if (cell.kind == CELL_WORD && filled < LABEL_CELLS) {
            label = (TotalLabel)size_max(label, classify_total_label(field));
        }
        filled += cell.kind != CELL_EMPTY;
        has_number |= cell.kind == CELL_NUMBER;
        row[1 + stored] = add_cell(column, field, &cell, record->line, &buffer->texts);
        stored += column->storage != TYPE_DROPPED;
    }
    row[0] = (Datum){.integer = (sqlite3_int64)record->line, .length = stored};
    buffer->value_count += 1 + (size_t)stored;
    buffer->row_count += !buffer->texts.failed;
    pass->first_line = pass->row_count++ ? pass->first_line : record->line;
    if (has_number) {
        pass->first_numeric_line =
            pass->numeric_row_count++ ? pass->first_numeric_line : record->line;
        pass->last_numeric_line = record->line;
        pass->last_label = label;
        occurrences_add(&pass->labelled_totals, "", 0, record->line, label == LABEL_TOTAL);
    }
}

static void add_pending_rows(Pass *pass, bool is_end_of_file) {
    size_t count = footer_release(&pass->footer, is_end_of_file);
    for (size_t i = 0; i < count && pass->error.kind == ERROR_NONE; i++) {
        add_row(pass, &pass->footer.pending.records[i]);
    }
    pass->footer.pending.count = 0;
}

static void add_record(void *state, const Record *record) {
    Pass *pass = state;
    if (record->line <= pass->table->layout.last_header_line) {
        return;
    }
    if (!footer_try_buffer(&pass->footer, record)) {
        add_pending_rows(pass, false);
        add_row(pass, record);
    } else if (pass->footer.pending.count > MAX_FOOTER_LINES) {
        add_pending_rows(pass, false);
    }
}

/* An empty chunk ends the file. */
static void *parse_chunk(void *state) {
    Pass *pass = state;
    if (parser_feed(pass->parser, pass->chunk, pass->chunk_size) && pass->chunk_size == 0) {
        add_pending_rows(pass, true);
    }
    return nullptr;
}

void pass_free(Pass *pass) {
    arena_free(&pass->buffers[0].texts);
    arena_free(&pass->buffers[1].texts);
    arena_free(&pass->arena);
}

static void reset_pass(Pass *pass, CsvTable *table) {
    pass_free(pass);
    *pass = (Pass){.table = table,
                   .buffer = pass->buffers,
                   .footer = {.table = table, .pending.arena = &pass->arena}};
    pass->arena.error = pass->buffers[0].texts.error = pass->buffers[1].texts.error = &pass->error;
    pass->chunk = arena_allocate_bulk(&pass->arena, INPUT_CHUNK);
    pass->parser = parser_new((Parser){.arena = &pass->arena,
                                       .separator = table->layout.separator,
                                       .max_fields = table->max_columns,
                                       .first_line = table->layout.first->line,
                                       .on_record = add_record,
                                       .state = pass});
    for (CsvColumn *column = table->columns; column < table->columns_end; column++) {
        column->counts = (ColumnCounts){};
        column->first = column->last = (NumberAt){};
        column->sum = 0;
    }
}

/* One thread parses a chunk while this one inserts the previous chunk. The parser's error is
 * reported last, since it is on a later line than any inserted row. */
bool pass_run(Pass *pass, CsvTable *table, Input *input, bool is_sample) {
    Error *error = table->arena->error;
    reset_pass(pass, table);
    bool ok = input_rewind(input), has_more = true;
    while (ok && has_more && pass->error.kind == ERROR_NONE) {
        if (!activity_advance(input_get_progress(input))) {
            return FAIL_INTERRUPTED(error);
        }
        if (!input_read(input, pass->chunk, &pass->chunk_size)) {
            return false;
        }
        RowBuffer *previous = pass->buffer;
        pass->buffer = &pass->buffers[previous == pass->buffers];
        Background parser = {};
        background_start(&parser, parse_chunk, pass);
        ok = is_sample || insert_rows(table, previous);
        background_wait(&parser);
        has_more = pass->chunk_size > 0 && !(is_sample && pass->row_count >= SAMPLE_LINES);
    }
    ok = ok && (is_sample || insert_rows(table, pass->buffer));
    if (pass->error.kind != ERROR_NONE) {
        error_record(error, pass->error.kind, "%s", pass->error.message);
    }
    return ok && pass->error.kind == ERROR_NONE;
}
