/* Platform functions for tests: host_posix.c or host_windows.c. */
#pragma once

#include <stddef.h>

/* Runs a program and returns its exit status, or -1 if it crashed. Its stdout and stderr go to the
 * file `output`. */
int run_with_files(const char *const *arguments, const char *input, const char *output);

/* Returns a new, empty directory's path. */
const char *create_temporary_directory();

/* Terminates the process after `seconds`. Each call replaces the timeout. */
void set_timeout(unsigned seconds);

/* Returns the process's peak resident set size. */
size_t get_peak_megabytes();
