/* Which images a Dockerfile reads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/process.h"

/* A helper's sources are in no library. */
#include "helpers/builder/bases.c"
#include "helpers/builder/instructions.c"

/* The build is given the argument GIVEN=given. */
static const struct {
	const char *dockerfile, *target, *expected;
} cases[] = {
	{ "FROM scratch", "", "" },
	{ "\xef\xbb\xbf"
	  "from\t--platform=$BUILDPLATFORM a:1\r\n",
	  "", "a:1" },
	{ "FROM a AS one\nFROM b AS two\nFROM ONE", "", "a" },
	{ "FROM a AS one\nFROM b AS two\nFROM one", "two", "b" },
	{ "FROM a AS a\nFROM b\nFROM c\nCOPY --link --from=0 x y", "", "c a" },
	{ "FROM a\nRUN --mount=from=b,target=/b --mount=type=cache cp --from=no", "", "a b" },
	{ "FROM a\nRUN echo \\\n\n# comment\nFROM no", "", "a" },
	{ "# escape=`\nFROM `\n a\nRUN dir c:\\\nCOPY --from=b x y", "", "a b" },
	{ "FROM a\nRUN <<-'END' python\nfrom no import x\n\tEND\nCOPY --from=b x y", "", "a b" },
	{ "FROM a\nRUN echo $((1 <<2))\nCOPY --from=b x y", "", "a b" },
	{ "ARG GIVEN=no B=\"b\"\nARG C=$B-${GIVEN}\nFROM $C", "", "b-given" },
	{ "ARG A= B=b\nFROM ${A:-${B}}${B:+x}${A:+no}${A-no}${GIVEN}", "", "bx" },
	{ "ARG A=a\nFROM scratch\nARG A=no\nFROM $A\nARG GIVEN\nCOPY --from=$GIVEN x y", "",
	  "a given" },
	{ "FROM a${", "", "a" },
	{ "FROM a\n\nFROM $UNSET", "", "error: :3: FROM names no image" },
	{ "FROM", "", "error: :1: FROM names no image" },
	{ "COPY --from=a x y\n\\", "", "error: has no FROM" },
	{ "FROM a AS", "b", "error: has no stage 'b'" },
};

static void the_needed_stages_name_the_images(void **state UNUSED)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned_fd file = process_input(cases[i].dockerfile, strlen(cases[i].dockerfile));
		owned(char) path = text_format("/proc/self/fd/%d", file);
		const char *failure = text_after(cases[i].expected, "error: ");
		scoped(recipe) recipe = { path, "/", cases[i].target };
		scoped(bases) bases = { 0 };
		scoped(error) err = { 0 };

		pairs_set(&recipe.args, "GIVEN", "given");
		assert_int_equal(bases_find(&recipe, &bases, &err), failure ? -1 : 0);

		owned(char) found = strings_join(&bases.references, " ");

		if (failure)
			assert_true(text_ends_with(err.text, failure));
		else
			assert_string_equal(found, cases[i].expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_needed_stages_name_the_images),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
