/* POSIX services for Readline and its history file. */
#pragma once

/* Between these two, Ctrl-C and Ctrl-Z take effect only within keyboard_wait, so that none is
 * missed. */
void keyboard_begin();
void keyboard_end();

typedef enum {
    KEYBOARD_INPUT,
    KEYBOARD_JOB_CONTROL, /* Ctrl-Z was pressed, or the process was stopped and has continued */
    KEYBOARD_OTHER,       /* such as Ctrl-C */
} KeyboardEvent;

KeyboardEvent keyboard_wait();

/* Call after KEYBOARD_JOB_CONTROL. For Ctrl-Z, suspends the process until SIGCONT. */
void keyboard_yield();

/* Creates `path`, readable only by its owner, unless it exists. */
bool create_private_file(const char *path);
