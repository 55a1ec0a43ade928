/* The virtual table behind every table-valued function.
 *
 * SQLite reads f(a, b) as a scan of the virtual table f, with its first hidden columns equal to a
 * and b. So the table's columns are the arguments, named arg_* so that a bare `source` or `grid` in
 * a call cannot bind to them; then one that catches a surplus argument, which would otherwise
 * filter a result column; then the results.
 *
 * In a join or a correlated subquery, SQLite starts the cursor again for each outer row. A Run is
 * reused while its arguments are equal, so that the source is read once, and before an UPDATE has
 * changed any of it. */
#include <stdlib.h>

#include "sqlite/function.h"

/* idxNum has a bit for each argument that is present, and then these. */
enum {
    PLAN_EXTRA_ARGUMENT = 1 << MAX_ARGUMENTS,
    PLAN_BY_ROW_ID = PLAN_EXTRA_ARGUMENT << 1,
    PLAN_BY_POSITION = PLAN_EXTRA_ARGUMENT << 2,
    PLAN_MATCHES_ROW_ID = PLAN_EXTRA_ARGUMENT << 3,
    PLAN_IS_CORRELATED = PLAN_EXTRA_ARGUMENT
                         << 4, /* row_id or position is matched with an outer row's */
    PLAN_LOOKUP = PLAN_BY_ROW_ID | PLAN_BY_POSITION
};

/* High, so that the planner runs the function once, in the outer loop, wherever it may. */
constexpr double CALL_COST = 1e12;
constexpr double INVALID_CALL_COST = 1e99;

typedef struct Run {
    const Registration *registration;
    Call call;                               /* its `rows` also own the arguments */
    sqlite3_value *arguments[MAX_ARGUMENTS]; /* as given; the call has JSONB converted */
    int plan;
    void *state; /* from the descriptor's `open`; NULL once the cells are in call.rows */
    struct Run *older;
} Run;

typedef struct {
    sqlite3_vtab_cursor base;
    json_t *profiles;   /* see Call */
    Run *run;           /* the head of a list, in order of use */
    bool follows_chain; /* iterates over one hash bucket */
    size_t row;
    bool is_done;
} Cursor;

typedef struct {
    sqlite3_vtab base;
    const Registration *registration;
    char *columns;       /* the declaration of the result columns */
    Cursor *just_opened; /* until any cursor is started, moved or closed */
} FunctionTable;

static FunctionTable *get_table(const Cursor *cursor) {
    return (FunctionTable *)cursor->base.pVtab;
}

static int disconnect_table(sqlite3_vtab *table) {
    sqlite3_free(((FunctionTable *)table)->columns);
    free(table);
    return SQLITE_OK;
}

static int connect_table(sqlite3 *db, void *context, int, const char *const *,
                         sqlite3_vtab **result, char **) {
    const Registration *registration = context;
    const SqlFunction *function = registration->function;
    FunctionTable *table = malloc(sizeof *table);
    if (!table) {
        return SQLITE_NOMEM;
    }
    sqlite3_str *text = sqlite3_str_new(db);
    sqlite3_str_appendall(text, function->columns);
    if (function->declare) {
        function->declare(text, registration->learner);
    }
    *table = (FunctionTable){.registration = registration, .columns = sqlite3_str_finish(text)};
    text = sqlite3_str_new(db);
    sqlite3_str_appendall(text, "CREATE TABLE x(");
    for (int i = 0; i < registration->argument_count; i++) {
        sqlite3_str_appendf(text, "arg_%s HIDDEN, ", function->arguments[i]);
    }
    sqlite3_str_appendf(text, "arg_surplus HIDDEN, %s)", table->columns);
    char *schema = sqlite3_str_finish(text);
    int status = schema && table->columns ? sqlite3_declare_vtab(db, schema) : SQLITE_NOMEM;
    sqlite3_free(schema);
    if (status != SQLITE_OK) {
        (void)disconnect_table(&table->base);
        return status;
    }
    *result = &table->base;
    (void)sqlite3_vtab_config(db, function->reads_source ? SQLITE_VTAB_DIRECTONLY
                                                         : SQLITE_VTAB_INNOCUOUS);
    return SQLITE_OK;
}

