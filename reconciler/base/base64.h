/* Base64 with padding, on one line. */
#pragma once

#include "base/buffer.h"

/* The caller frees the text. */
char *base64_encode(const struct buffer *bytes);
/* Returns false, and adds nothing, if the text is malformed. */
bool base64_decode(const char *text, struct buffer *into);
