/* Redirection of results to a file by .output. */
#pragma once

#include "shell/shell.h"

/* Redirects results to `path`. No redirection may be active. */
bool redirection_begin(Shell *shell, const char *path);

/* Sends results to standard output again. An existing file is replaced only if `has_succeeded`. */
bool redirection_end(Shell *shell, bool has_succeeded);

/* Call after anything that may open a database. If that database is the output file, ends the
 * redirection and fails. */
bool redirection_check(Shell *shell);

/* Call after each interactive line, so that the file can be read during the session. The first
 * successful output replaces an existing file; output of earlier failed lines is discarded. */
bool redirection_update(Shell *shell, bool has_succeeded);
