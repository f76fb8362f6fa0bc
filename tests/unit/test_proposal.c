/* From a branch of a real repository to its previews, its merge and its problems. */
#include "model/record.h"
#include "source/preview_name.h"
#include "source/proposal.h"
#include "spec/fields/name.h"
#include "spec/stack/audience.h"
#include "support/playground.h"

/* For the scripts below: `spec NAME [KEYS [SERVICE KEYS]]` writes a valid spec. */
#define PRELUDE \
	"spec() { printf '%%b\\nservices: {w: {command: a, %%s}}\\n' \"$2\" \"$3\" " \
	">stacks/$1.yaml; }\n" \
	"save() { git add -A; git -c user.name=Dev -c user.email=dev@example.test " \
	"commit -q --allow-empty -m change; }\n"
#define SHOP "spec shop 'source: app\\nchildren: {}'\n"

struct scene {
	struct config config;
	struct pull pull;
	struct record record; /* of the one preview that runs, if it has a release */
	struct proposal proposal;
};

static void scene_release(struct scene *scene)
{
	config_release(&scene->config);
	pull_release(&scene->pull);
	release_free(scene->record.release);
	proposal_release(&scene->proposal);
}

static void on_branch(const char *branch, const char *script)
{
	shell(PRELUDE "cd work; git switch -q %s 2>/dev/null || git switch -q -c %s\n%s\nsave",
	      branch, branch, script);
}

static struct scene scene_new(const char *host_file, const char *main, const char *branch)
{
	struct scene scene = { .pull = { text_copy("key"), 12, text_copy("topic"),
					 .actor = text_copy("gitea:dev"), .may_run = true } };
	scoped(error) err = { 0 };

	shell("echo '%s' >host.yaml; git init -q -b main work; mkdir work/stacks work/app\n"
	      "touch work/app/code work/stacks/.keep",
	      host_file);
	assert_works(config_load("host.yaml", &scene.config, &err));
	on_branch("main", main);
	on_branch("topic", branch);
	return scene;
}

static int read_at(struct scene *scene, const char *head, struct error *err)
{
	owned(char) revision = shell_output("git -C work rev-parse main");
	owned(source_cache) cache = source_cache_new();
	owned(desired) main = NULL;
	owned(repo) repo = NULL;
	scoped(map) records = { 0 };
	const struct source_query reading = { revision, "stacks", .limits = &scene->config.limits };

	if (scene->record.release)
		map_put(&records, scene->record.release->spec->name, &scene->record);
	text_set(&scene->pull.head, head);
	proposal_release(&scene->proposal);
	if (repo_open_own("work/.git", &repo, err) < 0 ||
	    source_read_commit(repo, &reading, &main, err) < 0)
		return -1;
	return proposal_read(repo,
			     &(struct proposal_query){ &scene->pull, main, &scene->config, &records,
						       cache },
			     &scene->proposal, err);
}

static void assert_lines(const struct strings *lines, const char *expected)
{
	owned(char) joined = strings_join(lines, "\n");

	assert_string_equal(joined, expected);
}

/* Reads the branch, and expects these previews: "NAME<PARENT", one a line. */
static void assert_previews(struct scene *scene, const char *expected)
{
	owned(char) head = shell_output("git -C work rev-parse topic");
	scoped(strings) found = { 0 };
	scoped(error) err = { 0 };

	assert_works(read_at(scene, head, &err));
	list_each (entry, &scene->proposal.previews) {
		owned(json) json = release_to_json(entry->value);
		owned(release) again = NULL;

		assert_works(release_from_json(json, &again, &err));
		assert_true(release_equal(again, entry->value));
		strings_addf(&found, "%s<%s", entry->key,
			     again->spec->parent ? again->spec->parent : "");
	}
	assert_lines(&found, expected);
}

static struct release *first_preview(const struct scene *scene)
{
	return scene->proposal.previews.items[0].value;
}

