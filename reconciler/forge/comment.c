#include "forge/comment.h"

#include <string.h>

#include "base/text.h"
#include "forge/markdown.h"
#include "model/promotion.h"

#define URL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:/._-?=&%[]"

/* Each section has its own room, so that none crowds out another. The plan gets what is left. */
enum { NOTES_ROOM = 5000, PREVIEWS_ROOM = 12000, GRANTS_ROOM = 16000, FRAME_ROOM = 400 };

static bool has(const json_t *object, const char *key, const char *value)
{
	return text_equal(json_get_text(object, key), value);
}

static void add_item(struct strings *lines, const char *lead, const char *foreign)
{
	owned(char) code = markdown_code(foreign);

	strings_addf(lines, "%s%s", lead, code);
}

static void add_notes(struct buffer *text, const char *title, const struct strings *notes)
{
	scoped(strings) lines = { 0 };

	list_each (note, notes)
		add_item(&lines, "- ", *note);
	markdown_section(text, (struct section){ title, NULL, NOTES_ROOM }, &lines);
}

static char *describe_problem(const struct problem *problem)
{
	return text_format("%s:%u:%u: %s%s%s", problem->file, problem->line, problem->column,
			   problem->message, problem->hint ? "; " : "",
			   problem->hint ? problem->hint : "");
}

static void add_problems(struct buffer *text, const struct problems *problems)
{
	scoped(strings) notes = { 0 };

	list_each (problem, problems) {
		owned(char) note = describe_problem(problem);

		strings_add(&notes, note);
	}
	add_notes(text, "Invalid specs", &notes);
}

/* A preview that sleeps answers all the same, and saying so would cost a write each time. */
static const char *phase_of(const json_t *preview)
{
	return has(preview, "phase", "sleeping") ? "ready" : json_get_text(preview, "phase");
}

static bool is_in_phase(const json_t *preview, const char *phase)
{
	return !json_get_flag(preview, "outdated") && text_equal(phase_of(preview), phase);
}

static bool is_for_browsers(const json_t *service)
{
	return has(service, "type", "web") || has(service, "type", "static");
}

static bool can_be_linked(const char *url)
{
	return url && !url[strspn(url, URL_CHARACTERS)];
}

static void describe_url(const char *name, const char *url, bool as_link, struct strings *lines)
{
	if (!url)
		return;

	owned(char) label = markdown_code(name);
	owned(char) link = as_link && can_be_linked(url) ? text_format("<%s>", url) :
							   markdown_code(url);

	strings_addf(lines, "  - %s: %s", label, link);
}

static void describe_service(const json_t *service, struct strings *lines)
{
	const char *name = json_get_text(service, "name");

	describe_url(name, json_get_text(service, "url"), is_for_browsers(service), lines);
	json_each (port, json_object_get(service, "ports")) {
		owned(char) both = text_format("%s-%s", name, json_get_text(port, "name"));

		describe_url(both, json_get_text(port, "url"), is_for_browsers(service), lines);
	}
}

static void describe_reason(const json_t *preview, struct strings *lines)
{
	const json_t *services = json_object_get(preview, "services");
	const char *reason = json_get_text(preview, "reason");

	/* A crash loop's reason counts the restarts, so showing it would cost a write for each. */
	json_each (service, services)
		if (has(service, "state", "crash-looping")) {
			add_item(lines, "  - crash-looping: ", json_get_text(service, "name"));
			return;
		}
	if (reason)
		add_item(lines, "  - ", reason);
}

/* Takes NULL for the preview. */
static const char *console_page(const struct comment_facts *facts, const json_t *preview)
{
	const char *url = json_get_text(preview, "console_url");

	return facts->links_console && can_be_linked(url) ? url : NULL;
}

static void describe_preview(const json_t *preview, const char *page, struct strings *lines)
{
	owned(char) name = markdown_code(json_get_text(preview, "name"));
	owned(char) link = page ? text_format(" ([details and logs](<%s>))", page) : NULL;
	const char *expires = json_get_text(preview, "expires");
	const json_t *services = json_object_get(preview, "services");
	bool outdated = json_get_flag(preview, "outdated");
	bool runs_earlier = json_get_flag(preview, "runs_earlier");
	scoped(pairs) checks = { 0 };

	strings_addf(lines, "- %s: **%s**%s", name,
		     outdated ? "not yet at this commit" : phase_of(preview), link ? link : "");
	if (is_in_phase(preview, "failed") || is_in_phase(preview, "waiting"))
		describe_reason(preview, lines);
	if (runs_earlier)
		strings_add(lines, "  - an earlier commit is running");
	json_each (service, services)
		describe_service(service, lines);
	if (!outdated && !runs_earlier)
		json_get_pairs(preview, "checks", &checks);
	list_each (check, &checks) {
		owned(char) result = text_format("%s: %s", check->key, check->value);

		add_item(lines, "  - verify ", result);
	}
	if (expires)
		strings_addf(lines, "  - %s at %s",
			     has(preview, "phase", "expired") ? "expired" : "expires", expires);
}

