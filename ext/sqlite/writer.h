/* Prevents a call from reading its statement's writes. */
#pragma once

#include "sqlite/scan.h"

/* Fails if a running statement can make the call after it has changed data that the scan reads.
 * Sets the call's `must_finish_first` if the scan has to end before that statement continues. */
bool check_scan_is_unchanged(const Scan *scan);
