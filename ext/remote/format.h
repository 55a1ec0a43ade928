/* The cells of a moments table, which docs/moments-format.md describes. query.c generates the SQL
 * that writes them, and records.c reads them. */
#pragma once

/* A table without calendar features has format 1. */
constexpr int MOMENTS_FORMAT = 2;

/* The first column gives the format and identifies the query. Its name marks a moments table. */
enum { FIELD_QUERY, FIELD_FOLD, FIELD_A, FIELD_B, FIELD_ROWS, FIELD_SUMS, FIELD_COUNT };
extern const char *const MOMENTS_FIELDS[FIELD_COUNT];

/* The letter that starts `fold`. All but the first two encode why rows were excluded. */
enum {
    FOLD_USED = 'f', /* followed by the fold's label */
    FOLD_HEADER = 'q',
    FOLD_NO_TARGET = 't',
    FOLD_BAD_TARGET = 'y',
    FOLD_ZERO_WEIGHT = 'z',
    FOLD_BAD_WEIGHT = 'w',
    FOLD_NO_FEATURE = 'm',
};

/* The letter that starts an item, in `a` or `b`. A feature's number follows, from 1. */
enum {
    ITEM_NUMBER = 'd', /* with the number 0, the constant */
    ITEM_LEVEL = 'c',  /* followed by the level */
    ITEM_MISSING = 'g',
    ITEM_UNREADABLE = 'u',
};
constexpr int ITEM_CODE_LENGTH = 5;
constexpr int MAX_DESCRIBED_COLUMNS = 9999;
#define NO_ITEM "all"

/* The fields before the products in a number's sums, and in those of any other item. */
enum { NUMBER_COUNT, NUMBER_MIN, NUMBER_MAX, NUMBER_PRODUCTS };
enum { ITEM_PARTNERS, ITEM_PRODUCTS };

/* Each fold's moments are a dense matrix, and solving is cubic in the term count. */
constexpr int MAX_AGGREGATED_FEATURES = 500;
constexpr int MAX_AGGREGATED_TERMS = 2500;
constexpr int MAX_AGGREGATED_FOLDS = 100;
