#include "base/fileops.h"

#include <string.h>

#include "base/text.h"

enum { MESSAGE_MAX = 1000 };

static char *first_line(const char *text)
{
	owned(char) line = text_slice(text, MIN(strcspn(text, "\n"), (size_t)MESSAGE_MAX));

	return text_one_line(line);
}

int fileops_failure(int status, const char *errors, const char *cause, struct error *err)
{
	const char *rest = strchrnul(errors, '\n');
	owned(char) text = first_line(errors);
	owned(char) hint = first_line(*rest ? rest + 1 : rest);
	int fault = status - FILEOPS_EXIT_FAULT;

	if (cause)
		return error_set(err, FAULT_INPUT, "the file operation was ended: %s", cause);
	if (fault < FAULT_TRANSIENT || fault > FAULT_USAGE)
		return error_set(err, FAULT_INPUT, "the file operation ended with status %d%s%s",
				 status, *text ? ": " : "", text);
	error_set(err, (enum fault)fault, "%s", text);
	return *hint ? error_hint(err, "%s", hint) : -1;
}
