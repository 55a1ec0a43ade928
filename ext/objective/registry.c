/* The registry of families, and its lookup functions. */
#include <string.h>

#include "objective/family.h"

#define FAMILY_ADDRESS(family, loss) &(family),

const Family *const FAMILIES[] = {&REGRESSION, &CLASSIFICATION, EACH_OPTIONAL_LOSS(FAMILY_ADDRESS)};
const size_t FAMILY_COUNT = COUNT_OF(FAMILIES);

const Family *family_find_by_loss(const char *name) {
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (names_equal(FAMILIES[i]->metric_names[LOSS_METRIC], name)) {
            return FAMILIES[i];
        }
    }
    return nullptr;
}

size_t family_find_metric(const Family *family, const char *name) {
    size_t metric = 0;
    while (metric < family->metric_count && strcmp(family->metric_names[metric], name) != 0) {
        metric++;
    }
    return metric;
}

size_t family_find_metric_column(const Family *family, const char *name) {
    size_t metric_column = 0;
    while (metric_column < family->metric_column_count &&
           strcmp(family->metric_columns[metric_column].name, name) != 0) {
        metric_column++;
    }
    return metric_column;
}

static bool is_in_earlier_family(const char *name, size_t family) {
    for (size_t i = 0; i < family; i++) {
        if (family_find_metric(FAMILIES[i], name) < FAMILIES[i]->metric_count) {
            return true;
        }
    }
    return false;
}

const char *get_metric_name_at(size_t index) {
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        for (size_t metric = 0; metric < FAMILIES[i]->metric_count; metric++) {
            const char *name = FAMILIES[i]->metric_names[metric];
            if (!is_in_earlier_family(name, i) && index-- == 0) {
                return name;
            }
        }
    }
    return nullptr;
}
