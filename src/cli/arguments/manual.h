/* The man page and the shells' completion, made from the tables of commands, flags and parameters. They go to stdout.
 */
#pragma once

void manual_print_page(void);
void manual_print_bash(void);
void manual_print_zsh(void);
