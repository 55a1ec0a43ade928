/* Reads a Source that is a moments table. */
#pragma once

#include "search/data_source.h"
#include "sqlite/source.h"

bool source_is_moments(const Source *source);

/* Reads and validates every record, and replaces the source's columns by the engine's. Returns NULL
 * on failure. */
DataSource *read_moments_source(Source *source, Request *request);
