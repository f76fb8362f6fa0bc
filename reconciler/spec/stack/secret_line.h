/*
 * The text of `{age: ...}`, which `paddock secret encrypt` prints:
 *
 *	paddock1.ID.RECIPIENT[.RECIPIENT...].CIPHERTEXT
 *
 * All before the ciphertext is the line's label, and can be read without a key. ID is random, and
 * stands for the value: it stays when the value is re-encrypted for another key. The ciphertext is
 * an age file in base64; secrets/encrypted.h says what is in it.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

#define SECRET_LINE_PREFIX "paddock1."
#define SECRET_LINE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=."
#define SECRET_LINE_PATTERN "^paddock1\\.[0-9a-f]{16}(\\.age1[a-z0-9]{58})+\\.[A-Za-z0-9+/]+=*$"

enum { SECRET_LINE_ID_BYTES = 8, SECRET_LINE_RECIPIENTS_MAX = 32 };

struct secret_line {
	char *id;
	struct strings recipients;
	struct buffer ciphertext;
};

/* Checks only the shape. No error quotes the text, which may be the value itself by mistake. */
int secret_line_parse(const char *text, struct secret_line *line, struct error *err);
void secret_line_release(struct secret_line *line);

/* The caller frees what these two return. */
char *secret_line_label(const struct secret_line *line);
char *secret_line_format(const struct secret_line *line);

/* The text has the shape of an X25519 public key of age. Other recipients would run a plugin. */
bool recipient_is_valid(const char *text);
