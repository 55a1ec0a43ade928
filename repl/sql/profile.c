#include "sql/profile.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

bool scan_cells(sqlite3 *db, const char *columns, const NamedTable *relation, CellVisitor *visit,
                void *context, Arena *arena) {
    sqlite3_stmt *statement = sql_prepare(db, arena, "SELECT %s FROM %s", columns, relation->sql);
    if (!statement) {
        return false;
    }
    int status = sqlite3_step(statement), width = sqlite3_column_count(statement);
    for (size_t row = 0; status == SQLITE_ROW; row++, status = sqlite3_step(statement)) {
        for (int i = 0; i < width; i++) {
            IntegerText storage;
            ParsedCell cell;
            if (!parse_sql_value(sqlite3_column_value(statement, i), &storage, &cell)) {
                return FAIL_MEMORY(arena->error);
            }
            visit(context, row, (size_t)i, &cell);
        }
    }
    return status == SQLITE_DONE ? !arena->failed : sql_record_error(db, arena->error);
}

static void count_cell(void *context, size_t row, size_t column, const ParsedCell *cell) {
    TypedTable *table = context;
    table->row_count = row + 1;
    counts_add(&table->counts[column], cell, row, 1);
}

bool read_column_types(sqlite3 *db, TypedTable *table, Arena *arena) {
    size_t count = table->relation.count;
    table->row_count = 0;
    table->types = NEW(arena, ColumnType, count);
    table->counts = NEW(arena, ColumnCounts, count);
    if (arena->failed || !scan_cells(db, "*", &table->relation, count_cell, table, arena)) {
        return false;
    }
    ColumnContext context = {};
    for (size_t i = 0; i < count; i++) {
        context_add_column(&context, &table->counts[i]);
    }
    for (size_t i = 0; i < count; i++) {
        table->types[i] = column_type(&table->counts[i], &context);
    }
    return true;
}

double get_cell_number(const ValueFormat *format, const ParsedCell *cell) {
    ValueFormat any_unit = *format;
    any_unit.time_parts = 0;
    if (cell->kind == CELL_NUMBER && !is_extended_format(format)) {
        any_unit.unit.known = cell->numeral.unit;
    }
    double number;
    return convert_cell_value(&any_unit, cell, &number) == MATCH_FOUND ? number : NAN;
}

const char *format_number_sql(const char *name, const ValueFormat *format, Arena *arena) {
    const Unit *unit = &format->unit;
    return sql_format(arena, "kfold_number(\"%w\", %d, %d, %d, %d, %d, %Q, %Q, %Q)", name,
                      format->kind, format->conventions.decimal, format->conventions.order,
                      format->first_year, format->notations,
                      unit->known ? word_get_name(unit->known).text : "",
                      unit->two_part ? unit_get_name(unit).text : "", unit->suffix);
}

static void compute_number(sqlite3_context *context, [[maybe_unused]] int count,
                           sqlite3_value **arguments) {
    ValueFormat format = {.kind = (ColumnKind)sqlite3_value_int(arguments[1]),
                          .conventions = {(Decimal)sqlite3_value_int(arguments[2]),
                                          (DateOrder)(sqlite3_value_int(arguments[3]) & 3)},
                          .first_year = sqlite3_value_int(arguments[4]) % 10000,
                          .notations = (unsigned)sqlite3_value_int(arguments[5])};
    const char *known = (const char *)sqlite3_value_text(arguments[6]),
               *major = (const char *)sqlite3_value_text(arguments[7]),
               *suffix = (const char *)sqlite3_value_text(arguments[8]);
    if (known && major && suffix) {
        (void)unit_init(&format.unit, known, major, suffix);
    }
    IntegerText storage;
    ParsedCell cell;
    if (parse_sql_value(arguments[0], &storage, &cell)) {
        datum_return(datum_real(get_cell_number(&format, &cell)), context);
    } else {
        sqlite3_result_error_nomem(context);
    }
}

/* Multiples of the golden ratio are evenly distributed, and do not alias with periodic rows. */
const char *format_sample_sql(int requested, double row_count, Arena *arena) {
    return sql_format(arena, "kfold_position(0) * 2654435761 %% 4294967296 * %.0f < %d << 32",
                      row_count, requested);
}

/* Saved searches store these digests, so the algorithm must never change. */
static void add_to_digest(sqlite3_context *context, [[maybe_unused]] int count,
                          sqlite3_value **arguments) {
    XXH64_hash_t *digest = sqlite3_aggregate_context(context, sizeof *digest);
    Datum datum = datum_from_value(arguments[0]);
    bool has_bytes = datum.type == SQLITE_TEXT || datum.type == SQLITE_BLOB;
    if (!digest || (has_bytes && !datum.bytes)) {
        sqlite3_result_error_nomem(context);
        return;
    }
    XXH64_canonical_t bits; /* of a number, in one byte order on every machine */
    XXH64_canonicalFromHash(&bits, datum.type == SQLITE_NULL ? 0 : (XXH64_hash_t)datum.integer);
    *digest = has_bytes ? XXH64(datum.bytes, (size_t)datum.length, *digest + datum.type)
                        : XXH64(&bits, sizeof bits, *digest + datum.type);
}

static void finish_digest(sqlite3_context *context) {
    const XXH64_hash_t *digest = sqlite3_aggregate_context(context, 0);
    char text[2 * sizeof *digest + 1];
    sqlite3_snprintf(sizeof text, text, "%016llx", (sqlite3_uint64)(digest ? *digest : 0));
    datum_return(datum_text(text), context);
}

/* The count is auxiliary data of the constant argument, so it lives for one run of a statement. */
static void compute_position(sqlite3_context *context, [[maybe_unused]] int count,
                             sqlite3_value **) {
    if (!sqlite3_get_auxdata(context, 0)) {
        sqlite3_set_auxdata(context, 0, calloc(1, sizeof(uint32_t)), free);
    }
    uint32_t *call_count = sqlite3_get_auxdata(context, 0);
    if (call_count) {
        sqlite3_result_int64(context, ++*call_count);
    } else {
        sqlite3_result_error_nomem(context);
    }
}

int profile_register(sqlite3 *db) {
    constexpr int FLAGS = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    return sqlite3_create_function(db, "kfold_number", 9, FLAGS, nullptr, compute_number, nullptr,
                                   nullptr) |
           sqlite3_create_function(db, "kfold_position", 1, FLAGS, nullptr, compute_position,
                                   nullptr, nullptr) |
           sqlite3_create_function(db, "kfold_digest", 1, FLAGS, nullptr, nullptr, add_to_digest,
                                   finish_digest);
}
