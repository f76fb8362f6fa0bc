#include <ctype.h>
#include <string.h>

#include "git/bundle.h"
#include "support/playground.h"
#include "workflow/next.h"

#define PERSONAS \
	"stack: {parent: staging}\nsignoff: [qa, ops]\n" \
	"personas: [{name: dev, command: x}, {name: qa, command: x}, {name: ops, command: x}]\n"
#define AUTOMATIC PERSONAS "merge_strategy: auto-merge\nmax_turns: 7\n"

/*
 * One letter a turn, for dev, qa and ops in order: approve, reject, continue, or x for refused.
 * A capital comes with a commit, and G with one of a guarded path. The heads count up from 0.
 */
static struct run *play(const char *workflow, const char *turns)
{
	static const char letters[] = { [TURN_CONTINUE] = 'c',
					[TURN_APPROVE] = 'a',
					[TURN_REJECT] = 'r',
					[TURN_REFUSED] = 'x',
					0 };
	struct run *run = xalloc(sizeof(*run));
	scoped(problems) problems = { 0 };
	unsigned head = 0;

	run->workflow = workflow_parse(workflow, strlen(workflow),
				       &(struct report){ "w.yaml", &problems });
	assert_non_null(run->workflow);
	run->basis = text_copy("0");
	for (size_t i = 0; turns[i]; i++) {
		const char *letter = strchr(letters, turns[i] == 'G' ? 'c' : tolower(turns[i]));
		struct turn *turn = list_add(&run->turns);

		turn->persona = text_copy(run->workflow->personas.items[i % 3].name);
		turn->verdict = (enum turn_verdict)(letter - letters);
		turn->commits = isupper(turns[i]) ? 1 : 0;
		turn->head = text_format("%u", head += turn->commits);
		turn->refusal = text_copy(turns[i] == 'x' ? "it broke a rule" : NULL);
		turn->touched = text_copy(turns[i] == 'G' ? "stacks" : NULL);
	}
	return run;
}

static char *describe(const struct run_decision *next)
{
	switch (next->kind) {
	case RUN_NEXT_WAIT:
		return text_copy("wait");
	case RUN_NEXT_TURN:
		return text_format("turn: %s", next->persona->name);
	case RUN_NEXT_MERGE:
		return text_copy("merge");
	case RUN_NEXT_REVIEW:
		return text_format("offer: %s", next->reason);
	default:
		return text_format("%s: %s", run_phase_name(next->phase), next->reason);
	}
}

