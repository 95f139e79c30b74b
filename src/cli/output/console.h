/* The user's side of stderr: messages, the progress bar, and Ctrl-C. Only the log may be used from other threads than
 * the main one. */
#pragma once

#include "base/cancel.h"
#include "base/log.h"
#include "load/report/progress.h"

extern const Log CONSOLE_LOG;

void console_init(bool is_quiet);
void console_error(const Error *error);

/* From now on SIGINT and SIGTERM ask work to stop; a second one ends the process. */
const Cancel *console_catch_interrupts(void);

/* Draws a bar, if stderr is a terminal, until it is hidden. */
void console_show_progress(const Progress *progress);
void console_hide_progress(void);

/* Whether someone is there to answer. */
bool console_is_interactive(void);
bool console_ask(const char *question);
