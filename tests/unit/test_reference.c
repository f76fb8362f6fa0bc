#include "spec/stack/image.h"
#include "support/specs.h"

static void a_name_is_completed_as_docker_does(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "redis", "docker.io/library/redis" },
		{ "redis.test:7", "docker.io/library/redis.test" },
		{ "team/app:1", "docker.io/team/app" },
		{ "docker.io/redis", "docker.io/library/redis" },
		{ "localhost/app", "localhost/app" },
		{ "Builder/app", "Builder/app" },
		{ "a.test:5000/team/app:1@sha256:00", "a.test:5000/team/app" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) full = reference_full_repository(cases[i][0]);

		assert_string_equal(full, cases[i][1]);
	}
}

static void a_limit_covers_whole_parts_of_a_name(void **state UNUSED)
{
	scoped(strings) allowed = { 0 };

	assert_false(images_allow(&allowed, "a.test/app"));
	strings_add_many(&allowed, "a.test", "b.test/team");
	assert_true(images_allow(&allowed, "a.test/any/app:1"));
	assert_true(images_allow(&allowed, "b.test/team:1"));
	assert_true(images_allow(&allowed, "b.test/team/app"));
	assert_false(images_allow(&allowed, "b.test/teams/app"));
	assert_false(images_allow(&allowed, "a.test.example/app"));
	assert_false(images_allow(&allowed, "a.test:5000/app"));
	assert_false(images_allow(&allowed, "a.test"));
	strings_add(&allowed, IMAGES_ANY);
	assert_true(images_allow(&allowed, "redis"));
}

static void only_loopback_is_local(void **state UNUSED)
{
	assert_true(reference_is_local("localhost/app"));
	assert_true(reference_is_local("127.0.0.2:5000/app"));
	assert_false(reference_is_local("localhost:5000"));
	assert_false(reference_is_local("127.0.0.1.example/app"));
	assert_false(reference_is_local("192.0.2.1/app"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_is_completed_as_docker_does),
		cmocka_unit_test(a_limit_covers_whole_parts_of_a_name),
		cmocka_unit_test(only_loopback_is_local),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
