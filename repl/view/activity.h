/* Process-wide Ctrl-C handling and progress bar for the current operation. */
#pragma once

#include <sqlite3.h>

void activity_init();

/* Installs or, if not `watches`, removes the progress handler that lets Ctrl-C interrupt `db`. */
void activity_watch(sqlite3 *db, bool watches);

void activity_begin();

/* Updates the bar, which appears after half a second. A negative `fraction` means unknown progress.
 * Returns false after Ctrl-C. */
bool activity_advance(double fraction);

/* Disables the bar until the next activity_begin. */
void activity_disable_bar();

/* Erases the bar. Must be called before printing. */
void activity_hide();

/* Returns and clears the pending Ctrl-C flag. */
bool activity_take_interrupt();
