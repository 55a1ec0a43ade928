#include "support/agreement.h"

#include "support/test.h"

/* The row as JSON, without json_object(), which takes few arguments and drops digits. */
static const char *build_row_json(const char *table) {
    return query("SELECT '''{'' || ' || group_concat(iif(cid %% 40 = 0, '(', '') || quote(iif(cid, "
                 "',', '') || json_quote(name) || ':') || "
                 "printf(' || iif(typeof(\"%%w\") = ''real'', quote(\"%%w\"), "
                 "json_quote(\"%%w\"))', name, name, name) || "
                 "iif(cid %% 40 = 39 OR cid = last, ')', ''), ' || ') || ' || ''}''' "
                 "FROM (SELECT *, max(cid) OVER () last FROM pragma_table_info(%Q))",
                 table);
}

static const char *query_without_kfold(const char *sql) {
    sqlite3 *with_kfold = db;
    sqlite3_int64 size;
    unsigned char *copy = sqlite3_serialize(db, "main", &size, 0);
    sqlite3_reset_auto_extension();
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    sqlite3_deserialize(db, "main", copy, size, size, SQLITE_DESERIALIZE_FREEONCLOSE);
    assert_int_not_equal(sqlite3_exec(db, "SELECT kfold_version()", nullptr, nullptr, nullptr),
                         SQLITE_OK);
    const char *rows = query("%s", sql);
    sqlite3_close(db);
    db = with_kfold;
    return rows;
}

static const char *predict_by_row(const char *table) {
    return query("SELECT model_predict_row((SELECT model FROM fit), %s) FROM %s",
                 build_row_json(table), table);
}

static const char *predict_by_sql(const char *table) {
    return query_without_kfold(
        format("SELECT %s FROM %s", query("SELECT model_sql(model) FROM fit"), table));
}

void assert_classes_agree(const char *table) {
    const char *streamed = query("SELECT p.class FROM fit, model_predict(model, %Q) p", table);
    assert_true(*streamed);
    assert_null(strstr(streamed, "NULL"));
    assert_string_equal(predict_by_row(table), streamed);
    assert_string_equal(predict_by_sql(table), streamed);
}

void assert_predictions_agree(const char *table) {
    char *streamed = (char *)query("SELECT predicted FROM fit, model_predict(model, %Q)", table);
    char *by_row = (char *)predict_by_row(table), *exported = (char *)predict_by_sql(table);
    assert_null(strstr(exported, "NULL"));
    assert_true(*streamed);
    while (*streamed) {
        double expected = strtod(streamed, &streamed);
        assert_close(strtod(by_row, &by_row) / expected, 1, 1e-11);
        assert_close(strtod(exported, &exported) / expected, 1, 1e-11);
    }
    assert_false(*by_row || *exported);
}
