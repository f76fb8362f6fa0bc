#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fnmatch.h>

#include "node/systemd/unit_name.h"

static void a_name_leads_back_to_its_instance(void **state)
{
	static const struct {
		enum service_type type;
		unsigned replica;
		enum instance_role role;
		const char *unit;
	} cases[] = {
		{ SERVICE_WEB, 1, ROLE_MAIN, "paddock-web@my-shop:api-2.service" },
		{ SERVICE_WORKER, 12, ROLE_MAIN, "paddock-worker@my-shop:api-2:12.service" },
		{ SERVICE_STATIC, 1, ROLE_MAIN, "paddock-static@my-shop:api-2.service" },
		{ SERVICE_CRON, 1, ROLE_MAIN, "paddock-cron@my-shop:api-2.service" },
		{ SERVICE_CRON, 1, ROLE_TIMER, "paddock-cron@my-shop:api-2.timer" },
		{ SERVICE_WEB, 1, ROLE_INGRESS, "paddock-ingress@my-shop:api-2.socket" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct service service = { .name = "api-2", .type = cases[i].type };
		owned(char) unit = unit_name_of("my-shop", &service, cases[i].replica,
						cases[i].role);
		scoped(unit_name) name = { 0 };

		assert_string_equal(unit, cases[i].unit);
		assert_true(unit_name_parse(unit, &name));
		assert_string_equal(name.stack, "my-shop");
		assert_string_equal(name.service, "api-2");
		assert_int_equal(name.replica, cases[i].replica);
		assert_int_equal(name.role, cases[i].role);
	}
}

static void other_units_are_no_instances(void **state)
{
	static const char *const units[] = {
		"paddock.service",
		"paddock-shop.slice",
		"paddock-sandbox@shop:stack.service",
		"paddock-init@shop:db.service",
		"paddock-ingress@shop:api.service",
		"paddock-web@shop.service",
		"paddock-web@shop:api.timer",
		"paddock-web@shop:api:1.service",
		"paddock-web@shop:api:x.service",
		"paddock-webs@shop:api.service",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		scoped(unit_name) name = { 0 };

		if (unit_name_parse(units[i], &name))
			fail_msg("%s was accepted", units[i]);
	}
}

static void a_holder_tells_its_stack(void **state)
{
	owned(char) holder = unit_name_of_kind(KIND_SANDBOX, "try-it-2", STACKS_HOLDER);
	owned(char) stack = unit_name_to_stack_of_holder(holder);

	(void)state;
	assert_string_equal(stack, "try-it-2");
	assert_null(unit_name_to_stack_of_holder("paddock-sandbox@shop:build.service"));
	assert_null(unit_name_to_stack_of_holder("paddock-web@shop:stack.service"));
}

static void a_stack_never_takes_in_one_with_a_longer_name(void **state)
{
	owned(char) pattern = unit_name_pattern("shop");
	owned(char) slice = unit_name_of_slice("shop-2", NULL);

	(void)state;
	assert_int_equal(fnmatch(pattern, "paddock-web@shop:api.service", 0), 0);
	assert_int_equal(fnmatch(pattern, "paddock-web@shop-2:api.service", 0), FNM_NOMATCH);
	assert_int_equal(fnmatch(pattern, "paddock-web@a:shop:2.service", 0), FNM_NOMATCH);
	assert_string_equal(slice, "paddock-shop_2.slice");
}

static void children_are_beside_their_parent_and_are_found_by_name(void **state)
{
	owned(char) child = unit_name_of_slice("try-it", "shop");
	owned(char) group = slice_name_to_group(child);
	owned(char) above = slice_name_above(child);
	owned(char) shared = unit_name_of_children("shop");
	owned(char) pattern = unit_name_of_slice("try-it", "*");
	owned(char) namesake = unit_name_of_replica_slice("other", "shop", "try-it", 1, SLOT_A);

	(void)state;
	assert_string_equal(
		group,
		"/paddock.slice/paddock-shop:children.slice/paddock-shop:children-try_it.slice");
	assert_string_equal(above, shared);
	assert_null(slice_name_above(ROOT_SLICE));
	assert_int_equal(fnmatch(pattern, child, 0), 0);
	assert_int_equal(fnmatch(pattern, namesake, 0), FNM_NOMATCH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_leads_back_to_its_instance),
		cmocka_unit_test(other_units_are_no_instances),
		cmocka_unit_test(a_holder_tells_its_stack),
		cmocka_unit_test(a_stack_never_takes_in_one_with_a_longer_name),
		cmocka_unit_test(children_are_beside_their_parent_and_are_found_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
