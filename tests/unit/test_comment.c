#include <string.h>

#include "base/text.h"
#include "forge/comment.h"
#include "forge/markdown.h"
#include "plan/between.h"
#include "plan/explain.h"
#include "support/specs.h"

#define SHOP "services: {api: {command: serve}}\n"
#define SERVED "'services': [{'name': 'api', 'type': 'web', 'url': 'http://127.0.0.1:20001'}]"

static struct desired *declare(const char *revision, const char *yaml)
{
	struct desired *desired = desired_new(revision, "git:dev@example.test");
	owned(stack) spec = yaml ? specs_read(yaml) : NULL;

	if (spec)
		map_put(&desired->releases, spec->name,
			release_new(spec, NULL, NULL, revision, "stacks", "stacks/shop.yaml"));
	return desired;
}

static json_t *plan_at(const char *revision, const char *before, const char *after)
{
	owned(char) merge = text_format("f%s", revision);
	owned(desired) from = declare(revision, before);
	owned(desired) to = declare(merge, after);

	return plan_between(from, to, 3600);
}

/* `previews` is JSON, written with single quotes. */
static struct comment compose(const json_t *plan, const struct proposal *proposal,
			      const char *previews)
{
	const struct pull pull = { .number = 7, .head = "abcdef0123", .may_run = true };
	const struct proposal plain = { 0 };
	owned(char) text = text_copy(previews);
	struct comment comment = { 0 };

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';

	owned(json) parsed = json_loads(text, 0, NULL);

	assert_non_null(parsed);
	comment_compose(&(struct comment_facts){ .host = "web-1",
						 .pull = &pull,
						 .proposal = proposal ? proposal : &plain,
						 .plan = plan,
						 .previews = parsed },
			&comment);
	return comment;
}

static void assert_says(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is not in:\n%.2000s", part, text);
}

static void only_new_grants_are_listed(void **state UNUSED)
{
	owned(json) plan = plan_at(
		"1111111",
		SHOP "egress: [a.example.com:443]\ngithub: {issues: write, contents: read}\n"
		     "children: {max: 2, max_ttl: 1h, state: true, on_clone: ./mask.sh}",
		SHOP "egress: [a.example.com:443, b.example.com:443]\nsecrets: {KEY: host}\n"
		     "github: {issues: read, contents: write}\n"
		     "children: {max: 3, max_ttl: 1h, state: true, secrets: [LLM]}");
	scoped(comment) comment = compose(plan, NULL, "[]");
	scoped(buffer) rendered = { 0 };

	assert_says(comment.text, "#### New grants\n\n"
				  "- `shop`: `egress to b.example.com:443`\n"
				  "- `shop`: `secret KEY (host)`\n"
				  "- `shop`: `github contents: write`\n"
				  "- `shop`: `children: up to 3 at once, for up to 1h each`\n"
				  "- `shop`: `children may have the state with no on_clone`\n"
				  "- `shop`: `children may have secret LLM`\n\n");
	plan_render(plan, &rendered);
	assert_says(buffer_text(&rendered), "  ! new grant: egress to b.example.com:443\n");
}

static void the_text_does_not_move_with_main(void **state UNUSED)
{
	const char *outcomes[] = { NULL, SHOP "env: {A: b}" };

	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++) {
		owned(json) earlier = plan_at("1111111", SHOP, outcomes[i]);
		owned(json) later = plan_at("2222222", SHOP, outcomes[i]);
		scoped(comment) first = compose(earlier, NULL, "[]");
		scoped(comment) second = compose(later, NULL, "[]");

		assert_string_equal(first.text, second.text);
		assert_says(first.text, outcomes[i] ?
						"api: restart (env" :
						"stack shop: destroyed (its data is left behind");
	}
}

static void no_change_is_a_success_and_a_conflict_is_not(void **state UNUSED)
{
	owned(json) plan = plan_at("1111111", SHOP, SHOP);
	scoped(comment) same = compose(plan, NULL, "[]");
	scoped(comment) conflict = compose(NULL, NULL, "[]");

	assert_true(same.idle);
	assert_string_equal(same.state, "success");
	assert_false(conflict.idle);
	assert_string_equal(conflict.state, "failure");
	assert_says(conflict.text, "merge conflict");
}

