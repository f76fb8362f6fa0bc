/* Which sites follow from the records and from Git, and how they are written. */
#include <sched.h>
#include <sys/mount.h>

#include "front/site_files.h"
#include "front/site_inputs.h"
#include "spec/host/config.h"
#include "support/playground.h"
#include "support/world.h"

#define STACK(name, keys, service_keys) \
	"{name: " name ", " keys \
	" services: {api: {type: web, command: x, port: 80, " service_keys "}}}"
#define DOMAIN "domains: [d.test]"

static const struct config config = {
	.front.on = true,
	.limits.url = (char[]){ "https://{service}--{stack}.test" },
};

struct scene {
	struct world world;
	struct map sites;
	struct site_inputs inputs;
	bool awaits_git;
};

static void scene_release(struct scene *scene)
{
	site_inputs_release(&scene->inputs);
	map_release_with(&scene->sites, site_free);
	world_release(&scene->world);
}

/* A new commit, with that stack alone or with none. */
static void commit(struct scene *scene, const char *yaml)
{
	world_commit(&scene->world);
	if (yaml)
		world_declare(&scene->world, yaml);
}

/* Starts to bring the stack to what is declared. The release that it had becomes its fallback. */
static struct record *deploy(struct scene *scene, const char *stack)
{
	struct record *record = map_get(&scene->world.records, stack);

	if (!record) {
		record = xalloc(sizeof(*record));
		record->state = RECORD_READY;
		map_put(&scene->world.records, stack, record);
	}
	release_set(&record->fallback, record->release);
	release_set(&record->release, map_get(&scene->world.desired->releases, stack));
	return record;
}

/* Does what a pass does, and tells whether it had to collect the sites. */
static bool pass(struct scene *scene)
{
	const struct site_sources sources = { &config, &scene->world.records, scene->world.desired,
					      scene->awaits_git, &scene->sites };
	struct map sites = { 0 };

	if (!site_inputs_note(&scene->inputs, &sources))
		return false;
	sites_collect(&sources, &sites);
	map_release_with(&scene->sites, site_free);
	scene->sites = sites;
	return true;
}

/* Each site as NAME=STACK, with "!" if it is private. */
static void assert_sites(struct scene *scene, const char *expected)
{
	scoped(strings) words = { 0 };

	pass(scene);
	assert_false(pass(scene));
	list_each (entry, &scene->sites) {
		const struct site *site = entry->value;

		strings_addf(&words, "%s=%s%s", site->name, site->stack,
			     site->is_private ? "!" : "");
	}

	owned(char) found = strings_join(&words, " ");

	assert_string_equal(found, expected);
}

static void a_site_is_private_while_any_of_its_releases_is(void **state UNUSED)
{
	scoped(scene) scene = { 0 };

	commit(&scene, STACK("a", "", ""));
	assert_sites(&scene, "api--a.test=a");
	deploy(&scene, "a");
	commit(&scene, STACK("a", "access: team,", ""));
	assert_sites(&scene, "api--a.test=a!");

	/* The record still says public, and Git says nothing any more. */
	commit(&scene, NULL);
	assert_sites(&scene, "api--a.test=a!");

	commit(&scene, STACK("a", "access: team,", ""));
	deploy(&scene, "a");
	commit(&scene, STACK("a", "", ""));
	assert_sites(&scene, "api--a.test=a!");

	struct record *record = deploy(&scene, "a");

	assert_sites(&scene, "api--a.test=a!");
	release_set(&record->fallback, NULL);
	assert_sites(&scene, "api--a.test=a");
}

static void a_domain_follows_main_and_else_the_record(void **state UNUSED)
{
	scoped(scene) scene = { 0 };

	commit(&scene, STACK("a", "", DOMAIN));
	deploy(&scene, "a");
	assert_sites(&scene, "api--a.test=a d.test=a");
	commit(&scene, STACK("a", "", ""));
	assert_sites(&scene, "api--a.test=a");
	commit(&scene, NULL);
	assert_sites(&scene, "api--a.test=a d.test=a");
	world_declare(&scene.world, STACK("b", "access: team,", DOMAIN));
	deploy(&scene, "b");
	assert_sites(&scene, "api--a.test=a api--b.test=b! d.test=b!");

	/* Now both records have it. */
	commit(&scene, NULL);
	assert_sites(&scene, "api--a.test=a api--b.test=b! d.test=b!");
	desired_free(take(scene.world.desired));
	assert_sites(&scene, "api--a.test=a api--b.test=b! d.test=b!");
}

static void a_domain_that_no_record_has_outlasts_a_mistake(void **state UNUSED)
{
	scoped(scene) scene = { 0 };

	commit(&scene, STACK("a", "", ""));
	deploy(&scene, "a");
	commit(&scene, STACK("a", "", DOMAIN));
	assert_sites(&scene, "api--a.test=a d.test=a");
	commit(&scene, NULL);
	problems_add(&scene.world.desired->problems, "stacks/a.yaml", 1, 1, "a mistake");
	assert_sites(&scene, "api--a.test=a d.test=a");
}

