#include "sqlite/pages/stored_table.h"

#include "sqlite/catalog.h"
#include "sqlite/pages/record.h"

/* Returns NULL, with no error, if an authorizer denies or ignores `sql`; SQL is the fallback. */
static sqlite3_stmt *prepare_if_allowed(const Source *source, const char *sql) {
    Call *call = source->call;
    sqlite3_stmt *statement = nullptr;
    int status =
        sql ? sqlite3_prepare_v2(call->db, sql, -1, &statement, nullptr) & 0xff : SQLITE_OK;
    if (status != SQLITE_OK && status != SQLITE_AUTH && status != SQLITE_ERROR) {
        call_record_sql_error(call, source->error_context);
    }
    return statement && call_adopt(call, statement) && sqlite3_column_count(statement) > 0
               ? statement
               : nullptr;
}

static sqlite3_stmt *prepare_pragma(const Source *source, const char *pragma) {
    return prepare_if_allowed(source, call_format(source->call, "PRAGMA \"%w\".%s(%Q)",
                                                  source->schema, pragma, source->stored_name));
}

/* Whether `scan` is of a rowid table, with no filter or expression. A temporary database has no
 * file name, and keeps even committed pages in its cache. */
static bool is_plain_scan(const Scan *scan) {
    const Source *source = scan->source;
    if (!source->stored_name || scan->condition.sql) {
        return false;
    }
    for (size_t i = 0; i < scan->width; i++) {
        if (scan->columns[i]->is_hidden && scan->columns[i] != source->rowid) {
            return false;
        }
    }
    const char *path = sqlite3_db_filename(source->call->db, source->schema);
    return path && *path;
}

/* The query is not reset, so that it holds a read transaction open. */
static bool lock_and_find_root(StoredTable *stored, const Source *source) {
    stored->lock =
        prepare_if_allowed(source, call_format(source->call,
                                               "SELECT rootpage FROM \"%w\".sqlite_schema "
                                               "WHERE type = 'table' AND name = %Q",
                                               source->schema, source->stored_name));
    if (!call_step(source->call, stored->lock, source->error_context) ||
        sqlite3_column_type(stored->lock, 0) != SQLITE_INTEGER) {
        return false;
    }
    stored->root_page = (uint64_t)sqlite3_column_int64(stored->lock, 0);
    return true;
}

/* Returns 0 for other VFSs, which might decrypt or decompress only single-page reads. `unix`
 * supports reads up to SQLite's maximum page size. `win32` accepts any size, and Windows has a
 * higher cost per read. */
static size_t get_max_read_bytes(sqlite3 *db, const char *schema) {
    sqlite3_vfs *vfs = nullptr;
    if (sqlite3_file_control(db, schema, SQLITE_FCNTL_VFS_POINTER, (void *)&vfs) != SQLITE_OK ||
        !vfs) {
        return 0;
    }
    return sqlite3_strglob("unix*", vfs->zName) == 0    ? MAX_PAGE_SIZE
           : sqlite3_strglob("win32*", vfs->zName) == 0 ? 8 * MAX_PAGE_SIZE
                                                        : 0;
}

/* The second statistic divides each cache's memory among the connections that use it. */
static bool has_shared_cache(sqlite3 *db) {
    int total = 0, apportioned = -1, unused;
    (void)sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_USED, &total, &unused, false);
    (void)sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_USED_SHARED, &apportioned, &unused, false);
    return total != apportioned;
}

/* In WAL mode the journal is the log. If that is empty once the read transaction has begun, the
 * transaction sees the file alone, and no checkpoint may write to the file until it ends. */
static bool has_empty_journal(sqlite3 *db, const char *schema) {
    sqlite3_file *journal = nullptr;
    sqlite3_int64 size = 0;
    return sqlite3_file_control(db, schema, SQLITE_FCNTL_JOURNAL_POINTER, (void *)&journal) ==
               SQLITE_OK &&
           journal &&
           (!journal->pMethods || journal->pMethods->xFileSize(journal, &size) == SQLITE_OK) &&
           size == 0;
}

/* Whether the file has all the data visible to SQL. A write transaction has unflushed pages. */
static bool is_file_current(sqlite3 *db, const char *schema) {
    return sqlite3_txn_state(db, schema) == SQLITE_TXN_READ && !has_shared_cache(db) &&
           has_empty_journal(db, schema);
}

/* Section 1.3 of the file format. Reserved bytes per page indicate encryption or checksums, which
 * only SQLite can handle. */
static bool read_header(StoredTable *stored, sqlite3 *db, const char *schema) {
    constexpr int PAGE_SIZE = 16;
    constexpr int RESERVED = 20;
    constexpr int PAGE_COUNT = 28;
    constexpr int ENCODING = 56;
    constexpr int HEADER_BYTES = 100;
    static const char magic[] = "SQLite format 3";
    uint8_t header[HEADER_BYTES];
    sqlite3_file *file = nullptr;
    sqlite3_int64 size;
    if (sqlite3_file_control(db, schema, SQLITE_FCNTL_FILE_POINTER, (void *)&file) != SQLITE_OK ||
        !file || !file->pMethods || file->pMethods->xFileSize(file, &size) != SQLITE_OK ||
        file->pMethods->xRead(file, header, sizeof header, 0) != SQLITE_OK) {
        return false;
    }
    size_t page_size = read_big_endian(header + PAGE_SIZE, 2);
    page_size = page_size == 1 ? MAX_PAGE_SIZE : page_size;
    if (memcmp(header, magic, sizeof magic) != 0 || page_size < MIN_PAGE_SIZE ||
        (page_size & (page_size - 1)) != 0 || header[RESERVED] != 0 ||
        read_big_endian(header + ENCODING, 4) != SQLITE_UTF8) {
        return false;
    }
    stored->file = file;
    stored->page_size = page_size;
    stored->page_count =
        size_min((size_t)size / page_size, read_big_endian(header + PAGE_COUNT, 4));
    return true;
}

