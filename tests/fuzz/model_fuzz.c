/* The input is a stored model, which goes to every function that takes one. */
#include "fuzz/fuzz.h"

static const char *const QUERIES[] = {
    "SELECT * FROM model_coef(?1)", "SELECT model_sql(?1)", "SELECT * FROM model_predict(?1, 't')",
    "SELECT model_predict_row(?1, json_object('age', age, 'weight', weight, 'day', day, "
    "'colony', colony, 'size', size, 'heavy', heavy)) FROM t LIMIT 2",
    "SELECT * FROM cv_predict(?1, 't')"};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < sizeof QUERIES / sizeof *QUERIES; i++) {
        fuzz_query(QUERIES[i], &(Argument){bytes, count}, 1);
    }
    return 0;
}
