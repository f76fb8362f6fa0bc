/* Copying the contents of one regular file into another. */
#pragma once

#include <sys/types.h>

/*
 * Makes `copy`, whatever it held, equal to the first `size` bytes of `original`,
 * holes included: as a reflink if it can, or else by writing what differs. The
 * result is of no use if the original changes meanwhile. -1 with errno set.
 */
int file_copy_contents(int original, int copy, off_t size);