static void each_history_has_its_next_move(void **state UNUSED)
{
	static const struct {
		const char *workflow, *turns;
		enum run_stack_state stack;
		const char *next;
	} cases[] = {
		{ AUTOMATIC, "", RUN_STACK_VERIFIED, "turn: dev" },
		{ AUTOMATIC, "", RUN_STACK_FAILING, "turn: dev" },
		{ AUTOMATIC, "Ca", RUN_STACK_VERIFIED, "turn: ops" },
		{ AUTOMATIC, "Caa", RUN_STACK_VERIFIED, "merge" },
		{ AUTOMATIC, "Caa", RUN_STACK_BUSY, "wait" },
		{ AUTOMATIC, "Caa", RUN_STACK_FAILING, "turn: dev" },
		{ AUTOMATIC, "Caa", RUN_STACK_GONE,
		  "stopped: its stack has expired, or was taken down" },
		{ AUTOMATIC, "caa", RUN_STACK_VERIFIED,
		  "unchanged: it was signed off without a commit" },
		{ PERSONAS, "Caa", RUN_STACK_VERIFIED, "offer: its merge_strategy is manual" },
		{ AUTOMATIC, "GrcCaa", RUN_STACK_VERIFIED, "offer: dev changed stacks" },
		/* A commit voids what was said before it, whoever makes it. */
		{ AUTOMATIC, "CaA", RUN_STACK_VERIFIED, "turn: dev" },
		{ AUTOMATIC, "CaAca", RUN_STACK_VERIFIED, "merge" },
		{ AUTOMATIC, "RAa", RUN_STACK_VERIFIED, "merge" },
		/* Only the last word counts, and anyone may reject. */
		{ AUTOMATIC, "Raa", RUN_STACK_VERIFIED, "turn: dev" },
		{ AUTOMATIC, "Raac", RUN_STACK_VERIFIED, "merge" },
		{ AUTOMATIC, "Cacxxa", RUN_STACK_VERIFIED, "turn: dev" },
		/* A persona that fails has not changed its mind. */
		{ AUTOMATIC, "Raax", RUN_STACK_VERIFIED, "turn: qa" },
		{ AUTOMATIC, "Raaraac", RUN_STACK_VERIFIED, "merge" },
		{ AUTOMATIC, "Raaraar", RUN_STACK_VERIFIED,
		  "stopped: after 7 turns, dev has rejected 1" },
		{ AUTOMATIC, "CaacaaC", RUN_STACK_VERIFIED,
		  "stopped: after 7 turns, ops has not approved 2" },
		{ AUTOMATIC, "Caacaac", RUN_STACK_FAILING,
		  "stopped: after 7 turns, the stack fails on 1" },
		{ AUTOMATIC, "xxcxx", RUN_STACK_VERIFIED, "turn: ops" },
		{ AUTOMATIC, "Cxxx", RUN_STACK_VERIFIED,
		  "stopped: every turn of a round was refused" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(run) run = play(cases[i].workflow, cases[i].turns);
		scoped(run_decision) next = run_next(run, cases[i].stack);
		owned(char) described = describe(&next);

		if (!text_equal(described, cases[i].next))
			fail_msg("after '%s': '%s', not '%s'", cases[i].turns, described,
				 cases[i].next);
	}
}

static void a_head_that_has_failed_its_check_is_never_merged(void **state UNUSED)
{
	static const struct {
		const char *turns; /* the check of commit 1 has failed after the third */
		const char *next;
	} cases[] = {
		{ "Caa", "turn: dev" },
		{ "Caacaa", "turn: dev" },
		{ "CaaCaa", "merge" },
		{ "Caacaac", "offer: after 7 turns, 1 has failed its check on fresh data: no" },
		{ "Caacaar", "stopped: after 7 turns, dev has rejected 1" },
		{ "CaacaaC", "stopped: after 7 turns, ops has not approved 2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(run) run = play(AUTOMATIC, cases[i].turns);

		*list_add(&run->checks) = (struct run_check){ .commit = text_copy("1"),
							      .after_turn = 3,
							      .result = CHECK_FAILED,
							      .reason = text_copy("no") };

		scoped(run_decision) next = run_next(run, RUN_STACK_VERIFIED);
		owned(char) described = describe(&next);

		assert_string_equal(described, cases[i].next);
	}
}

/* The mirror has one commit, and its clone `work` one more. */
static int admit(const char *script, struct error *err)
{
	owned(char) base = shell_output("git -C mirror rev-parse main");
	owned(char) mirror = shell_output("realpath mirror");
	owned(char) quarantine = text_format("%s.quarantine", mirror);
	const struct bundle_rules rules = { mirror, quarantine, base, .budget = 1 };
	scoped(buffer) bytes = { 0 };
	owned(char) head = NULL;
	unsigned commits = 0;

	shell("cd work; bundle() { printf '# v2 git bundle\\n%%s HEAD\\n\\n' $(git rev-parse $1);"
	      "git rev-list --objects --all $1 ^origin/main | git pack-objects -q --stdout; };"
	      "{ %s; } >../bundle",
	      script);
	assert_int_equal(file_read("bundle", 1 << 20, &bytes, err), 0);
	return bundle_admit(&rules, bytes.data, bytes.size, &head, &commits, err);
}

static void a_bundle_brings_in_its_head_and_nothing_else(void **state UNUSED)
{
	scoped(error) err = { 0 };

	shell("git init -q -b main first; git -C first commit -q --allow-empty -m first;"
	      "git clone -q --bare first mirror; git clone -q mirror work; cd work;"
	      "git switch -qc side; echo extra >file; git add file; git commit -qm extra;"
	      "git switch -q main; echo wanted >file; git add file; git commit -qm wanted");

	assert_refused(admit("bundle HEAD | head -c -9", &err), FAULT_INPUT, "does not accept");
	assert_refused(admit("bundle HEAD:file", &err), FAULT_INPUT, "rewrote");
	assert_refused(admit("bundle $(git commit-tree -m m -p main -p side main:)", &err),
		       FAULT_INPUT, "made 3 commits");
	assert_refused(admit("bundle $(git commit-tree -m m -p main~ $(printf "
			     "'040000 tree %s\\t.git' $(git rev-parse main:) | git mktree))",
			     &err),
		       FAULT_INPUT, "does not accept");
	assert_shell("git -C mirror cat-file --batch-all-objects --batch-check | wc -l", "2");

	assert_works(admit("bundle HEAD", &err));
	assert_shell(
		"git -C mirror cat-file --batch-all-objects --batch | grep -ax 'wanted\\|extra'",
		"wanted\nwanted");
	assert_shell("git -C mirror for-each-ref --format='%(refname) %(subject)'",
		     "refs/heads/main first");
}

/* Prints a bundle of a commit whose tree is that of the mirror's branch "private". */
#define NAMING_BUNDLE(packing) \
	"commit=$(git commit-tree -m m -p main origin/private:);" \
	"printf '# v2 git bundle\\n%s HEAD\\n\\n' $commit; " packing

static void a_bundle_cannot_name_what_only_the_mirror_has(void **state UNUSED)
{
	scoped(error) err = { 0 };

	shell("git init -q -b main first; cd first; git commit -q --allow-empty -m first;"
	      "git switch -qc private; echo private >file; git add file; git commit -qm private;"
	      "git switch -q main; cd ..; git clone -q --bare first mirror; git clone -q mirror work");

	assert_refused(admit(NAMING_BUNDLE("echo $commit | git pack-objects -q --stdout"), &err),
		       FAULT_INPUT, "that it did not send");
	assert_refused(admit(NAMING_BUNDLE("echo $commit | git pack-objects -q --stdout; seq 99"),
			     &err),
		       FAULT_INPUT, "does not accept");
	/* Whoever has the files may send them. */
	assert_works(
		admit(NAMING_BUNDLE("echo $commit | git pack-objects -q --revs --stdout"), &err));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_history_has_its_next_move),
		cmocka_unit_test(a_head_that_has_failed_its_check_is_never_merged),
		playground_test(a_bundle_brings_in_its_head_and_nothing_else),
		playground_test(a_bundle_cannot_name_what_only_the_mirror_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
