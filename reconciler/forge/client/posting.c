#include "forge/client/posting.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "forge/client/pages.h"

char *posting_fit_description(const char *text)
{
	owned(char) line = text_one_line(text);
	scoped(buffer) fitted = { 0 };
	const char *at = line;

	text_trim_end(line);
	for (int count = 1; *at; count++) {
		size_t length = text_character_length(at);

		if (count == POSTING_DESCRIPTION_MAX && at[length]) {
			buffer_add_text(&fitted, "…");
			break;
		}
		/* GitHub refuses characters of four bytes here. */
		if (length == 4)
			buffer_add_text(&fitted, "?");
		else
			buffer_add(&fitted, at, length);
		at += length;
	}
	return buffer_take(&fitted);
}

static const char *text_or_empty(const char *text)
{
	return text ? text : "";
}

/* Anyone can copy the marker, and a comment can quote it: it counts only at the top of our own. */
static const json_t *find_comment(const json_t *comments, const char *login, const char *marker)
{
	json_each (comment, comments)
		if (text_equal(json_get_text(json_object_get(comment, "user"), "login"), login) &&
		    text_after(text_or_empty(json_get_text(comment, "body")), marker))
			return comment;
	return NULL;
}

static int write_comment(struct forge *forge, const char *method, const char *path,
			 const char *text, struct error *err)
{
	owned(json) body = json_pack("{so}", "body", json_text(text));
	scoped(call) call = { .method = method, .path = path, .body = body };

	return call_make(forge, &call, err);
}

static int put_comment(struct forge *forge, const struct forge_report *report, struct error *err)
{
	owned(char) marker = text_format("<!-- paddock:%s -->", report->host);
	owned(char) text = text_format("%s\n\n%s", marker, report->comment);
	owned(char) path = text_format("issues/%u/comments", report->number);
	owned(json) comments = NULL;

	/* A forge may drop trailing white space, and the texts would then never be equal. */
	text_trim_end(text);
	if (pages_read(forge, &(struct paging){ .path = path }, &comments, err) < 0 ||
	    (forge->operations->identify && forge->operations->identify(forge, err) < 0))
		return -1;

	const json_t *comment = find_comment(comments, forge->login, marker);

	if (!comment)
		return report->if_present ? 0 : write_comment(forge, "POST", path, text, err);
	if (text_equal(json_get_text(comment, "body"), text))
		return 0;
	text_move(&path, text_format("issues/comments/%" PRId64, json_get_number(comment, "id")));
	return write_comment(forge, "PATCH", path, text, err);
}

static const json_t *find_latest_status(const json_t *statuses, const char *context)
{
	const json_t *latest = NULL;

	json_each (status, statuses)
		if (strcasecmp(text_or_empty(json_get_text(status, "context")), context) == 0 &&
		    (!latest || json_get_number(status, "id") > json_get_number(latest, "id")))
			latest = status;
	return latest;
}

static bool says(const json_t *status, const char *key, const char *text)
{
	return text_equal(text_or_empty(json_get_text(status, key)), text_or_empty(text));
}

static int put_status(struct forge *forge, const struct forge_report *report, struct error *err)
{
	if (!text_is_hex(report->head))
		return error_set(err, FAULT_INPUT, "a status needs the id of a commit");

	owned(char) context = text_format("paddock/%s%s", report->host,
					  report->number ? "" : "/deploy");
	owned(char) description = posting_fit_description(text_or_empty(report->description));
	owned(char) path = text_format("commits/%s/statuses", report->head);
	owned(json) statuses = NULL;

	if (pages_read(forge, &(struct paging){ .path = path }, &statuses, err) < 0)
		return -1;

	const json_t *latest = find_latest_status(statuses, context);

	if (says(latest, forge->operations->dialect->state_key, report->state) &&
	    says(latest, "description", description) && says(latest, "target_url", report->url))
		return 0;
	text_move(&path, text_format("statuses/%s", report->head));

	owned(json) body = json_pack("{ss ss ss ss*}", "state", report->state, "context", context,
				     "description", description, "target_url", report->url);
	scoped(call) call = { .method = "POST", .path = path, .body = body };

	return call_make(forge, &call, err);
}

/* The status is tried even if the comment fails, as it does where a conversation is locked. */
int posting_report(struct forge *forge, const struct forge_report *report, struct error *err)
{
	scoped(error) second = { 0 };
	int status = 0;

	if (report->comment && put_comment(forge, report, err) < 0)
		status = error_wrap(err, "cannot comment");
	if (report->state && put_status(forge, report, status < 0 ? &second : err) < 0 &&
	    status == 0)
		status = error_wrap(err, "cannot set the status");
	return status;
}
