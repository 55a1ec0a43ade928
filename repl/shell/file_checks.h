/* Checks that a command may read or write `path`. A failure is recorded in the shell's error. */
#pragma once

#include "shell/shell.h"

/* Fails if `path` is an open or attached database, or its -journal, -wal or -shm file. */
bool check_not_open_database(Shell *shell, const char *path);

/* Fails if `path` is a database or is open in the shell. */
bool check_text_input(Shell *shell, const char *path);

/* Fails if `path` is open in the shell, is a registered input, or is a database's journal. */
bool check_database_output(Shell *shell, const char *path);

/* Like check_database_output, and also fails if `path` is a database. */
bool check_text_output(Shell *shell, const char *path);

/* Registers `path` as an input, which output checks then reject. */
bool register_input_file(Shell *shell, const char *path);
