/* For a host that links kfold statically: pass the entry point to sqlite3_auto_extension. */
#pragma once

#include <sqlite3.h>
#include <stddef.h>

[[gnu::visibility("default")]] int sqlite3_kfold_init(sqlite3 *db, char **message,
                                                      const sqlite3_api_routines *api);

/* As sqlite3_kfold_init, and also adds the functions that only the kfold shell calls. */
int kfold_init_for_shell(sqlite3 *db, char **message, const sqlite3_api_routines *api);

/* Finds the table or view that `text` would mean as a source. *name becomes its name, qualified and
 * quoted, to be freed with sqlite3_free; or NULL if there is none. Returns SQLite's result code. */
int kfold_find_table(sqlite3 *db, const char *text, char **name);

/* Either member may be NULL. Both are called on the thread that runs the query. */
typedef struct {
    /* About every 5 ms of a search, once its source has been read. */
    void (*progress)(size_t folds_done, size_t folds);
    /* After a search: its source, target, folds, grid and options, each NULL if omitted. A
     * comparison has its learners in place of the grid. */
    void (*searched)(const char *function, sqlite3_value *const *arguments);
} KfoldObserver;

/* For the whole process; set it before any query runs. */
extern KfoldObserver kfold_observer;
