/* What the stories cannot reach, since the bounds of a stack without a parent come first. */
#include "base/text.h"
#include "secrets/encrypted.h"
#include "secrets/host_keys.h"
#include "support/playground.h"
#include "support/specs.h"

static void a_name_opens_a_secret_only_for_the_main_branch(void **state UNUSED)
{
	scoped(error) err = { 0 };
	scoped(strings) recipients = { 0 };
	owned(json) key = NULL;
	owned(char) line = NULL;

	assert_works(host_key_generate_handle(NULL, &key, &err));
	strings_add(&recipients, json_get_text(key, "recipient"));
	assert_works(
		host_key_store("data", recipients.items[0], json_get_text(key, "identity"), &err));
	assert_works(encrypted_make(&(struct binding){ "shop", "KEY", true }, &recipients, "live",
				    &line, &err));

	owned(char) text = text_format("services: {w: {command: x}}\nsecrets: {KEY: {age: %s}}",
				       line);
	owned(stack) spec = specs_read(text);

	for (enum origin_kind kind = ORIGIN_MAIN; kind <= ORIGIN_REQUEST; kind++) {
		const struct release release = { .spec = spec, .terms.origin.kind = kind };
		owned(char) value = NULL;

		encrypted_open("data", &release, stack_secret(spec, "KEY"), &value, &err);
		assert_true(text_equal(value, kind == ORIGIN_MAIN ? "live" : NULL));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(a_name_opens_a_secret_only_for_the_main_branch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