static void only_what_the_branch_itself_changes_gets_a_preview(void **state UNUSED)
{
	scoped(scene) scene = scene_new("", SHOP "echo 'parent: shop' >stacks/kid.yaml; spec other",
					"echo text >README");

	on_branch("main", "spec other 'env: {A: b}\\nchildren: {}'");
	assert_previews(&scene, "");
	assert_int_equal(scene.proposal.merged->releases.count, 3);
	on_branch("topic", "echo '# a comment' | tee -a stacks/shop.yaml >>stacks/kid.yaml");
	assert_previews(&scene, "");
	on_branch("topic", "echo new >app/code");
	assert_previews(&scene, "pr-12-shop<shop");
	assert_string_equal(first_preview(&scene)->revision, scene.pull.head);
	on_branch("topic", "echo 'slices: 2' >>stacks/kid.yaml");
	assert_previews(&scene, "pr-12-kid-1<shop\npr-12-kid-2<shop\npr-12-shop<shop");
	assert_lines(&scene.proposal.cuts, "");
	assert_lines(&scene.proposal.notes, "");
}

/* The parent is only on the main branch, and the conflict leaves no merge that could be counted. */
static void previews_that_inherit_too_much_are_refused_together(void **state UNUSED)
{
	scoped(scene) scene = scene_new(
		"", "spec shop",
		"echo one >app/code; seq -f '--- {name: c%g, parent: big}' 99 >stacks/kids.yaml");

	on_branch("main", "echo two >app/code; spec big 'children: {}'; "
			  "seq -f ' V%g: v' 4000 | sed '1i env:' >>stacks/big.yaml");
	assert_previews(&scene, "");
	assert_null(scene.proposal.merged);
	assert_true(scene.proposal.partial);
	assert_int_equal(scene.proposal.problems.count, 1);
	assert_string_equal(
		scene.proposal.problems.items[0].message,
		"with 'c62', the stacks together pass the limit of 500000 keys and values");
}

static void an_oversized_file_of_the_main_branch_stops_no_preview(void **state UNUSED)
{
	scoped(scene) scene = scene_new("",
					SHOP
					"spec big 'slices: 100'; "
					"seq -f ' V%g: v' 4000 | sed '1i env:' >>stacks/big.yaml",
					"echo new >app/code");

	assert_previews(&scene, "pr-12-shop<shop");
	assert_int_equal(scene.proposal.merged->problems.count, 1);
	assert_int_equal(scene.proposal.problems.count, 0);
}

static void each_cut_is_told_with_both_figures(void **state UNUSED)
{
	scoped(scene) scene = scene_new(
		"",
		"spec shop 'children: {max_ttl: 1h, capacity: {memory: 1G}, egress: [a.test:1],"
		" secrets: [A], github: {contents: read, issues: write}}'",
		"spec shop 'ttl: 2h\\ncapacity: {memory: 2G}\\negress: [a.test:1, b.test:1]\\n"
		"secrets: {A: host, B: host}\\ngithub: {contents: write, issues: read, pages: read}\\n"
		"children: {max: 99, state: true, on_clone: x}' 'port: 80, publish: 8080'");

	assert_previews(&scene, "pr-12-shop<shop");
	assert_lines(
		&scene.proposal.cuts,
		"shop: 'children' has changed, but only that of the main branch applies\n"
		"shop: 'services.w.publish' asks for port 8080, but a preview is given its port\n"
		"shop: 'ttl' asks for 2h, but parent 'shop' allows 1h\n"
		"shop: 'capacity.memory' asks for 2G, but parent 'shop' allows 1G\n"
		"shop: 'egress' asks for b.test:1, but parent 'shop' allows only a.test:1\n"
		"shop: 'secrets.B' asks for a secret of the host, but parent 'shop' allows only A\n"
		"shop: 'github.contents' asks for write, but parent 'shop' allows read\n"
		"shop: 'github.pages' asks for read, but parent 'shop' allows none");

	const struct release *preview = first_preview(&scene);

	assert_lines(&preview->spec->egress, "a.test:1");
	assert_int_equal(preview->spec->secrets.count, 1);
	assert_int_equal(preview->spec->github.count, 2);
	assert_string_equal(pairs_get(&preview->spec->github, "contents"), "read");
	assert_string_equal(pairs_get(&preview->spec->github, "issues"), "read");
	assert_int_equal(preview->terms.max, 20);
	assert_true(state_choice_is_empty(&preview->terms.state));
	assert_int_equal(preview->terms.on_clone.argv.count, 0);
}