static void the_status_follows_the_previews(void **state UNUSED)
{
	static const struct {
		const char *preview, *state, *says;
	} cases[] = {
		{ "'phase': 'ready', " SERVED, "success", "`api`: <http://127.0.0.1:20001>" },
		{ "'phase': 'ready', 'outdated': true", "pending", "not yet at this commit" },
		{ "'phase': 'failed', 'outdated': true", "pending", "not yet at this commit" },
		{ "'phase': 'waiting', 'reason': 'no room'", "pending", "`no room`" },
		{ "'phase': 'failed', 'checks': {'up': 'exit 1'}", "failure",
		  "verify `up: exit 1`" },
		{ "'phase': 'expired', 'expires': '2030-01-02T03:04:05Z'", NULL,
		  "expired at 2030" },
	};
	owned(json) plan = plan_at("1111111", SHOP, SHOP);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) previews = text_format("[{'name': 'pr-7-shop', %s}]", cases[i].preview);
		scoped(comment) comment = compose(plan, NULL, previews);

		assert_true(text_equal(comment.state, cases[i].state));
		assert_says(comment.text, cases[i].says);
	}
}

static void an_invalid_spec_fails_with_its_place_and_stays_text(void **state UNUSED)
{
	scoped(proposal) proposal = { 0 };
	owned(json) plan = plan_at("1111111", SHOP, SHOP);

	problems_add(&proposal.problems, "stacks/a.yaml", 3, 5, "`@all\n```\n<!-- x -->");

	scoped(comment) comment = compose(plan, &proposal, "[]");

	assert_string_equal(comment.state, "failure");
	assert_non_null(text_after(comment.description, "stacks/a.yaml:3:5: "));
	assert_says(comment.text,
		    "\n- `stacks/a.yaml:3:5: \\x60@all\\n\\x60\\x60\\x60\\n\\x3c!-- x -->`\n");
}

static void text_is_cut_between_characters(void **state UNUSED)
{
	owned(char) cut = markdown_shorten("\u00e9\u00e9\u00e9\u00e9", 6);

	assert_string_equal(cut, "\u00e9...");
}

static void a_long_plan_is_shortened_but_shows_what_is_destroyed(void **state UNUSED)
{
	owned(json) plan = json_pack("{s[]}", "stacks");
	json_t *stacks = json_object_get(plan, "stacks");
	scoped(proposal) proposal = { 0 };

	for (int i = 0; i < 5000; i++) {
		json_array_append_new(stacks, json_pack("{ss ss s[s]}", "name", "new", "action",
							"provision", "grants", "egress to a:1"));
		strings_add(&proposal.cuts, "a cut");
	}
	json_array_append_new(stacks, json_pack("{ss ss}", "name", "old", "action", "destroy"));

	scoped(comment) comment = compose(plan, &proposal, "[]");

	assert_in_range(strlen(comment.text), COMMENT_MAX - 1000, COMMENT_MAX);
	assert_says(comment.text, "- stack old: destroyed\n");
	assert_says(comment.text, "created\n```\n\n*Shortened to fit: ");
}

static void a_preview_that_sleeps_reads_as_one_that_is_ready(void **state UNUSED)
{
	owned(json) plan = plan_at("a1", SHOP, SHOP);
	scoped(comment) awake = compose(plan, NULL,
					"[{'name': 'p', 'phase': 'ready', " SERVED "}]");
	scoped(comment) asleep = compose(plan, NULL,
					 "[{'name': 'p', 'phase': 'sleeping', " SERVED "}]");

	assert_string_equal(asleep.text, awake.text);
	assert_string_equal(asleep.state, "success");
	assert_string_equal(asleep.description, awake.description);
	assert_string_equal(asleep.url, awake.url);
}

static void each_published_port_has_its_url(void **state UNUSED)
{
	owned(json) plan = plan_at("a1", SHOP, SHOP);
	scoped(comment) comment = compose(
		plan, NULL,
		"[{'name': 'p', 'phase': 'ready', 'services': [{'name': 'api', 'type': 'web',"
		"'ports': [{'name': 'admin', 'url': 'http://127.0.0.1:2'}, {'name': 'inner'}]}]}]");

	assert_says(comment.text, "  - `api-admin`: <http://127.0.0.1:2>\n");
	assert_null(strstr(comment.text, "inner"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_published_port_has_its_url),
		cmocka_unit_test(a_preview_that_sleeps_reads_as_one_that_is_ready),
		cmocka_unit_test(only_new_grants_are_listed),
		cmocka_unit_test(the_text_does_not_move_with_main),
		cmocka_unit_test(no_change_is_a_success_and_a_conflict_is_not),
		cmocka_unit_test(the_status_follows_the_previews),
		cmocka_unit_test(an_invalid_spec_fails_with_its_place_and_stays_text),
		cmocka_unit_test(text_is_cut_between_characters),
		cmocka_unit_test(a_long_plan_is_shortened_but_shows_what_is_destroyed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
