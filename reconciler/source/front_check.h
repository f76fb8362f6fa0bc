/* For `paddock validate`: what a host would refuse of `access` and `domains`. */
#pragma once

#include "model/desired.h"
#include "source/spec_file.h"

/* Adds a problem for each such stack of the file, and takes its releases out of `desired`. */
void front_check(const struct spec_file *file, const struct host_limits *limits,
		 struct desired *desired);
