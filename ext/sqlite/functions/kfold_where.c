/* kfold_where: the rows that match the option `where`, with their position in the unfiltered
 * source. The kfold shell uses it to list a search's rows. */
#include "sqlite/expression.h"
#include "sqlite/functions/functions.h"

typedef struct {
    Request request;
    Source source;
    Scan scan;
    const Column *test;
    bool is_match;
} WhereResult;

static bool store_match(Scan *scan, sqlite3_value **values, size_t, size_t) {
    ((WhereResult *)scan->state)->is_match = sqlite3_value_int(values[0]);
    return true;
}

/* The options may be those of a search. */
static void *open_rows(Call *call) {
    WhereResult *result = NEW(&call->arena, WhereResult, 1);
    Condition condition = {.sql = "1"};
    if (!result || !read_source_request(call, OPTIONS_OF_SEARCH, nullptr, &result->request) ||
        !open_request(&result->source, call, &result->request, &condition)) {
        return nullptr;
    }
    result->test = source_add_column(&result->source, "",
                                     call_format(call, "CASE WHEN (%s) THEN 1 END", condition.sql));
    result->scan = (Scan){.source = &result->source,
                          .columns = &result->test,
                          .width = 1,
                          .consume = store_match,
                          .state = result,
                          .pauses = true};
    return !call->arena.failed && scan_open(&result->scan) ? result : nullptr;
}

static Step next_row(void *state) {
    WhereResult *result = state;
    Step step;
    do {
        step = scan_step(&result->scan);
    } while (step == STEP_ROW && !result->is_match);
    return step;
}

static Datum read_column(void *state, size_t, size_t column) {
    const WhereResult *result = state;
    Origin origin = result->scan.origin;
    if (column == 0) {
        return result->source.rowid ? datum_integer(origin.rowid) : (Datum){};
    }
    return datum_count(origin.position);
}

const SqlFunction KFOLD_WHERE = {
    .name = "kfold_where",
    .arguments = {"source", "options"},
    .required = 1,
    .reads_source = true,
    .columns = "row_id, position INTEGER",
    .open = open_rows,
    .next = next_row,
    .column = read_column,
};
