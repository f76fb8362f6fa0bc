/*
 * The text of a pass, the cookie that opens one private site: "KIND.ID.SIGNATURE".
 *
 * A pass is stored nowhere, and carries no rights. It only names the session or the share that it
 * rests on, which is looked up at each use. The signature ties it to one site of one incarnation.
 */
#pragma once

#include <stdbool.h>

enum grounds_kind { GROUNDS_SESSION, GROUNDS_SHARE };

/* What a pass rests on. */
struct grounds {
	enum grounds_kind kind;
	char *id;
};

void grounds_release(struct grounds *grounds);

/* What a pass is good for. */
struct pass_scope {
	const char *secret; /* the host's */
	const char *site;
	const char *incarnation; /* "" while the stack has none, and so has nothing to serve */
};

/* The caller frees the pass. */
char *pass_issue(const struct pass_scope *scope, const struct grounds *grounds);
/* Returns false for NULL, and for any text that pass_issue() has not made for this scope. */
bool pass_read(const struct pass_scope *scope, const char *pass, struct grounds *grounds);