/* An authorizer blanks a column by substituting NULL, and NULL has no declared type and comes from
 * no column. Not every build of SQLite can report the latter. */
static bool is_any_blanked(const Scan *scan) {
    const Source *source = scan->source;
    sqlite3_str *sql = sqlite3_str_new(source->call->db);
    sqlite3_str_appendf(sql, "SELECT %s", source->order);
    for (size_t i = 0; i < scan->width; i++) {
        sqlite3_str_appendf(sql, ", %s", source_column_sql(source, scan->columns[i]));
    }
    sqlite3_str_appendf(sql, " FROM %s", source->from);
    sqlite3_stmt *statement = prepare_if_allowed(source, call_finish_text(source->call, sql));
    for (int i = 0; statement && i <= (int)scan->width; i++) {
        if (!sqlite3_column_decltype(statement, i) &&
            !(sqlite3_column_origin_name && sqlite3_column_origin_name(statement, i))) {
            return true;
        }
    }
    return !statement;
}

/* A primary key has an index unless it is an alias of the rowid. */
static bool find_key_index(const Source *source, bool *has_index) {
    constexpr int ORIGIN = 3;
    sqlite3_stmt *indexes = prepare_pragma(source, "index_list");
    *has_index = false;
    while (catalog_has_row(source->call, indexes)) {
        const char *origin = call_column_text(source->call, indexes, ORIGIN);
        *has_index |= origin && strcmp(origin, "pk") == 0;
    }
    return indexes != nullptr;
}

/* A record has a field for each column but the virtual generated ones, which get NO_FIELD. The
 * columns must still be those that the source was opened with. */
constexpr size_t NO_FIELD = FIELD_ROWID - 1;

static bool describe_columns(const Source *source, StoredColumn *columns, size_t *field_count) {
    enum { NAME = 1, TYPE, DEFAULT = 4, KEY, HIDDEN, VIRTUAL = 2 };
    Call *call = source->call;
    bool key_has_index;
    sqlite3_stmt *list =
        find_key_index(source, &key_has_index) ? prepare_pragma(source, "table_xinfo") : nullptr;
    const Column *column = source->table.columns;
    for (; catalog_has_row(call, list); column++, columns++) {
        const char *name = call_column_text(call, list, NAME);
        const char *type = call_column_text(call, list, TYPE);
        if (!name || !type || column->is_hidden || strcmp(name, column->name) != 0) {
            (void)sqlite3_reset(list);
            return false;
        }
        bool is_rowid = sqlite3_column_int(list, KEY) > 0 && !key_has_index;
        size_t field = sqlite3_column_int(list, HIDDEN) == VIRTUAL ? NO_FIELD : (*field_count)++;
        *columns = (StoredColumn){.field = is_rowid ? FIELD_ROWID : field,
                                  .has_real_affinity = get_affinity(type) == AFFINITY_REAL,
                                  .has_default = sqlite3_column_type(list, DEFAULT) != SQLITE_NULL};
    }
    *columns = (StoredColumn){.field = FIELD_ROWID};
    return column == source->rowid;
}

static bool locate_columns(StoredTable *stored, const Scan *scan) {
    const Table *table = &scan->source->table;
    StoredColumn *all = NEW(table->arena, StoredColumn, table->column_count);
    size_t all_fields = 0;
    stored->columns = NEW(table->arena, StoredColumn, scan->width);
    if (table->arena->failed || !describe_columns(scan->source, all, &all_fields)) {
        return false;
    }
    for (size_t i = 0; i < scan->width; i++) {
        size_t field = (stored->columns[i] = all[scan->columns[i] - table->columns]).field;
        if (field == NO_FIELD) {
            return false;
        }
        if (field != FIELD_ROWID) {
            stored->field_count = size_max(stored->field_count, field + 1);
        }
    }
    stored->needs_last_field = stored->field_count == all_fields;
    return true;
}

bool stored_table_open(StoredTable *stored, const Scan *scan) {
    const Source *source = scan->source;
    sqlite3 *db = source->call->db;
    *stored = (StoredTable){.max_value_bytes = (size_t)sqlite3_limit(db, SQLITE_LIMIT_LENGTH, -1)};
    stored->max_read_bytes = is_plain_scan(scan) ? get_max_read_bytes(db, source->schema) : 0;
    return stored->max_read_bytes > 0 && lock_and_find_root(stored, source) &&
           is_file_current(db, source->schema) && read_header(stored, db, source->schema) &&
           locate_columns(stored, scan) && !is_any_blanked(scan) && !call_has_failed(source->call);
}
