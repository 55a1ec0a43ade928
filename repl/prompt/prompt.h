/* The interactive loop, with line editing, history and completion. */
#pragma once

#include "shell/shell.h"

/* Runs until .quit or end of input. */
void prompt_run(Shell *shell);
