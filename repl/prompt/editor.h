/* Line input at the prompt: Readline on Linux and macOS, the console on Windows. */
#pragma once

#include "shell/shell.h"

/* `arena` must outlast the editor's use. */
void editor_init(Shell *shell, Arena *arena);

/* Returns false for Ctrl-C. Otherwise sets *line, which the caller frees, or NULL at end of
 * input. */
bool editor_read_line(const char *prompt, char **line);

/* Adds the lines of one statement as a single history entry. */
void editor_add_history(const char *lines);

/* Makes Readline complete names from the database of `shell` (completion_posix.c). */
void completion_init(Shell *shell);
