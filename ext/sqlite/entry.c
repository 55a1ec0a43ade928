/* The extension's entry point, which adds every function to a connection. */
#include <stdlib.h>

#include "sqlite/functions/functions.h"
#include "sqlite/kfold.h"
#include "sqlite/operand.h"
#include "util/blas.h"

SQLITE_EXTENSION_INIT1

KfoldObserver kfold_observer;

constexpr int OLDEST_SQLITE = 3037000; /* for PRAGMA table_list */

static Datum get_version(Call *) {
    return datum_text(KFOLD_VERSION);
}

static const SqlFunction VERSION = {.name = "kfold_version", .compute = get_version};

/* Each list ends with NULL. */
static const SqlFunction *const FUNCTIONS[] = {
    &CV_COLUMNS,  &CV_FOLDS,      &CV_PREDICT,        &CV_SCORES,     &CV_NESTED,
    &CV_LEARNERS, &CV_METRICS,    &CV_COMPARE,        &CV_IMPORTANCE, &CV_THRESHOLDS,
    &MODEL_COEF,  &MODEL_PREDICT, &MODEL_PREDICT_ROW, &MODEL_SQL,     &MOMENTS_SQL,
    &REGRESS,     &GRID_LOG,      &GRID_LINEAR,       &VERSION,       nullptr};
static const SqlFunction *const SHELL_FUNCTIONS[] = {
    &KFOLD_WHERE, &KFOLD_SPLIT_WORDS, &KFOLD_HAS_COEFFICIENTS, &KFOLD_WARNINGS, nullptr};

static int register_functions(Connection *connection, bool is_shell) {
    int status = scan_register_function(connection->db);
    status = status == SQLITE_OK ? operand_register_function(connection->db) : status;
    for (size_t i = 0; i < LEARNER_COUNT && status == SQLITE_OK; i++) {
        status = function_register(connection, &CV_SEARCH, LEARNERS[i]);
    }
    for (size_t i = 0; FUNCTIONS[i] && status == SQLITE_OK; i++) {
        status = function_register(connection, FUNCTIONS[i], nullptr);
    }
    for (size_t i = 0; is_shell && SHELL_FUNCTIONS[i] && status == SQLITE_OK; i++) {
        status = function_register(connection, SHELL_FUNCTIONS[i], nullptr);
    }
    return status == SQLITE_OK ? aggregates_register(connection->db) : status;
}

static int init_connection(sqlite3 *db, char **message, const sqlite3_api_routines *api,
                           bool is_shell) {
    if (sqlite3_api != api) { /* other connections may be reading sqlite3_api */
        SQLITE_EXTENSION_INIT2(api)
    }
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        *message =
            sqlite3_mprintf("kfold needs SQLite 3.37 or later, and this is %s; upgrade SQLite",
                            sqlite3_libversion());
        return SQLITE_ERROR;
    }
    blas_init();
    json_init();
    Connection *connection = malloc(sizeof *connection);
    if (!connection) {
        return SQLITE_NOMEM;
    }
    *connection = (Connection){.db = db, .references = 1};
    int status = register_functions(connection, is_shell);
    connection_release(connection);
    if (status != SQLITE_OK) {
        *message = sqlite3_mprintf("kfold could not add its functions: %s", sqlite3_errmsg(db));
    }
    return status;
}

int sqlite3_kfold_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
    return init_connection(db, message, api, false);
}

int kfold_init_for_shell(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
    return init_connection(db, message, api, true);
}
