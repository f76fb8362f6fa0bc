#include "base/error.h"

#include <string.h>

#include "base/text.h"

void error_fill(struct error *err, enum fault kind, const char *format, ...)
{
	/* Format the new text before freeing the old, since the arguments may point into it. */
	char *text = TEXT_FROM_ARGUMENTS(format);

	error_release(err);
	err->kind = kind;
	err->text = text;
}

void error_fill_code(struct error *err, int code, const char *format, ...)
{
	owned(char) text = TEXT_FROM_ARGUMENTS(format);

	error_fill(err, FAULT_TRANSIENT, "%s: %s", text, strerror(abs(code)));
}

void error_fill_context(struct error *err, const char *format, ...)
{
	owned(char) context = TEXT_FROM_ARGUMENTS(format);

	text_move(&err->text, text_format("%s: %s", context, err->text));
}

void error_fill_hint(struct error *err, const char *format, ...)
{
	text_move(&err->hint, TEXT_FROM_ARGUMENTS(format));
}

static void print_labelled(FILE *to, const char *label, const char *text)
{
	owned(char) line = text ? text_one_line(text) : NULL;

	if (line)
		fprintf(to, "%s %s\n", label, line);
}

void error_print(const struct error *err, FILE *to)
{
	print_labelled(to, "error:", err->text);
	print_labelled(to, "  at", err->place);
	print_labelled(to, "hint:", err->hint);
}

int error_report(const struct error *err)
{
	error_print(err, stderr);
	return err->kind == FAULT_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

void error_release(struct error *err)
{
	free(err->text);
	free(err->place);
	free(err->hint);
	*err = (struct error){ 0 };
}
