#include "spec/stack/secret_line.h"

#include <string.h>

#include "base/base64.h"
#include "base/text.h"

#define BECH32_DIGITS "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
#define AGE_HEADER "age-encryption.org/v1\n"

enum {
	RECIPIENT_DIGITS = 58,
	LENGTH_MAX = 100 << 10, /* enough for the largest value and the most recipients */
};

bool recipient_is_valid(const char *text)
{
	const char *digits = text_after(text, "age1");

	return digits && strspn(digits, BECH32_DIGITS) == RECIPIENT_DIGITS &&
	       !digits[RECIPIENT_DIGITS];
}

static bool take_parts(const struct strings *parts, struct secret_line *line)
{
	if (parts->count < 3 || parts->count - 2 > SECRET_LINE_RECIPIENTS_MAX)
		return false;
	line->id = text_copy(parts->items[0]);
	for (size_t i = 1; i < parts->count - 1; i++) {
		if (!recipient_is_valid(parts->items[i]))
			return false;
		strings_add(&line->recipients, parts->items[i]);
	}
	return text_is_hex(line->id) && strlen(line->id) / 2 == SECRET_LINE_ID_BYTES &&
	       base64_decode(parts->items[parts->count - 1], &line->ciphertext) &&
	       text_after(buffer_text(&line->ciphertext), AGE_HEADER);
}

int secret_line_parse(const char *text, struct secret_line *line, struct error *err)
{
	const char *rest = text_after(text, SECRET_LINE_PREFIX);
	scoped(strings) parts = { 0 };

	if (!rest) {
		error_set(err, FAULT_INPUT, "the text is not a line from 'paddock secret encrypt'");
		return error_hint(err, "if it is the value itself and has been pushed, replace it");
	}
	if (strlen(rest) <= LENGTH_MAX)
		strings_split(&parts, rest, ".");
	if (take_parts(&parts, line))
		return 0;
	error_set(err, FAULT_INPUT, "the encrypted text is damaged");
	return error_hint(err, "copy the whole line that 'paddock secret encrypt' prints");
}

void secret_line_release(struct secret_line *line)
{
	text_set(&line->id, NULL);
	strings_release(&line->recipients);
	buffer_release(&line->ciphertext);
}

char *secret_line_label(const struct secret_line *line)
{
	owned(char) recipients = strings_join(&line->recipients, ".");

	return text_format(SECRET_LINE_PREFIX "%s.%s", line->id, recipients);
}

char *secret_line_format(const struct secret_line *line)
{
	owned(char) label = secret_line_label(line);
	owned(char) ciphertext = base64_encode(&line->ciphertext);

	return text_format("%s.%s", label, ciphertext);
}
