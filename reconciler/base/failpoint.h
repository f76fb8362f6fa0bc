/*
 * Named places at which a test can crash or hold a process.
 *
 * They do nothing unless PADDOCK_FAILPOINTS names a directory. Then each one
 * passed is appended to its file `trace`, and a file with the failpoint's name
 * fires it, once: the file is renamed to NAME.hit, and if it says "pause" the
 * process waits until NAME.hit is removed; otherwise it kills itself.
 */
#pragma once

#include <stdint.h>

/* Names read "area.what-has-just-happened", such as "destroy.units-stopped". */
void failpoint(const char *name);

/* For a limit too long to wait for in a test: the number in the file of that name, or `usual`. */
int64_t failpoint_number(const char *name, int64_t usual);
