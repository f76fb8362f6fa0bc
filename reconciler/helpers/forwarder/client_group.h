/* Finding out which unit a connection from inside the stack comes from. */
#pragma once

#include <stdint.h>

/*
 * The id of the control group whose process has made the other end of an accepted TCP connection.
 * It is 0 if the kernel does not tell, as where it has no control groups of version 2.
 */
uint64_t client_group_of(int accepted);
