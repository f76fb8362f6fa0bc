/* The times that a file system keeps of a file. */
#pragma once

#include <stdint.h>

/* When the file was made, in microseconds since 1970. 0 if it is gone, or that is not kept. */
int64_t file_created_us(const char *path);
