#include "results/latest.h"

#include "sql/rows.h"
#include "sqlite/kfold.h"
#include "util/number.h"

static Error error;
static Arena arena = {.error = &error};
static LatestSearch latest;

void latest_clear() {
    arena_free(&arena);
    latest = (LatestSearch){};
}

static const char *format_literal(sqlite3_value *value) {
    switch (value ? sqlite3_value_type(value) : SQLITE_NULL) {
    case SQLITE_INTEGER:
        return sql_format(&arena, "%lld", sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return sql_format(&arena, "%s", format_real_literal(sqlite3_value_double(value)).text);
    default:
        return sql_format(&arena, "%Q", value ? sqlite3_value_text(value) : nullptr);
    }
}

static void on_search(const char *function, sqlite3_value *const *arguments) {
    latest_clear();
    const char *list = "";
    for (size_t i = 0; i < SEARCH_ARGUMENTS; i++) {
        latest.arguments[i] = format_literal(arguments[i]);
        list = arguments[i] ? list_append(&arena, list, "%s", latest.arguments[i]) : list;
    }
    latest.function = sql_format(&arena, "%s", function);
    latest.call = sql_format(&arena, "%s(%s)", function, list);
}

void latest_init() {
    kfold_observer.searched = on_search;
}

const LatestSearch *latest_get_search() {
    return latest.call && !arena.failed ? &latest : nullptr;
}
