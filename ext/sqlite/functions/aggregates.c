/* mse, auc and the other metrics, as SQL aggregates of (observed, predicted). */
#include "search/aggregate_metrics.h"
#include "sqlite/functions/functions.h"

/* Records an error and returns false unless `argument` is a number or is missing. */
static bool read_operand(sqlite3_value *argument, const char *name, Value *value, Error *error) {
    IntegerText storage;
    ParsedCell parsed_cell;
    if (!parse_sql_value(argument, &storage, &parsed_cell)) {
        return FAIL_MEMORY(error);
    }
    *value = cell_get_label(&parsed_cell);
    return value_is_number(value) || cell_is_absent(&parsed_cell) ||
           FAIL(error,
                "%s must be a finite number, not %s; correct that value or, if it is a class, "
                "compare with it, as in class = 'yes'",
                name, format_value_excerpt(value).text);
}

static void add_pair(sqlite3_context *context, int, sqlite3_value **arguments) {
    const PairMetric *metric = sqlite3_user_data(context);
    Pairs *pairs = sqlite3_aggregate_context(context, sizeof *pairs);
    if (!pairs) {
        sqlite3_result_error_nomem(context);
        return;
    }
    Error error; /* a Call per row would double the cost */
    error.kind = ERROR_NONE;
    pairs->arena.error = &error;
    Value observed, predicted;
    if (read_operand(arguments[0], "observed", &observed, &error) &&
        read_operand(arguments[1], "predicted", &predicted, &error) && value_is_number(&observed) &&
        value_is_number(&predicted)) {
        (void)pairs_add(pairs, metric, observed.number, predicted.number);
    }
    pairs->arena.error = nullptr;
    if (error.kind != ERROR_NONE) {
        call_return(&(Call){.name = metric->name, .error = error}, (Datum){}, context);
    }
}

static void finish_aggregate(sqlite3_context *context) {
    const PairMetric *metric = sqlite3_user_data(context);
    Pairs *pairs = sqlite3_aggregate_context(context, 0);
    if (pairs) {
        Call call;
        call_begin(&call, sqlite3_context_db_handle(context), metric->name);
        pairs->arena.error = &call.error;
        double value = metric->finish(pairs, &call.job);
        call_return(&call, datum_real(value), context);
        arena_free(&call.arena);
        arena_free(&pairs->arena);
    }
}

int aggregates_register(sqlite3 *db) {
    int status = SQLITE_OK;
    for (size_t i = 0; i < PAIR_METRIC_COUNT && status == SQLITE_OK; i++) {
        status = sqlite3_create_function(
            db, PAIR_METRICS[i].name, 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
            (void *)&PAIR_METRICS[i], nullptr, add_pair, finish_aggregate);
    }
    return status;
}
