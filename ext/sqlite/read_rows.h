/* Loads the rows of an SqlSource into its table, and infers each column's type. */
#pragma once

#include "sqlite/sql_source.h"

/* Implements the DataSource's `read`. */
bool read_rows(DataSource *base);
