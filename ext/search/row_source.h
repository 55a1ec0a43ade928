/* The methods of a DataSource whose `read` loads rows into the table's store. */
#pragma once

#include "search/data_source.h"

extern const DataSourceMethods ROW_SOURCE_METHODS;