static void add_previews(struct buffer *text, const struct comment_facts *facts)
{
	scoped(strings) lines = { 0 };

	json_each (preview, facts->previews)
		describe_preview(preview, console_page(facts, preview), &lines);
	markdown_section(text, (struct section){ "Previews", NULL, PREVIEWS_ROOM }, &lines);
}

static void add_grants(struct buffer *text, const json_t *stacks)
{
	scoped(strings) lines = { 0 };

	json_each (stack, stacks) {
		const json_t *grants = json_object_get(stack, "grants");
		owned(char) name = markdown_code(json_get_text(stack, "name"));
		owned(char) lead = text_format("- %s: ", name);

		json_each (grant, grants)
			add_item(&lines, lead, json_string_value(grant));
	}
	markdown_section(text, (struct section){ "New grants", NULL, GRANTS_ROOM }, &lines);
}

/* The steps that a merge brings about. The rest of a plan is upkeep, which goes on anyway. */
static const struct step {
	const char *action;
	char sign;
	const char *words;
} steps[] = {
	/* The most harmful come first, so that shortening never cuts them. */
	{ "destroy", '-', "destroyed" },
	{ "hold", '!', "held until `paddock confirm`" },
	{ "provision", '+', "created" },
	{ "update", '!', "updated" },
};

static void add_remark(struct buffer *line, const char *remark)
{
	owned(char) inert = remark ? markdown_inert(remark) : NULL;

	if (inert)
		buffer_printf(line, " (%s)", inert);
}

static void describe_change(const json_t *change, struct strings *lines)
{
	bool removes = has(change, "change", "remove");
	const char *sign = has(change, "change", "create") ? "+" : "!";
	scoped(buffer) line = { 0 };

	buffer_printf(&line, "%s   %s: %s", removes ? "-" : sign, json_get_text(change, "name"),
		      json_get_text(change, "change"));
	if (!removes)
		add_remark(&line, json_get_text(change, "reason"));
	strings_add(lines, buffer_text(&line));
}

static void describe_promotions(const json_t *stack, struct strings *lines)
{
	scoped(strings) described = { 0 };

	promotions_describe(stack, &described);
	list_each (line, &described) {
		owned(char) inert = markdown_inert(*line);

		strings_addf(lines, "    %s", inert);
	}
}

static void describe_step(const struct step *step, const json_t *stack, struct strings *lines)
{
	const json_t *changes = json_object_get(stack, "changes");
	scoped(buffer) line = { 0 };

	buffer_printf(&line, "%c stack %s: %s", step->sign, json_get_text(stack, "name"),
		      step->words);
	if (has(stack, "action", "hold"))
		add_remark(&line, json_get_text(stack, "reason"));
	add_remark(&line, json_get_text(stack, "data"));
	add_remark(&line, json_get_text(stack, "waits"));
	strings_add(lines, buffer_text(&line));
	json_each (change, changes)
		describe_change(change, lines);
	describe_promotions(stack, lines);
}

/* Returns the number of stacks that change. */
static size_t add_plan(struct buffer *text, const json_t *stacks)
{
	struct section section = { "Plan for merging", "diff",
				   COMMENT_MAX - FRAME_ROOM - text->size };
	scoped(strings) lines = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		json_each (stack, stacks) {
			if (!has(stack, "action", steps[i].action))
				continue;
			describe_step(&steps[i], stack, &lines);
			count++;
		}
	markdown_section(text, section, &lines);
	return count;
}

static void set_status(struct comment *comment, const char *state, const char *format, ...)
	PRINTF_LIKE(3);

static void set_status(struct comment *comment, const char *state, const char *format, ...)
{
	owned(char) description = TEXT_FROM_ARGUMENTS(format);

	comment->state = state;
	comment->description = markdown_shorten(description, DESCRIPTION_MAX);
}

static const json_t *first_in_phase(const json_t *previews, const char *phase)
{
	json_each (preview, previews)
		if (is_in_phase(preview, phase))
			return preview;
	return NULL;
}

static const json_t *first_under_way(const json_t *previews)
{
	json_each (preview, previews)
		if (!is_in_phase(preview, "ready") && !is_in_phase(preview, "expired"))
			return preview;
	return NULL;
}

static void set_preview_status(const json_t *previews, struct comment *comment)
{
	const json_t *failed = first_in_phase(previews, "failed");
	const json_t *under_way = first_under_way(previews);
	size_t count = json_array_size(previews);

	if (failed)
		set_status(comment, "failure", "Preview %s failed", json_get_text(failed, "name"));
	else if (under_way)
		set_status(comment, "pending", "Preview %s is not ready yet",
			   json_get_text(under_way, "name"));
	/* Expiry says nothing about the commit, so the verdict from before it stands. */
	else if (!first_in_phase(previews, "expired"))
		set_status(comment, "success", "%zu preview%s ready", count, plural(count));
}

