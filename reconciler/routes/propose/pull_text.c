#include "routes/propose/pull_text.h"

#include <string.h>

#include "base/text.h"
#include "forge/markdown.h"

/* In bytes. With what Paddock adds, both stay within the limits of GitHub and Gitea. */
enum { TITLE_MAX = 160, BODY_MAX = 16 << 10, ACTOR_MAX = 72 };

int pull_text_check(const char *title, const char *body, struct error *err)
{
	owned(char) line = text_one_line(title);

	if (!title[strspn(title, " ")] || !text_equal(line, title))
		return error_set(err, FAULT_USAGE, "'title' takes one line of text");
	if (strlen(title) > TITLE_MAX)
		return error_set(err, FAULT_USAGE, "'title' is longer than %d bytes", TITLE_MAX);
	if (body && strlen(body) > BODY_MAX)
		return error_set(err, FAULT_USAGE, "'body' is longer than %d bytes", BODY_MAX);
	return 0;
}

char *pull_text_title(const char *title, const char *actor)
{
	owned(char) who = markdown_shorten(actor, ACTOR_MAX);

	return text_format("%s (proposed by %s)", title + strspn(title, " "), who);
}

char *pull_text_body(const char *body, const char *actor, const char *stack, const char *host)
{
	owned(char) who = markdown_code(actor);
	owned(char) block = body && *body ? markdown_block(body) : NULL;

	return text_format("Proposed by %s, from the stack `%s` on the host `%s`. Paddock has only "
			   "passed these commits on, and nobody has reviewed them.%s%s",
			   who, stack, host, block ? "\n\n" : "", block ? block : "");
}