#define FRONT "url: https://{service}--{stack}.preview.test\nfront: {tls: internal}\n"
#define SITE(domain) " 'type: web, port: 80, domains: " domain "'\n"

static void expect_audience(struct scene *scene, const char *previews, bool private,
			    const char *cuts)
{
	assert_previews(scene, previews);
	assert_lines(&scene->proposal.cuts, cuts);
	list_each (entry, &scene->proposal.previews) {
		const struct stack *spec = ((const struct release *)entry->value)->spec;

		assert_int_equal(stack_is_private(spec), private);
		assert_int_equal(spec->services.items[0].domains.count, 0);
	}
}

static void only_the_main_branch_makes_a_preview_public(void **state UNUSED)
{
	scoped(scene) scene = scene_new(FRONT,
					"spec shop 'access: public\\nchildren: {}'" SITE("a.test"),
					"spec shop 'access: public\\nchildren: {}'" SITE("b.test"));

	expect_audience(&scene, "pr-12-shop<shop", true, "");
	on_branch("topic", "spec shop 'access: team\\nchildren: {access: public}'\n"
			   "echo '{parent: shop, access: public}' >stacks/kid.yaml");
	expect_audience(&scene, "pr-12-kid<shop\npr-12-shop<shop", true,
			"kid: 'access' asks for public, but parent 'shop' allows only team\n"
			"shop: 'children' has changed, but only that of the main branch applies");
	on_branch("main", "spec shop 'children: {access: public}'");
	expect_audience(&scene, "pr-12-kid<shop\npr-12-shop<shop", false,
			"shop: 'children' has changed, but only that of the main branch applies");
}

static void the_host_decides_whether_a_new_stacks_preview_is_public(void **state UNUSED)
{
	scoped(scene) scene = scene_new(
		FRONT "children: {}", "spec base 'template: true\\naccess: public'" SITE("a.test"),
		"echo 'extends: base' >stacks/new.yaml");

	expect_audience(&scene, "pr-12-new<", true,
			"new: 'access' asks for public, but the host allows only team");
	scene.config.children.access = AUDIENCE_PUBLIC;
	expect_audience(&scene, "pr-12-new<", false, "");
	on_branch("topic", "echo 'access: team' >>stacks/new.yaml");
	expect_audience(&scene, "pr-12-new<", true, "");
}

static void a_stack_without_a_parent_is_bounded_by_the_host(void **state UNUSED)
{
	scoped(scene) scene = scene_new(
		"{children: {max: 1, capacity: {memory: 1G}}, limits: {max_ttl: 1h, egress: []}}",
		"spec shop", "spec shop 'children: {}'; spec new 'slices: 2\\negress: [a.test:1]'");

	assert_previews(&scene, "pr-12-new-1<");
	assert_int_equal(first_preview(&scene)->spec->ttl_s, 3600);
	assert_int_equal(first_preview(&scene)->spec->capacity.memory_bytes, 1 << 30);
	assert_lines(&scene.proposal.cuts,
		     "new: 'egress' asks for a.test:1, but the host allows none\n"
		     "new: 'slices' asks for 2, but 'children.max' allows 1");
	assert_int_equal(scene.proposal.problems.count, 1);

	scene.config.children.allowed = false;
	assert_previews(&scene, "");
	assert_lines(
		&scene.proposal.notes,
		"new gets no preview: it has no parent, and the host's file has no 'children'\n"
		"shop gets no preview: the main branch has no 'shop' with 'children'");
	assert_false(scene.proposal.partial);
}

static void a_renamed_stack_is_a_child_of_its_former_self(void **state UNUSED)
{
	scoped(scene) scene = scene_new("", SHOP,
					"rm stacks/shop.yaml; spec store 'renamed_from: shop'");

	assert_previews(&scene, "pr-12-store<shop");
	assert_null(first_preview(&scene)->spec->renamed_from);
	scene.pull.may_run = false;
	assert_previews(&scene, "");
	assert_int_equal(scene.proposal.notes.count, 1);
	assert_non_null(map_get(&scene.proposal.merged->releases, "store"));
}