/* The index of a usable `column = value`, or -1. Sets *exists if there is one at all. */
static int find_equality(const sqlite3_index_info *plan, int column, bool *exists) {
    *exists = false;
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
        if (constraint->iColumn == column && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ) {
            *exists = true;
            if (constraint->usable) {
                return i;
            }
        }
    }
    return -1;
}

/* Whether a constraint's value may come from an outer row. SQLite 3.37 cannot tell. */
static bool may_vary(sqlite3_index_info *plan, int index) {
    const struct sqlite3_index_constraint *constraint = &plan->aConstraint[index];
    if (!constraint->usable || constraint->op > SQLITE_INDEX_CONSTRAINT_IS /* LIMIT, OFFSET */ ||
        constraint->op == SQLITE_INDEX_CONSTRAINT_ISNULL ||
        constraint->op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL) {
        return false;
    }
#if SQLITE_VERSION_NUMBER >= 3038000
    sqlite3_value *constant;
    if (sqlite3_libversion_number() >= 3038000) {
        return sqlite3_vtab_rhs_value(plan, index, &constant) != SQLITE_OK;
    }
#endif
    return true;
}

/* Requests the arguments' values, and then that of a stream's `row_id = value` or `position =
 * value`. A missing argument is reported when the call runs: failing here would also fail the
 * candidate plans that SQLite makes for the sides of an OR, which lack the arguments. */
