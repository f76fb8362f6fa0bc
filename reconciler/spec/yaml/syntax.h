/* Explaining why libyaml refused a file, with the change that makes it readable. */
#pragma once

#include <yaml.h>

#include "spec/yaml/problem_report.h"

static inline struct position position_of(yaml_mark_t mark)
{
	return (struct position){ (unsigned)mark.line + 1, (unsigned)mark.column + 1 };
}

/* Reports the error at which the parser of this text has stopped. Returns -1. */
int syntax_report(const yaml_parser_t *yaml, const char *text, struct report *report);