static void the_merge_is_made_in_memory(void **state UNUSED)
{
	scoped(scene) scene =
		scene_new("", SHOP "seq 9 >app/code; echo 'a: b' >stacks/old.yaml",
			  "sed -i s/1/one/ app/code; echo 'parent: no' >stacks/kid.yaml");

	on_branch("main", "sed -i s/9/nine/ app/code; spec later");

	owned(char) objects = shell_output("git -C work count-objects");

	assert_previews(&scene, "pr-12-shop<shop");
	assert_shell("git -C work count-objects", objects);
	assert_int_equal(scene.proposal.problems.count, 1);
	assert_string_equal(scene.proposal.problems.items[0].file, "stacks/kid.yaml");
	assert_non_null(map_get(&scene.proposal.merged->releases, "later"));
	assert_shell("cd work; git rev-parse $(git merge-tree --write-tree main topic):app",
		     release_source_id(map_get(&scene.proposal.merged->releases, "shop"), NULL));

	on_branch("main", "echo other >app/code");
	assert_previews(&scene, "pr-12-shop<shop");
	assert_null(scene.proposal.merged);
}

static void an_invalid_head_keeps_its_preview_but_not_what_is_withdrawn(void **state UNUSED)
{
	scoped(scene) scene = scene_new("", "spec shop 'children: {egress: [a.test:1]}'",
					"spec shop 'egress: [a.test:1]'");

	assert_previews(&scene, "pr-12-shop<shop");
	scene.record.release = release_ref(first_preview(&scene));
	on_branch("topic", "spec shop 'bogus: 1'");
	assert_previews(&scene, "pr-12-shop<shop");
	assert_true(scene.proposal.partial);
	assert_int_equal(scene.proposal.problems.count, 1);
	assert_true(release_equal(first_preview(&scene), scene.record.release));

	on_branch("main", SHOP);
	assert_previews(&scene, "pr-12-shop<shop");
	assert_lines(&first_preview(&scene)->spec->egress, "");
	assert_int_equal(scene.proposal.problems.count, 1);

	on_branch("main", "spec shop");
	assert_previews(&scene, "");
	assert_false(scene.proposal.partial);
}

static void an_unreadable_head_keeps_its_preview_but_not_what_is_withdrawn(void **state UNUSED)
{
	const char *absent = "1111111111111111111111111111111111111111";
	scoped(scene) scene = scene_new("", "spec shop 'children: {egress: [a.test:1]}'",
					"spec shop 'egress: [a.test:1]'");
	scoped(error) err = { 0 };

	assert_previews(&scene, "pr-12-shop<shop");
	scene.record.release = release_ref(first_preview(&scene));
	on_branch("main", SHOP);
	assert_refused(read_at(&scene, absent, &err), FAULT_MISSING, "no commit");
	assert_true(scene.proposal.partial);
	assert_int_equal(scene.proposal.previews.count, 1);
	assert_lines(&first_preview(&scene)->spec->egress, "");

	scene.pull.may_run = false;
	assert_refused(read_at(&scene, absent, &err), FAULT_MISSING, "no commit");
	assert_false(scene.proposal.partial);
	assert_int_equal(scene.proposal.previews.count, 0);
}

static void an_invalid_parent_decides_nothing(void **state UNUSED)
{
	scoped(scene) scene = scene_new("children: {}", SHOP, "echo new >app/code");

	assert_previews(&scene, "pr-12-shop<shop");
	scene.record.release = release_ref(first_preview(&scene));
	on_branch("main", "echo [ >stacks/shop.yaml");
	assert_previews(&scene, "");
	assert_true(scene.proposal.partial);
	assert_int_equal(scene.proposal.problems.count, 0);
}

static void a_child_stays_on_the_parent_that_it_started_with(void **state UNUSED)
{
	scoped(scene) scene = scene_new("limits: {capacity: {disk: 50G}}", SHOP,
					"echo 'parent: shop' >stacks/kid.yaml");

	assert_previews(&scene, "pr-12-kid<shop");
	scene.record.release = release_ref(first_preview(&scene));
	on_branch("main", "spec shop 'env: {A: b}\\nchildren: {}'");
	assert_previews(&scene, "pr-12-kid<shop");
	assert_true(release_equal(first_preview(&scene), scene.record.release));

	scene.record.state = RECORD_EXPIRED;
	on_branch("topic", "");
	assert_previews(&scene, "pr-12-kid<shop");
	assert_int_equal(first_preview(&scene)->spec->env.count, 1);
}

