/* What is still known of a parent whose spec is invalid. */
#pragma once

#include "source/spec_file.h"

/*
 * What an invalid document allows its children, or NULL. A mistake elsewhere in a file must not
 * keep a withdrawal from taking effect, but a `children` that is absent or wrong may be the
 * mistake.
 */
struct stack *parent_from_invalid(const struct spec_document *document);
