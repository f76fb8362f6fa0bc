#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A helper's sources are in no library. */
#include "helpers/egress/destination.c"
#include "helpers/egress/rules.c"

static struct address parsed(const char *text)
{
	struct address address;

	assert_true(address_parse(text, &address));
	return address;
}

static void addresses_fall_into_classes(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ NULL, "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.0" },
		{ NULL, "172.15.255.255 172.32.0.0 192.169.0.0 198.20.0.0 223.255.255.255" },
		{ NULL, "2001:200::1 2a00::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1" },
		{ "loopback", "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1" },
		{ "loopback", "2002:7f00:1::" },
		{ "private", "10.0.0.0 172.16.0.0 172.31.255.255 192.168.0.1 fc00:: fdff::1" },
		{ "private", "::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:1::1" },
		{ "link-local", "169.254.0.1 fe80::1 febf::1 64:ff9b::169.254.0.1" },
		{ "carrier-grade NAT", "100.64.0.0 100.127.255.255" },
		{ "multicast", "224.0.0.1 239.255.255.255 ff02::1" },
		{ "unspecified", "0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0" },
		{ "reserved", "240.0.0.1 255.255.255.255 192.0.0.1 198.19.0.1 203.0.113.1" },
		{ "reserved",
		  "::127.0.0.1 ::ffff:0:7f00:1 64:ff9b:1::1 2001::1 2001:db8::1 fec0::1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(strings) texts = { 0 };

		strings_split(&texts, cases[i][1], " ");
		list_each (text, &texts) {
			struct address address = parsed(*text);

			if (!text_equal(address_class(&address), cases[i][0]))
				fail_msg("%s is in the wrong class", *text);
		}
	}
}

static void a_destination_has_one_spelling(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "API.Example.COM.:443", "api.example.com:443" },
		{ "[::FFFF:7f00:1]:80", "127.0.0.1:80" },
		{ "[2A00:0::1]:080", "[2a00::1]:80" },
		{ "1.example:1", "1.example:1" },
		{ "127.1:80" },
		{ "0x7f.1:80" },
		{ "0x7f000001:80" },
		{ "2130706433:80" },
		{ "0177.0.0.1:80" },
		{ "127.0.0.1.:80" },
		{ "::1:80" },
		{ "[127.0.0.1]:80" },
		{ "[fe80::1%lo]:80" },
		{ "a..b:80" },
		{ "a.b..:80" },
		{ ".a:80" },
		{ "a@b:80" },
		{ "a:0" },
		{ "a:65536" },
		{ "a:" },
		{ "a" },
		{ ":80" },
		{ "[]:80" },
		{ "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct destination destination;
		owned(char) text = destination_parse(cases[i][0], 0, &destination) ?
					   destination_format(&destination, 0) :
					   NULL;

		if (!text_equal(text, cases[i][1]))
			fail_msg("'%s' is misread", cases[i][0]);
	}
}

static void load(const char *line, struct rules *rules)
{
	owned(char) text = text_format("version 1\n%s\n", line);
	scoped(error) err = { 0 };

	assert_int_equal(rules_parse(text, rules, &err), 0);
}

static void rules_match_hosts_and_ports(void **state UNUSED)
{
	static const struct {
		const char *rule, *destination;
		bool allowed;
	} cases[] = {
		{ "allow a.example:443", "A.example.:443", true },
		{ "allow a.example:443", "a.example:444", false },
		{ "allow a.example:443", "b.a.example:443", false },
		{ "allow a.example:*", "a.example:22", true },
		{ "allow *.a.example:443", "c.b.a.example:443", true },
		{ "allow *.a.example:443", "a.example:443", false },
		{ "allow *.a.example:443", "ba.example:443", false },
		{ "allow *.a.example:443", "b.a.example.test:443", false },
		{ "allow *:443", "11.0.0.1:443", true },
		{ "allow *:443", "a.example:80", false },
		{ "allow *:*", "a.example:80", true },
		{ "allow *", "a.example:80", true },
		{ "allow [2a00::1]:*", "[2a00:0::1]:80", true },
		{ "allow [::]:80", "a.example:80", false },
		{ "allow 11.0.0.1:80", "11.0.0.2:80", false },
		{ "private 10.0.0.1:80", "10.0.0.1:80", false },
		{ "", "a.example:80", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(rules) rules = { 0 };
		struct destination destination;

		load(cases[i].rule, &rules);
		assert_true(destination_parse(cases[i].destination, 0, &destination));
		if (rules_allow(&rules, &destination) != cases[i].allowed)
			fail_msg("'%s' misjudges %s", cases[i].rule, cases[i].destination);
	}
}

static void only_that_very_address_and_port_is_excepted(void **state UNUSED)
{
	const struct address listed = parsed("10.0.0.1"), next = parsed("10.0.0.2"),
			     wrapped = parsed("64:ff9b::10.0.0.1"), public = parsed("11.0.0.1");
	scoped(rules) rules = { 0 };

	load("allow *\nallow 10.0.0.2:80\nprivate 10.0.0.1:80", &rules);
	assert_null(rules_forbid(&rules, &listed, 80, true));
	assert_non_null(rules_forbid(&rules, &listed, 81, false));
	assert_non_null(rules_forbid(&rules, &next, 80, false));
	assert_non_null(rules_forbid(&rules, &wrapped, 80, false));
	assert_null(rules_forbid(&rules, &public, 80, false));
	assert_string_equal(rules_forbid(&rules, &public, 80, true), "this host's own");
}

static void unknown_rules_are_refused(void **state UNUSED)
{
	static const char *const cases[] = { "",
					     "version 2\n",
					     "version 1\nallow a\n",
					     "version 1\nallow a:0\n",
					     "version 1\nprivate a:80\n",
					     "version 1\ndeny *\n" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(rules) rules = { 0 };
		scoped(error) err = { 0 };

		assert_int_equal(rules_parse(cases[i], &rules, &err), -1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_fall_into_classes),
		cmocka_unit_test(a_destination_has_one_spelling),
		cmocka_unit_test(rules_match_hosts_and_ports),
		cmocka_unit_test(only_that_very_address_and_port_is_excepted),
		cmocka_unit_test(unknown_rules_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
