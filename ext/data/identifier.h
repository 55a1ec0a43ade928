/* Detects identifier columns. In a table sorted by its target, such a column would leak the target.
 * Only increments_by_one and the IDS_SERIAL test depend on row order. */
#pragma once

#include "data/table.h"

typedef enum { IDS_NONE, IDS_DISTINCT, IDS_REPEATED, IDS_SERIAL } NumericIds;

/* Whether a numeric column is a key or has an identifier's name, and holds whole numbers; and if
 * so, whether at least 95% of them are distinct. Under another name it is IDS_SERIAL if it holds
 * distinct whole numbers of one length that look like account numbers. */
bool find_numeric_ids(const Table *table, const Column *column, NumericIds *ids);

/* Whether a numeric column of over 50 rows holds the whole numbers from 0 or 1 on, with at most 1%
 * of them absent and 1% repeated. Each dropped row allows one more absent number. */
bool find_row_count(const Table *table, const Column *column, bool *counts_rows);

/* Returns why a text column with counted levels is an identifier, or NULL. */
const char *describe_text_identifier(const Table *table, const Column *column);

/* Whether a column's name, less a final "name", ends in a word for a person or for contact details;
 * or in one for a product or a text. */
bool has_personal_name(const char *name);
bool has_description_name(const char *name);

/* Whether a numeric column increases by 1 per source row. */
bool increments_by_one(const Table *table, const Column *column);
