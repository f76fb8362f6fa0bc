#include "git/remote_errors.h"

#include <string.h>

#include "base/text.h"
#include "git/local_remote.h"

enum { REASON_MAX = 400 };

#define HINT_CREDENTIALS "git runs as root and cannot ask: give root a key or a credential helper"

/* The most specific come first, because git prints general remarks after the real cause. */
static const struct cause {
	const char *mark;
	const char *hint;
} causes[] = {
	{ "mismatched algorithms",
	  "Paddock follows only repositories with SHA-1 ids, and this one has SHA-256; move its "
	  "history to one made with 'git init --object-format=sha1'" },
	{ "unknown repository extension",
	  "a newer git made this repository, perhaps in the reftable format; upgrade the git "
	  "that serves it, or clone it with --ref-format=files" },
	{ "from promisor remote",
	  "the repository is a partial clone, and lacks objects; follow a full clone, or its origin" },
	{ "couldn't find remote ref", "push that branch, or set 'branch' in the host's file" },
	{ "Host key verification failed", "add the server's key to root's ~/.ssh/known_hosts" },
	{ "Permission denied (", HINT_CREDENTIALS },
	{ "Authentication failed", HINT_CREDENTIALS },
	{ "terminal prompts disabled", HINT_CREDENTIALS },
	{ "does not appear to be a git repository", "check the repository's path or URL" },
	{ "[rejected]", "the remote's branch has commits that this host did not write" },
	{ "[remote rejected]", NULL },
	{ "ssh: ", NULL },
	{ "setpriv", NULL },
	{ "fatal: unable to access", NULL },
	{ "ERROR: ", NULL },
	{ "error: ", NULL },
	{ "fatal: ", NULL },
};

#define HINT_SIGNATURES \
	"the forge demands signatures, and cannot verify any on Paddock's commits: " \
	"exclude the branches paddock/** from that rule, or let Paddock bypass it"
#define HINT_RULES \
	"exclude this branch from the rule that refuses it, or let Paddock bypass that rule"

/* A forge's rules, which refuse the same push every time. The more specific come first. */
static const struct cause rules[] = {
	{ "must have verified signatures", HINT_SIGNATURES },
	{ "protected from unverified commit", HINT_SIGNATURES },
	{ "without `workflows` permission",
	  "Paddock's token may not change .github/workflows, so a person has to push this" },
	{ "GH013", HINT_RULES },
	{ "GH006", HINT_RULES },
	{ "to push to protected branch", HINT_RULES },
};

/* The line without git's labels, and with single spaces. */
static char *strip_labels(const char *line)
{
	static const char *const labels[] = { "remote:", "fatal:", "error:", "ERROR:", "!" };
	scoped(strings) words = { 0 };
	struct buffer text = { 0 };

	strings_split(&words, line, " \t");
	list_each (word, &words)
		if (text.size > 0 || text_index(*word, labels, ARRAY_SIZE(labels)) < 0)
			buffer_printf(&text, "%s%s", text.size > 0 ? " " : "", *word);
	return buffer_take(&text);
}

static const char *find_line(const struct strings *lines, const char *mark)
{
	list_each (line, lines)
		if (strstr(*line, mark))
			return *line;
	return NULL;
}

static const char *find_remedy_for_rule(const struct strings *lines)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (find_line(lines, rules[i].mark) && find_line(lines, "[remote rejected]"))
			return rules[i].hint;
	return NULL;
}

/* Adds the lines that the server printed, such as a hook's reason. */
static void add_remote_lines(const struct strings *lines, const char *chosen, struct strings *parts)
{
	list_each (line, lines) {
		owned(char) said = strip_labels(*line);

		if (*line != chosen && text_after(*line, "remote:") && *said)
			strings_add(parts, said);
	}
}

/* A server may repeat what it was sent. A user with no password may be a token. */
static void redact(const struct remote *remote, char *text)
{
	const char *secret = remote->password && *remote->password ? remote->password :
								     remote->user;

	if (!secret || !*secret)
		return;
	for (char *at = strstr(text, secret); at; at = strstr(at + 1, secret))
		memset(at, '*', strlen(secret));
}

static int explain_closed_directory(const struct remote *remote, struct error *err)
{
	uid_t owner = 0;
	owned(char) closed = remote->local ? local_closed_directory(remote->url, &owner) : NULL;

	if (!closed)
		return 0;
	error_set(err, FAULT_TRANSIENT, "'%s' belongs to user %u, who may not enter '%s'",
		  remote->shown_url, owner, closed);
	return error_hint(err, "git reads a local repository as its owner: let that user in, "
			       "or move the repository");
}

bool remote_was_refused(const char *stderr_text)
{
	/* These are git's words for 401, 403 and 404. */
	return strstr(stderr_text, "Authentication failed") ||
	       strstr(stderr_text, "returned error: 403") || strstr(stderr_text, "/' not found");
}

bool remote_take_retry(struct remote *remote, const char *stderr_text)
{
	if (remote->retries_left == 0 || !remote_was_refused(stderr_text))
		return false;
	remote->retries_left--;
	return true;
}

int remote_explain(const struct remote *remote, const char *stderr_text, struct error *err)
{
	owned(char) safe = text_copy(stderr_text);
	scoped(strings) lines = { 0 };
	scoped(strings) parts = { 0 };
	const char *chosen = NULL, *hint = NULL;

	if (strstr(stderr_text, "does not appear to be") &&
	    explain_closed_directory(remote, err) < 0)
		return -1;
	redact(remote, safe);
	strings_split(&lines, safe, "\r\n");
	if (lines.count == 0)
		return error_set(err, FAULT_TRANSIENT, "git failed and did not say why");
	for (size_t i = 0; !chosen && i < ARRAY_SIZE(causes); i++) {
		chosen = find_line(&lines, causes[i].mark);
		hint = chosen ? causes[i].hint : NULL;
	}
	if (!chosen)
		chosen = lines.items[lines.count - 1];

	/* A refused ref is named by its commit, which would make each retry read differently. */
	const char *target = strstr(chosen, "rejected]") ? strstr(chosen, " -> ") : NULL;
	owned(char) first = target ? text_format("the remote refused %s", target + strlen(" -> ")) :
				     strip_labels(chosen);

	strings_add(&parts, first);
	add_remote_lines(&lines, chosen, &parts);

	owned(char) joined = strings_join(&parts, ": ");
	owned(char) cut = text_slice(joined, strnlen(joined, REASON_MAX));
	owned(char) reason = text_one_line(cut);

	const char *remedy = find_remedy_for_rule(&lines);

	error_set(err, remedy ? FAULT_DENIED : FAULT_TRANSIENT, "%s", reason);
	hint = remedy ? remedy : hint;
	return hint ? error_hint(err, "%s", hint) : -1;
}
