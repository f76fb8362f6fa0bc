#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/storage/leases.h"
#include "support/specs.h"

static struct record *record_asking(const char *github)
{
	owned(char) yaml = text_format("services: {api: {command: serve}}\n%s", github);
	owned(stack) spec = specs_read(yaml);
	struct record *record = xalloc(sizeof(*record));

	record->name = text_copy(spec->name);
	record->incarnation = text_copy("aa");
	record->release = release_new(spec, NULL, NULL, NULL, "stacks", "stacks/shop.yaml");
	return record;
}

/* It lasts for 100 seconds. */
static struct lease *lend(struct leases *leases, const char *contents, int64_t issued)
{
	struct lease *lease = list_add(leases);

	*lease = (struct lease){ .id = text_format("%04zx", leases->count),
				 .state = LEASE_ACTIVE,
				 .stack = text_copy("shop"),
				 .incarnation = text_copy("aa"),
				 .token = text_format("token-%zu", leases->count),
				 .issued = issued,
				 .expires = issued + 100 };
	pairs_set(&lease->permissions, "contents", contents);
	return lease;
}

static void a_token_is_allowed_until_the_record_allows_less(void **state UNUSED)
{
	owned(record) reads = record_asking("github: {contents: read}");
	owned(record) writes = record_asking("github: {contents: write}");
	owned(record) other = record_asking("github: {issues: write}");
	scoped(leases) leases = { 0 };

	assert_false(lease_is_allowed(lend(&leases, "write", 10), reads, 20));

	const struct lease *lease = lend(&leases, "read", 10);

	assert_true(lease_is_allowed(lease, reads, 20));
	assert_true(lease_is_allowed(lease, writes, 20));
	assert_false(lease_is_allowed(lease, other, 20));
	assert_false(lease_is_allowed(lease, NULL, 20));
	reads->expires = 20;
	assert_false(lease_is_allowed(lease, reads, 20));
	text_set(&reads->incarnation, "bb");
	assert_false(lease_is_allowed(lease, reads, 19));
	writes->state = RECORD_DESTROYING;
	assert_false(lease_is_allowed(lease, writes, 20));
}

static void the_best_is_recorded_valid_exact_and_newest(void **state UNUSED)
{
	owned(record) record = record_asking("github: {contents: write}");
	scoped(leases) leases = { 0 };

	lend(&leases, "write", 10);
	lend(&leases, "write", 20);
	lend(&leases, "read", 30);
	lend(&leases, "write", 40)->state = LEASE_NEW;
	lend(&leases, "write", 40)->state = LEASE_VOID;
	assert_string_equal(leases_best(&leases, record, 50)->token, "token-2");
	assert_string_equal(leases_best(&leases, record, 120)->token, "token-3");
	assert_null(leases_best(&leases, record, 130));
	assert_int_equal(lease_renewal(leases.items), 60);
}

static void leases_are_private_and_one_unreadable_hides_no_other(void **state UNUSED)
{
	char directory[] = "/tmp/paddock-leases-XXXXXX";
	scoped(leases) saved = { 0 };
	scoped(leases) loaded = { 0 };
	scoped(error) err = { 0 };
	struct stat status;

	assert_non_null(mkdtemp(directory));

	owned(char) path = text_format("%s/github/0001", directory);
	owned(char) newer = text_format("%s/github/0000", directory);

	assert_int_equal(lease_save(directory, lend(&saved, "read", 10), &err), 0);
	assert_int_equal(stat(path, &status), 0);
	file_replace_text(newer, "{\"version\": 2}", (struct file_options){ 0 }, &err);

	int result = leases_load(directory, &loaded, &err);

	assert_int_equal(tree_remove(directory, &err), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_int_equal(result, -1);
	assert_int_equal(loaded.count, 1);
	assert_string_equal(loaded.items->token, "token-1");
	assert_int_equal(loaded.items->expires, 110);
	assert_true(pairs_equal(&loaded.items->permissions, &saved.items->permissions));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_token_is_allowed_until_the_record_allows_less),
		cmocka_unit_test(the_best_is_recorded_valid_exact_and_newest),
		cmocka_unit_test(leases_are_private_and_one_unreadable_hides_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
