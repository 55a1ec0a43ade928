/* Internal interface between platform_posix.c and the files for Linux and macOS. */
#pragma once

#include <time.h>

double read_clock_seconds(clockid_t clock);

/* Creates an unlinked file in `directory`. Returns -1 if the system or file system lacks
 * support. */
int anonymous_file_open(const char *directory);
