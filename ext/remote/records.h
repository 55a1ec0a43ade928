/* The rows of a moments table, parsed and checked against each other.
 *
 * Each kind of record counts the table's rows independently, and the header has the total. So a
 * missing or duplicate record causes a count mismatch. */
#pragma once

#include "remote/description.h"
#include "remote/format.h"

/* A distinct cell of the column `fold`, or of the columns `a` and `b`. */
typedef struct {
    char kind;        /* ITEM_NUMBER and so on; of a fold, FOLD_USED and so on */
    size_t number;    /* of its feature; 0 for a fold */
    Value label;      /* of a level or a fold, as the engine wrote it */
    size_t row_count; /* of a fold; of any other item but a number, in the used folds */
    uint32_t level;   /* the label's code in its column's dictionary; of a calendar part, 1 + its
                         value or 0 */
    uint32_t index;   /* of a used fold, in the FoldAssignment; of an item, in the latest Moments */
} MomentItem;

typedef struct {
    Dictionary codes;
    MomentItem *by_code; /* set by records_finish */
} ItemList;

typedef struct {
    uint32_t fold, a, b; /* codes; b is CODE_MISSING unless the record is of a pair */
    uint32_t sum_count;
    size_t row_count, first_sum;
} MomentRecord;

/* One feature in one fold. Doubles hold any valid count exactly, and cannot wrap. */
typedef struct {
    double aggregated; /* the rows in its products */
    double accounted;  /* the rows that have a value, a level, or a missing or unreadable cell */
    double partners;   /* the other items in its items' rows, less those that pairs account for */
    double min, max;   /* of a number, less its centre */
} FeatureSummary;

typedef struct {
    Arena *arena;
    Job *job;
    const char *id;
    Description description; /* its text is NULL until a header has been added */
    size_t table_rows;       /* as the headers count them */
    ItemList folds, items;
    MomentRecord *records;
    size_t count, capacity;
    double *sums;
    size_t sum_count, sum_capacity;
    FeatureSummary *summaries; /* set by records_finish: fold codes x features */
} Records;

bool records_init(Records *records, Job *job, Arena *arena);

/* One row's cells, in the order of MOMENTS_FIELDS. A repeated line of column names is ignored. */
bool records_add(Records *records, const char *const *cells);

bool records_finish(Records *records);

/* Returns the total row_count of the items with that `kind` and `number`. */
size_t count_item_rows(const ItemList *list, char kind, size_t number);

/* Returns the `min` and `max` of feature `number` in the used fold whose index is `fold`. */
constexpr size_t ALL_FOLDS = SIZE_MAX;
FeatureSummary records_get_range(const Records *records, size_t number, size_t fold);

/* Converts the labels of the items with that `kind` and `number` to levels, as the reader would
 * from the rows: trimmed, parsed where they are numbers, and merged across case. Sets the
 * dictionary and the missing count of `column`, whose value format must be set. */
bool read_levels(Table *table, Column *column, const ItemList *list, char kind, size_t number);

/* Records that there are more than MAX_AGGREGATED_FOLDS. Returns false. */
bool reject_many_folds(Error *error);