static void a_domain_stays_until_a_rename_begins(void **state UNUSED)
{
	scoped(scene) scene = { 0 };

	commit(&scene, STACK("a", "", DOMAIN));

	struct record *record = deploy(&scene, "a");

	pass(&scene);
	commit(&scene, STACK("b", "renamed_from: a,", DOMAIN));
	assert_sites(&scene, "api--a.test=a api--b.test=b d.test=a");
	commit(&scene, STACK("b", "renamed_from: a, access: team,", DOMAIN));
	assert_sites(&scene, "api--a.test=a api--b.test=b! d.test=a!");
	record->state = RECORD_DESTROYING;
	assert_sites(&scene, "api--a.test=a api--b.test=b! d.test=b!");
}

static void a_stack_that_waits_for_the_name_changes_no_site(void **state UNUSED)
{
	scoped(scene) scene = { 0 };

	commit(&scene, STACK("a", "", DOMAIN));

	struct record *record = deploy(&scene, "a");

	commit(&scene, STACK("a", "ttl: 1h,", ""));

	struct release *other = map_get(&scene.world.desired->releases, "a");

	other->terms.origin.kind = ORIGIN_REQUEST;
	assert_sites(&scene, "api--a.test=a d.test=a");
	record->state = RECORD_DESTROYING;
	assert_sites(&scene, "api--a.test=a!");
}

static void a_former_pattern_leaves_no_name_even_without_git(void **state UNUSED)
{
	scoped(scene) scene = { 0 };

	commit(&scene, STACK("a", "", ""));
	deploy(&scene, "a");
	desired_free(take(scene.world.desired));
	map_put(&scene.sites, "api.a.former", site_new(&config, "api.a.former", "a", "api"));
	assert_sites(&scene, "api--a.test=a");
}

static void a_restart_brings_no_withdrawn_domain_back(void **state UNUSED)
{
	scoped(scene) scene = { .awaits_git = true };

	commit(&scene, STACK("a", "", DOMAIN));
	deploy(&scene, "a");
	desired_free(take(scene.world.desired));
	assert_sites(&scene, "api--a.test=a");
	scene.awaits_git = false;
	assert_sites(&scene, "api--a.test=a d.test=a");
}

static void a_domain_leads_to_no_temporary_stack_of_the_same_name(void **state UNUSED)
{
	scoped(scene) scene = { 0 };

	commit(&scene, STACK("a", "ttl: 1h,", ""));
	deploy(&scene, "a");
	commit(&scene, STACK("a", "", DOMAIN));
	assert_sites(&scene, "api--a.test=a!");
}

static void a_full_disk_keeps_no_site_open(void **state UNUSED)
{
	scoped(site_files) files = { 0 };
	scoped(site_files) again = { 0 };
	scoped(scene) scene = { 0 };
	scoped(scene) loaded = { 0 };
	scoped(error) err = { 0 };

	playground_need_root();
	assert_int_equal(unshare(CLONE_NEWNS), 0);
	shell("mount --make-rprivate / && mkdir data && "
	      "mount -t tmpfs -o size=64k,nr_inodes=16 none data");
	assert_works(site_files_load(&files, "data", &config, &scene.sites, &err));
	commit(&scene, STACK("a", "", DOMAIN));
	pass(&scene);
	assert_works(site_files_write(&files, &scene.sites, &err));

	shell("! touch $(seq -f data/%%g 16) 2>/dev/null");
	commit(&scene, STACK("a", "access: team,", ""));
	world_declare(&scene.world, STACK("b", "access: team,", DOMAIN));
	pass(&scene);
	assert_refused(site_files_write(&files, &scene.sites, &err), FAULT_TRANSIENT, "No space");
	assert_shell("cd data/front/sites/v1 && echo */*",
		     "api--a.test/private.api--a d.test/private.api--b.domain");
	assert_false(site_files_are_stale(&files, &scene.sites));
	assert_false(site_files_have(&files, map_get(&scene.sites, "api--b.test")));

	assert_works(site_files_load(&again, "data", &config, &loaded.sites, &err));
	assert_sites(&loaded, "api--a.test=a! d.test=b!");
	assert_int_equal(umount("data"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_site_is_private_while_any_of_its_releases_is),
		cmocka_unit_test(a_domain_follows_main_and_else_the_record),
		cmocka_unit_test(a_domain_that_no_record_has_outlasts_a_mistake),
		cmocka_unit_test(a_domain_stays_until_a_rename_begins),
		cmocka_unit_test(a_stack_that_waits_for_the_name_changes_no_site),
		cmocka_unit_test(a_former_pattern_leaves_no_name_even_without_git),
		cmocka_unit_test(a_restart_brings_no_withdrawn_domain_back),
		cmocka_unit_test(a_domain_leads_to_no_temporary_stack_of_the_same_name),
		playground_test(a_full_disk_keeps_no_site_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
