/* Scripts that make a shell complete commands and options, made from the commands' descriptions. */
#pragma once

#include "cli/cli.h"

void completion_print_bash(void);
void completion_print_zsh(void);
