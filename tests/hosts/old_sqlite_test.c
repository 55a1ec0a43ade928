/* A host whose SQLite is too old is told so. */
#include <dlfcn.h>

#define SQLITE_CORE /* for the table of routines, without the macros that call through it */
#include <sqlite3ext.h>

#include "support/test.h"

typedef int EntryPoint(sqlite3 *, char **, const sqlite3_api_routines *);

static int old_version_number() {
    return 3036000;
}

static const char *old_version() {
    return "3.36.0";
}

/* Every other routine is NULL, as an old host may lack it: to call one is to crash. */
static void test_error_reports_required_and_actual_versions(void **state) {
    static const sqlite3_api_routines old_host = {.libversion_number = old_version_number,
                                                  .libversion = old_version,
                                                  .mprintf = sqlite3_mprintf};
    void *extension = dlopen(EXTENSION, RTLD_NOW);
    assert_non_null(extension);
    EntryPoint *entry_point = (EntryPoint *)dlsym(extension, "sqlite3_kfold_init");
    char *message = nullptr;
    assert_int_equal(entry_point(db, &message, &old_host), SQLITE_ERROR);
    assert_string_equal(message,
                        "kfold needs SQLite 3.37 or later, and this is 3.36.0; upgrade SQLite");
    sqlite3_free(message);
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_error_reports_required_and_actual_versions)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
