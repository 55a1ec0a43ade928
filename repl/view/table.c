#include "view/table.h"

#include <csv.h>
#include <string.h>

#include "system/system.h"
#include "util/number.h"
#include "view/cells.h"
#include "view/guard.h"
#include "view/numbers.h"

static void write_number(FILE *file, Datum cell) {
    if (cell.type == SQLITE_INTEGER) {
        put_format(file, "%lld", cell.integer);
    } else {
        put(file, format_real_literal(cell.real).text);
    }
}

/* Prefixes ' to text that a spreadsheet would evaluate as a formula. */
static void write_csv_text(const Output *output, const char *text, size_t length, Arena *arena) {
    bool is_guarded = needs_formula_escape(text, length);
    if (output->is_terminal) {
        text = escape_bytes(text, length, arena);
        length = strlen(text);
    }
    /* Semicolons and tabs are quoted too, since a spreadsheet may split on them. */
    bool is_quoted = length == 0 || strcspn(text, ",;\"\t\r\n") < length || *text == ' ' ||
                     text[length - 1] == ' ';
    if (is_guarded) {
        char *guarded = NEW(arena, char, length + 1);
        if (!guarded) {
            return;
        }
        *guarded = '\'';
        memcpy(guarded + 1, text, length++);
        text = guarded;
    }
    if (is_quoted) {
        (void)csv_fwrite(output->file, text, length);
    } else {
        write_bytes(output->file, text, length);
    }
}

static Datum format_blob(Datum cell, Arena *arena) {
    return cell.type == SQLITE_BLOB ? datum_text(format_blob_literal(cell, arena)) : cell;
}

/* Text is escaped only on a terminal. */
static void write_list_text(const Output *output, const char *text, size_t length, Arena *arena) {
    if (output->is_terminal) {
        put(output->file, escape_bytes(text, length, arena));
    } else {
        write_bytes(output->file, text, length);
    }
}

/* For the csv and list modes. */
static void write_separated(const Output *output, const Rows *rows, Page page, Arena *arena) {
    bool is_csv = output->mode == MODE_CSV;
    const char *separator = is_csv ? "," : "|";
    for (size_t row = page.is_first && output->has_headers ? 0 : 1; row <= rows->count; row++) {
        for (size_t i = 0; i < rows->width; i++) {
            Datum cell = row ? format_blob(rows_get_cell(rows, row - 1, i), arena)
                             : datum_text(rows->names[i]);
            put(output->file, i ? separator : "");
            if (cell.type == SQLITE_TEXT) {
                (is_csv ? write_csv_text : write_list_text)(output, cell.bytes, (size_t)cell.length,
                                                            arena);
            } else if (cell.type == SQLITE_INTEGER || cell.type == SQLITE_FLOAT) {
                write_number(output->file, cell);
            }
        }
        put(output->file, "\n");
    }
}

static void write_json_text(const Output *output, const char *text, size_t length, Arena *arena) {
    json_t *string = json_stringn(text, length);
    string = json_adopt(arena, string ? string : json_string(escape_bytes(text, length, arena)));
    bool has_controls = output->is_terminal && escape_bytes(text, length, arena) != text;
    if (string) {
        (void)json_dumpf(string, output->file,
                         JSON_ENCODE_ANY | (has_controls ? JSON_ENSURE_ASCII : 0));
    }
}

static void write_json(const Output *output, const Rows *rows, Page page, Arena *arena) {
    FILE *file = output->file;
    put(file, page.is_first ? "[" : "");
    for (size_t row = 0; row < rows->count; row++) {
        put(file, row == 0 && page.is_first ? "{" : ",\n{");
        for (size_t i = 0; i < rows->width; i++) {
            Datum cell = format_blob(rows_get_cell(rows, row, i), arena);
            put(file, i ? "," : "");
            write_json_text(output, rows->names[i], strlen(rows->names[i]), arena);
            put(file, ":");
            if (cell.type == SQLITE_TEXT) {
                write_json_text(output, cell.bytes, (size_t)cell.length, arena);
            } else if (cell.type == SQLITE_INTEGER || cell.type == SQLITE_FLOAT) {
                write_number(file, cell);
            } else {
                put(file, "null");
            }
        }
        put(file, "}");
    }
    put(file, page.is_last ? "]\n" : "");
}

/* Returns the escaped width; `file` may be NULL. An intraword _ needs no escape. */
static size_t write_markdown_text(FILE *file, const char *text) {
    size_t added = 0;
    for (const char *next = text; *next; next++) {
        bool is_inside_word = next > text && (is_letter(next[-1]) || is_digit(next[-1])) &&
                              (is_letter(next[1]) || is_digit(next[1]));
        bool is_escaped = strchr("\\`*[]|~$", *next) || (*next == '_' && !is_inside_word);
        const char *entity = get_markup_entity(*next);
        added += entity ? strlen(entity) - 1 : is_escaped;
        if (file) {
            put_format(file, "%s%.*s", is_escaped ? "\\" : "", entity ? (int)strlen(entity) : 1,
                       entity ? entity : next);
        }
    }
    return get_text_width(text) + added;
}

static void write_markdown(FILE *file, const Cells *cells, Page page) {
    for (size_t row = !page.is_first; row < cells->count; row++) {
        for (size_t i = 0; i < cells->width; i++) {
            size_t used = write_markdown_text(nullptr, cells_get_text(cells, row, i));
            size_t padding = cells->widths[i] > used ? cells->widths[i] - used : 0;
            put_format(file, "| %*s", cells->is_numeric[i] ? (int)padding : 0, "");
            (void)write_markdown_text(file, cells_get_text(cells, row, i));
            put_format(file, "%*s ", cells->is_numeric[i] ? 0 : (int)padding, "");
        }
        put(file, "|\n");
        for (size_t i = 0; row == 0 && i < cells->width; i++) {
            put(file, "|");
            put_repeated(file, "-", cells->widths[i] + 1);
            put_format(file, "%s%s", cells->is_numeric[i] ? ":" : "-",
                       i + 1 == cells->width ? "|\n" : "");
        }
    }
}

bool write_rows(const Output *output, const Rows *rows, Page page, Arena *arena) {
    Cells cells;
    if (rows->width == 0) {
        return true;
    }
    if (output->mode == MODE_CSV || output->mode == MODE_LIST) {
        write_separated(output, rows, page, arena);
    } else if (output->mode == MODE_JSON) {
        write_json(output, rows, page, arena);
    } else if (output->mode == MODE_BOX && rows->count > 0) {
        return write_box(output, rows, page.colours, arena);
    } else if (output->mode == MODE_MARKDOWN && cells_from_rows(&cells, rows, arena)) {
        write_markdown(output->file, &cells, page);
    }
    return !arena->failed;
}