static void choose_status(const struct comment_facts *facts, size_t changed,
			  struct comment *comment)
{
	const struct problems *problems = &facts->proposal->problems;
	owned(char) problem = problems->count ? describe_problem(problems->items) : NULL;

	if (facts->failure)
		set_status(comment, "error", "The pull request could not be read");
	else if (problem)
		set_status(comment, "failure", "%s", problem);
	else if (!facts->plan)
		set_status(comment, "failure", "It conflicts with the branch that it is for");
	else if (json_array_size(facts->previews) > 0)
		set_preview_status(facts->previews, comment);
	else if (changed > 0)
		set_status(comment, "success", "Merging changes %zu stack%s; no preview", changed,
			   plural(changed));
	else
		set_status(comment, "success", "No stack changes");
}

static const char *first_url(const json_t *previews, const char *type)
{
	json_each (preview, previews) {
		const json_t *services = json_object_get(preview, "services");

		json_each (service, services)
			if (is_in_phase(preview, "ready") &&
			    !json_get_flag(preview, "runs_earlier") && has(service, "type", type) &&
			    json_get_text(service, "url"))
				return json_get_text(service, "url");
	}
	return NULL;
}

static const char *status_url(const struct comment_facts *facts)
{
	const char *url = console_page(facts, first_in_phase(facts->previews, "failed"));

	if (!url)
		url = first_url(facts->previews, "web");
	return url ? url : first_url(facts->previews, "static");
}

static void add_heading(struct buffer *text, const char *host)
{
	owned(char) name = markdown_code(host);

	buffer_printf(text, "### Paddock on %s\n", name);
}

static void add_obstacles(struct buffer *text, const struct comment_facts *facts)
{
	owned(char) failure = facts->failure ? markdown_code(facts->failure) : NULL;

	if (failure)
		buffer_printf(text, "\nThis pull request could not be read: %s\n", failure);
	else if (!facts->plan)
		buffer_add_text(text, "\nThis pull request has a merge conflict, so there is no "
				      "plan for merging it.\n");
	add_problems(text, &facts->proposal->problems);
}

void comment_compose(const struct comment_facts *facts, struct comment *comment)
{
	const json_t *stacks = json_object_get(facts->plan, "stacks");
	scoped(buffer) text = { 0 };

	add_heading(&text, facts->host);

	size_t heading = text.size;

	add_obstacles(&text, facts);
	add_previews(&text, facts);
	add_notes(&text, "Cut from the preview", &facts->proposal->cuts);
	add_notes(&text, "No preview", &facts->proposal->notes);
	add_grants(&text, stacks);
	choose_status(facts, add_plan(&text, stacks), comment);

	comment->idle = text.size == heading;
	if (comment->idle)
		buffer_add_text(&text, "\nThis pull request changes no stack.\n");
	else if (!facts->pull->may_run)
		buffer_printf(
			&text,
			"\nIt comes from %s, so it runs only if the host allows "
			"forks and a maintainer approves this very commit.\n",
			facts->pull->fork ?
				"a fork" :
				"a bot that the host's `forge.bots` does not list. That counts as a fork");
	if (!comment->idle)
		buffer_printf(&text, "\nAs of commit `%.7s`.\n", facts->pull->head);
	comment->text = buffer_take(&text);
	comment->url = text_copy(status_url(facts));
}

void comment_compose_closed(const char *host, struct comment *comment)
{
	scoped(buffer) text = { 0 };

	add_heading(&text, host);
	buffer_add_text(
		&text,
		"\nThis pull request is closed, or no longer for the branch that this host follows. "
		"Any preview is gone, with its data.\n");
	*comment = (struct comment){ .text = buffer_take(&text), .idle = true };
}

void comment_compose_merged(const char *host, const char *commit,
			    const struct deploy_status *deploy, bool previews_are_gone,
			    struct comment *comment)
{
	static const char *const outcomes[] = {
		[DEPLOY_PENDING] = "is **pending**",
		[DEPLOY_SUCCESS] = "has **succeeded**",
		[DEPLOY_FAILURE] = "has **failed**",
		[DEPLOY_ERROR] = "was **overtaken**",
	};
	owned(char) detail = deploy ? markdown_code(deploy->description) : NULL;
	scoped(buffer) text = { 0 };

	add_heading(&text, host);
	buffer_printf(&text, "\nThis pull request is merged and closed.%s\n",
		      previews_are_gone ? " Any preview is gone, with its data." : "");
	buffer_printf(&text, "\nThe deploy of its merge, `%.7s`, %s: %s\n", commit,
		      outcomes[deploy ? deploy->state : DEPLOY_PENDING],
		      detail ? detail : "this host has yet to fetch it.");
	*comment = (struct comment){ .text = buffer_take(&text), .idle = true };
}

void comment_release(struct comment *comment)
{
	free(comment->text);
	free(comment->description);
	free(comment->url);
	*comment = (struct comment){ 0 };
}