static void a_strange_head_is_a_note_or_an_error(void **state UNUSED)
{
	scoped(scene) scene = scene_new("", SHOP, "");
	scoped(error) err = { 0 };

	on_branch("main", "git branch -q -D topic; git checkout -q --orphan topic; touch other");
	assert_previews(&scene, "");
	assert_lines(&scene.proposal.notes, "it has no history in common with the main branch");
	assert_refused(read_at(&scene, "1111111111111111111111111111111111111111", &err),
		       FAULT_MISSING, "no commit");
}

static void a_tree_that_stands_for_billions_is_not_merged(void **state UNUSED)
{
	scoped(scene) scene = scene_new("", SHOP, "");
	scoped(error) err = { 0 };

	on_branch("main", "touch later");

	owned(char) head = shell_output(
		"cd work; tree=$(git rev-parse main:app)\n"
		"for level in $(seq 10); do\n"
		"  tree=$(for n in $(seq 10); do printf '040000 tree %%s\\t%%s\\n' $tree $n; done |"
		" git mktree)\ndone\n"
		"git -c user.name=Dev -c user.email=dev@example.test commit-tree -p topic -m x $tree");

	assert_refused(read_at(&scene, head, &err), FAULT_INPUT, "more than 500000 entries");
}

static void names_are_valid_and_distinct(void **state UNUSED)
{
	static const char *const branches[] = {
		"preview/a",
		"preview/A",
		"preview/a-b",
		"preview/a/b",
		"preview/a--b",
		"preview/12",
		"preview/_",
		"preview/\xff",
		"preview/abcdefghijklm-n",
		"preview/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1",
		"preview/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa2",
		NULL,
	};
	static const char *const stacks[] = { "c", "b-c", "c-",
					      "sssssssssssssssssssssss-sssssssssssssss1",
					      "sssssssssssssssssssssss-sssssssssssssss2" };
	scoped(strings) seen = { 0 };
	scoped(error) err = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		const struct pull pull = { .number = branches[i] ? 0 : 12,
					   .branch = (char *)branches[i] };

		for (size_t j = 0; j < ARRAY_SIZE(stacks); j++) {
			owned(char) name = preview_name(&pull, stacks[j]);

			assert_works(name_check(name, &err));
			assert_false(strings_contain(&seen, name));
			strings_add(&seen, name);
		}
	}
	assert_true(strings_contain(&seen, "pr-a-b-c"));
	assert_true(strings_contain(&seen, "pr-12-c"));
	/* A name that moved between versions would cost a preview its data. */
	assert_true(strings_contain(&seen, "pr-a-b-13a0efda-c"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(only_what_the_branch_itself_changes_gets_a_preview),
		playground_test(previews_that_inherit_too_much_are_refused_together),
		playground_test(an_oversized_file_of_the_main_branch_stops_no_preview),
		playground_test(each_cut_is_told_with_both_figures),
		playground_test(only_the_main_branch_makes_a_preview_public),
		playground_test(the_host_decides_whether_a_new_stacks_preview_is_public),
		playground_test(a_stack_without_a_parent_is_bounded_by_the_host),
		playground_test(a_renamed_stack_is_a_child_of_its_former_self),
		playground_test(the_merge_is_made_in_memory),
		playground_test(an_invalid_head_keeps_its_preview_but_not_what_is_withdrawn),
		playground_test(an_unreadable_head_keeps_its_preview_but_not_what_is_withdrawn),
		playground_test(an_invalid_parent_decides_nothing),
		playground_test(a_child_stays_on_the_parent_that_it_started_with),
		playground_test(a_strange_head_is_a_note_or_an_error),
		playground_test(a_tree_that_stands_for_billions_is_not_merged),
		cmocka_unit_test(names_are_valid_and_distinct),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
