/*
 * Named places in the code at which a test can crash or pause a process.
 *
 * They do nothing unless PADDOCK_FAILPOINTS names a directory. If it does, a process that reaches a
 * failpoint appends its name to the file `trace` there. A file with the failpoint's name triggers
 * it once, and is renamed to NAME.hit. If the file says "pause", the process waits until NAME.hit
 * is removed; otherwise it kills itself.
 */
#pragma once

#include <stdint.h>

/* Names read "area.what-has-just-happened", such as "destroy.units-stopped". */
void failpoint(const char *name);

/*
 * Lets a test shorten a limit that it could not wait for. Returns the number in the file of that
 * name in the same directory, or `usual` if there is none.
 */
int64_t failpoint_number(const char *name, int64_t usual);