static int plan_call(sqlite3_vtab *base, sqlite3_index_info *plan) {
    const Registration *registration = ((FunctionTable *)base)->registration;
    const SqlFunction *function = registration->function;
    int arguments = registration->argument_count, passed = 0;
    bool exists;
    for (int column = 0; column <= arguments; column++) {
        int constraint = find_equality(plan, column, &exists);
        if (exists && constraint < 0) {
            return SQLITE_CONSTRAINT;
        }
        if (exists) {
            plan->idxNum |= column < arguments ? 1 << column : PLAN_EXTRA_ARGUMENT;
            plan->aConstraintUsage[constraint].argvIndex = ++passed;
            plan->aConstraintUsage[constraint].omit = true;
        }
    }
    for (int key = 0; key < 2 && function->next && !(plan->idxNum & PLAN_LOOKUP); key++) {
        int lookup = find_equality(plan, arguments + 1 + key, &exists);
        if (lookup >= 0 && names_equal(sqlite3_vtab_collation(plan, lookup), "BINARY")) {
            plan->idxNum |= PLAN_BY_ROW_ID << key;
            plan->aConstraintUsage[lookup].argvIndex = ++passed; /* SQLite still checks each row */
        }
    }
    for (int i = 0; i < plan->nConstraint && function->next; i++) {
        int column = plan->aConstraint[i].iColumn - (arguments + 1);
        plan->idxNum |= column == 0 ? PLAN_MATCHES_ROW_ID : 0;
        plan->idxNum |= (column == 0 || column == 1) && may_vary(plan, i) ? PLAN_IS_CORRELATED : 0;
    }
    int required = (1 << function->required) - 1;
    plan->estimatedCost = (plan->idxNum & required) == required ? CALL_COST : INVALID_CALL_COST;
    plan->estimatedRows = 100;
    plan->idxStr = sqlite3_mprintf("%llx", plan->colUsed >> (arguments + 1));
    plan->needToFreeIdxStr = true;
    return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static void free_runs(Run **runs) {
    while (*runs) {
        Run *run = *runs;
        *runs = run->older;
        arena_free(&run->call.arena);
        arena_free(&run->call.rows.arena);
        free(run);
    }
}

/* Frees the runs that cannot be reused, and the least recently used beyond the limits. With a model
 * for each group, the arguments alternate, so several recorded streams are retained. */
static void evict_runs(Run **runs) {
    constexpr int MAX_RUNS = 1000;
    constexpr int MAX_ROW_COUNT = 4000000;
    size_t count = 0, rows = 0;
    while (*runs && (*runs)->call.rows.first_in_bucket &&
           (((*runs)->plan & PLAN_IS_CORRELATED) || (*runs)->call.must_finish_first) &&
           ++count < MAX_RUNS && (rows += (*runs)->call.rows.count) <= MAX_ROW_COUNT) {
        runs = &(*runs)->older;
    }
    free_runs(runs);
}

/* Returns the link to the run that has this plan and these argument values, or the last link. */
static Run **find_run(Run **runs, int plan, sqlite3_uint64 columns_used, sqlite3_value **values) {
    for (; *runs; runs = &(*runs)->older) {
        bool is_same = (*runs)->plan == plan && (*runs)->call.columns_used == columns_used;
        for (size_t i = 0, passed = 0; i < MAX_ARGUMENTS && is_same; i++) {
            sqlite3_value *argument = (*runs)->arguments[i];
            is_same = !argument ||
                      datum_equals(datum_from_value(argument), datum_from_value(values[passed++]));
        }
        if (is_same) {
            break;
        }
    }
    return runs;
}

static bool is_streaming(const Run *run) {
    return run->state && run->registration->function->next;
}

/* Precedes every step that may run SQL. The caller decrements the depth afterwards. */
static bool enter_call(Run *run) {
    constexpr int MAX_DEPTH = 8;
    run->call.job.caller = get_thread_id();
    return ++run->registration->connection->depth <= MAX_DEPTH ||
           FAIL(
               &run->call.error,
               "calls are nested over the limit of %d deep; look for a view that is its own source",
               MAX_DEPTH);
}

/* Runs a stream to its end, and indexes its rows by the column that the plan looks up. */
static void record_stream(Run *run) {
    const SqlFunction *function = run->registration->function;
    Call *call = &run->call;
    while (!call_has_failed(call) && function->next(run->state) == STEP_ROW &&
           job_continues_at(&call->job, call->rows.count)) {
        for (size_t column = 0; column < call->rows.width; column++) {
            ADD_CELLS(call, function->column(run->state, call->rows.count, column));
        }
    }
    run->state = nullptr;
    if (!call_has_failed(call)) {
        result_rows_index(&call->rows, run->plan & PLAN_BY_POSITION ? 1 : 0, &call->job);
    }
}

static void execute_run(Run *run, const char *columns, sqlite3_value **values, bool records) {
    static const char join_hint[] =
        ". If it is in a RIGHT or FULL JOIN, this version of SQLite has lost its arguments: put "
        "the call in a subquery, or on the left of a LEFT JOIN";
    const Registration *registration = run->registration;
    const SqlFunction *function = registration->function;
    Call *call = &run->call;
    call->matches_row_id = run->plan & PLAN_MATCHES_ROW_ID;
    call->columns = tokenize(columns, &call->arena);
    call->rows = (ResultRows){.arena.error = &call->error, .width = 1};
    for (; *columns; columns++) {
        call->rows.width += *columns == ',';
    }
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
        if (run->plan & (1 << i)) {
            call->arguments[i] = run->arguments[i] = copy_value(*values++, &call->rows.arena);
        }
    }
    bool has_arguments = run->plan & (2 * PLAN_EXTRA_ARGUMENT - 1);
    if (enter_call(run) &&
        function_check_arguments(registration, call, run->plan & PLAN_EXTRA_ARGUMENT,
                                 has_arguments ? "" : join_hint)) {
        if (function->add_rows) {
            function->add_rows(call);
        } else {
            run->state = function->open(call);
        }
    }
    if (is_streaming(run) && (records || call->must_finish_first)) {
        record_stream(run);
    }
    registration->connection->depth--;
    if (!run->state && !call_has_failed(call)) {
        arena_free(&call->arena);
    }
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
    Cursor *cursor = calloc(1, sizeof *cursor);
    ((FunctionTable *)base)->just_opened = cursor;
    *result = (sqlite3_vtab_cursor *)cursor;
    return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

/* For each outer row of a correlated subquery, SQLite 3.40 opens a new cursor and at once closes
 * the old one. The new one inherits its runs. */
static int close_cursor(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base, *successor = get_table(cursor)->just_opened;
    get_table(cursor)->just_opened = nullptr;
    if (successor && successor != cursor) {
        successor->run = cursor->run;
        successor->profiles = cursor->profiles;
    } else {
        json_decref(cursor->profiles);
        free_runs(&cursor->run);
    }
    free(cursor);
    return SQLITE_OK;
}

static int report_error(Cursor *cursor) {
    sqlite3_vtab *table = cursor->base.pVtab;
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = call_get_message(&cursor->run->call);
    int status = table->zErrMsg ? call_get_status(&cursor->run->call) : SQLITE_NOMEM;
    free_runs(&cursor->run);
    cursor->is_done = true;
    return status;
}

static int load_current_row(Cursor *cursor) {
    Run *run = cursor->run;
    get_table(cursor)->just_opened = nullptr;
    if (!is_streaming(run)) {
        cursor->is_done = cursor->row >= run->call.rows.count;
        return SQLITE_OK;
    }
    Step step = enter_call(run) ? run->registration->function->next(run->state) : STEP_FAILED;
    run->registration->connection->depth--;
    cursor->is_done = step != STEP_ROW;
    return step == STEP_FAILED ? report_error(cursor) : SQLITE_OK;
}

/* A stream that is started a second time with the same arguments is recorded. */
static int start_cursor(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count,
                        sqlite3_value **values) {
    Cursor *cursor = (Cursor *)base;
    FunctionTable *table = get_table(cursor);
    table->just_opened = nullptr;
    sqlite3_uint64 columns_used = strtoull(plan_text, nullptr, 16);
    Run **link = find_run(&cursor->run, plan, columns_used, values), *run = *link;
    if (run && !is_streaming(run)) {
        *link = run->older;
    } else {
        bool records = run || (plan & PLAN_IS_CORRELATED);
        bool is_repeated = cursor->run || table->registration->connection->depth > 0;
        evict_runs(&cursor->run);
        cursor->profiles = cursor->profiles ? cursor->profiles : json_object();
        run = cursor->profiles ? malloc(sizeof *run) : nullptr;
        if (!run) {
            return SQLITE_NOMEM;
        }
        *run = (Run){.registration = table->registration, .plan = plan};
        function_begin_call(run->registration, &run->call);
        run->call.is_repeated = is_repeated;
        run->call.profiles = cursor->profiles;
        run->call.columns_used = columns_used;
        execute_run(run, table->columns, values, records);
    }
    run->older = cursor->run;
    cursor->run = run;
    if (call_has_failed(&run->call)) {
        return report_error(cursor);
    }
    const ResultRows *rows = &run->call.rows;
    cursor->follows_chain = rows->first_in_bucket && (plan & PLAN_LOOKUP);
    cursor->row =
        cursor->follows_chain ? result_rows_find(rows, datum_from_value(values[count - 1])) : 0;
    return load_current_row(cursor);
}

static int advance_cursor(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    const ResultRows *rows = &cursor->run->call.rows;
    cursor->row = cursor->follows_chain ? rows->next_in_bucket[cursor->row] : cursor->row + 1;
    return load_current_row(cursor);
}

static int cursor_is_done(sqlite3_vtab_cursor *base) {
    return ((Cursor *)base)->is_done;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index) {
    Cursor *cursor = (Cursor *)base;
    Run *run = cursor->run;
    int arguments = run->registration->argument_count;
    if (index <= arguments) {
        if (index < arguments && run->arguments[index]) {
            sqlite3_result_value(context, run->arguments[index]);
        }
        return SQLITE_OK;
    }
    size_t column = (size_t)(index - arguments - 1);
    run->call.job.caller = get_thread_id(); /* writing a large model polls */
    call_return(&run->call,
                run->state ? run->registration->function->column(run->state, cursor->row, column)
                           : run->call.rows.cells[cursor->row * run->call.rows.width + column],
                context);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
    *rowid = (sqlite3_int64)((Cursor *)base)->row + 1;
    return SQLITE_OK;
}

const sqlite3_module TABLE_FUNCTION_MODULE = {
    .xConnect = connect_table,
    .xBestIndex = plan_call,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_cursor,
    .xNext = advance_cursor,
    .xEof = cursor_is_done,
    .xColumn = read_column,
    .xRowid = read_rowid,
};
