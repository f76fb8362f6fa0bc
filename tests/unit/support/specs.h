/* cmocka, and specs read from text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "spec/fields/field.h"
#include "spec/stack/stack.h"

/* The one stack of a file named shop.yaml. Any problem fails the test. */
struct stack *specs_read(const char *text);
struct stack *specs_read_bytes(const char *bytes, size_t size);

/*
 * Fails unless the file gives no valid stack and exactly one problem, and its
 * "LINE:COLUMN: MESSAGE (HINT)" matches the shell pattern.
 */
void specs_assert_refused(const char *text, const char *pattern);
