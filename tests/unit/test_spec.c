#include "base/text.h"
#include "spec/stack/env.h"
#include "support/specs.h"

static const char matrix[] =
	"source: ./app/\n"
	"env: {A: NO, B: 004, C: 9022:22, D: '$${X} $$${Y} $Z ${a:-b}'}\n"
	"services:\n"
	"  db: {type: store, init: ./init, command: [sleep, 010, null, ''], port: 5432}\n"
	"  migrate: {type: job, command: ./migrate, after: db, source: sql}\n"
	"  api: {type: web, command: api, port: 80, publish: 8080, ready: {http: /up},\n"
	"        after: [migrate, db, db], env: {A: yes}}\n"
	"  mailer: {command: mail, replicas: 2, timeout: 1h30m}\n"
	"  report: {type: cron, command: report, schedule: '0  3 * * *'}\n"
	"  site: {type: static, workdir: dist/, port: 81}\n"
	"verify: {health: [curl, api]}\n";

static void text_reaches_the_process_as_written(void **state UNUSED)
{
	owned(stack) stack = specs_read(matrix);
	owned(char) argv = strings_join(&stack_service(stack, "db")->command.argv, "|");
	owned(char) shell = strings_join(&stack_service(stack, "api")->command.argv, "|");
	scoped(pairs) env = { 0 };

	assert_string_equal(argv, "sleep|010|null|");
	assert_string_equal(shell, "/bin/sh|-c|api");
	service_environment(stack, NULL, &env);
	assert_string_equal(pairs_get(&env, "A"), "NO");
	assert_string_equal(pairs_get(&env, "B"), "004");
	assert_string_equal(pairs_get(&env, "C"), "9022:22");

	owned(char) expanded = env_expand(pairs_get(&env, "D"), NULL);

	assert_string_equal(expanded, "${X} $${Y} $Z ${a:-b}");
	service_environment(stack, stack_service(stack, "api"), &env);
	assert_string_equal(pairs_get(&env, "A"), "yes");
}

static void defaults_follow_the_type(void **state UNUSED)
{
	owned(stack) stack = specs_read(matrix);
	const struct service *db = stack_service(stack, "db"), *site = stack_service(stack, "site");
	const struct service *migrate = stack_service(stack, "migrate");

	assert_string_equal(stack->name, "shop");
	assert_int_equal(stack_service(stack, "mailer")->type, SERVICE_WORKER);
	assert_null(service_source(stack, db));
	assert_string_equal(service_source(stack, site)->path, "app");
	assert_string_equal(service_source(stack, migrate)->path, "sql");
	assert_true(site->publish.on);
	assert_false(db->publish.on);
	assert_int_equal(db->timeout_s, 60);
	assert_int_equal(migrate->timeout_s, 900);
	assert_int_equal(stack_service(stack, "api")->after.count, 2);
}

static void json_gives_the_stack_back(void **state UNUSED)
{
	owned(stack) stack = specs_read(matrix);
	owned(json) json = stack_to_json(stack);
	owned(stack) again = NULL;
	scoped(error) err = { 0 };

	assert_int_equal(stack_from_json(json, &again, &err), 0);
	assert_string_equal(again->digest, stack->digest);
	json_object_set_new(json, "version", json_integer(2));
	assert_int_equal(stack_from_json(json, &again, &err), -1);
	assert_int_equal(stack_from_json(NULL, &again, &err), -1);
}

/* Records hold this form. If it changes, an upgrade of Paddock updates every stack. */
static void the_stored_form_stays_the_same(void **state UNUSED)
{
	owned(stack) stack = specs_read("services: {w: {command: run}}");
	owned(json) json = stack_to_json(stack);
	owned(char) text = json_canonical(json);

	assert_string_equal(text, "{\"name\":\"shop\",\"services\":{\"w\":{\"command\":\"run\","
				  "\"publish\":false,\"replicas\":1,\"timeout\":\"1m\","
				  "\"type\":\"worker\"}},\"version\":1}");
}

static void root_and_etc_survive_the_stored_form(void **state UNUSED)
{
	owned(stack) stack = specs_read("etc: [php, g++, php]\n"
					"services: {a: {command: a, user: root}, b: {command: b}}");
	owned(stack) again = stack_draft(stack);
	owned(char) etc = strings_join(&again->etc, " ");

	assert_string_equal(etc, "g++ php");
	assert_true(stack_service(again, "a")->root);
	assert_false(stack_service(again, "b")->root);
}

static void a_service_that_makes_no_sense_is_refused(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "comand: a",
		  "2:7: unknown key 'comand' in service 's' (did you mean 'command'?)" },
		{ "tpye: static, port: 1", "2:7: unknown key 'tpye'*" },
		{ "command: a, depends_on: [b]", "2:19: *(Paddock calls it 'after')" },
		{ "image: Redis", "2:14: *'Redis' is not the name of an image*" },
		{ "image: 'oci:/etc'", "2:14: *is not the name of an image*" },
		{ "image: 'me:word@r.test/a'", "2:14: *cannot hold credentials*" },
		{ "type: static, port: 1, workdir: /a, image: a", "2:43: *takes no 'image'*" },
		{ "command: a, entrypoint: [b]", "2:19: *an 'entrypoint', but no 'image'*" },
		{ "image: a, entrypoint: b, command: c", "2:17: *would drop 'command'*" },
		{ "command: a, mounts: {/a: state}", "2:19: *has 'mounts', but no 'image'*" },
		{ "image: a, mounts: {/a: /etc}", "2:30: *never names the host*" },
		{ "image: a, mounts: {/a: state/../..}", "2:30: *leads out through '..'*" },
		{ "image: a, mounts: {/a: stately}", "2:30: *never names the host*" },
		{ "image: a, mounts: {/a: src/a}", "2:17: *mounts 'src/a', but has no 'source'*" },
		{ "image: a, mounts: {a: state}", "2:26: 'a' is not an absolute path*" },
		{ "image: a, mounts: {/proc/1: state}", "2:26: *on or below '/proc'*" },
		{ "image: a, mounts: {/a: state, /a/: state}", "2:37: '/a' is mounted on twice*" },
		{ "type: wbe, port: 1", "2:13: *(did you mean 'web'?)" },
		{ "", "2:3: service 's' has type worker, which needs 'command'*" },
		{ "type: web, command: a", "2:3: *needs 'port'*" },
		{ "type: store, command: a", "2:3: *needs 'port' or 'ready'*" },
		{ "type: cron, command: a", "2:3: *needs 'schedule'*" },
		{ "type: static, port: 1, workdir: /state, command: a", "*takes no 'command'*" },
		{ "type: static, port: 1", "*serves files from /src, but has no 'source'*" },
		{ "type: job, command: a, port: 1", "2:30: *takes no 'port'*" },
		{ "command: a, schedule: '* * * * *'", "*takes no 'schedule'*" },
		{ "type: cron, command: a, schedule: daily", "*five fields*" },
		{ "type: cron, command: a, schedule: '@reboot'", "*'@reboot' is no macro*" },
		{ "type: cron, command: a, schedule: '@daily', timezone: Europe/Berln",
		  "*no time zone 'Europe/Berln'*(did you mean 'Europe/Berlin'?)" },
		{ "type: cron, command: a, schedule: '@daily', timezone: ../../etc/passwd",
		  "*not the name of a time zone*" },
		{ "command: a, timezone: UTC", "*takes no 'timezone'*" },
		{ "command: a, fallback: index.html", "*takes no 'fallback'*" },
		{ "type: static, port: 1, workdir: /a, fallback: ../a", "*leads out*" },
		{ "type: static, port: 1, workdir: /a, fallback: a/.env",
		  "*no file that the site serves*" },
		{ "type: static, port: 1, workdir: /a, deploy: restart", "*always overlaps*" },
		{ "command: a, port: 1, deploy: overlap",
		  "*cannot overlap (only a web service can)" },
		{ "command: a, deploy: {replicas: 2}", "*'replicas' on the service itself*" },
		{ "type: web, command: a, port: 1, replicas: 2", "*'deploy: overlap'*" },
		{ "command: a, health: true", "*neither 'port' nor 'ready'*" },
		{ "command: a, health: {http: /}", "*no 'port' for 'http'*" },
		{ "command: a, port: 1, health: /up", "*true, false or a mapping*" },
		{ "command: a, port: 1, health: {http: /, command: b}", "*not both*" },
		{ "command: a, port: 1, health: {retries: 2}", "*calls it 'failures'*" },
		{ "type: job, command: a, health: {command: b}", "*takes no 'health'*" },
		{ "command: a, stop: {signal: SIGSTOP}", "*no signal that ends a program*" },
		{ "command: a, stop: {signal: 0}", "*no signal that ends a program*" },
		{ "command: a, stop: {timeout: 2h}", "*from 1s to 1h*" },
		{ "command: a, secrets: [KEY]", "*lists 'KEY', which is no secret*" },
		{ "command: a, env: {A: '${PADDOCK_URL_S}'}", "*no such service is published*" },
		{ "command: a, env: {A: '${PADDOCK_HOST}'}", "*which Paddock does not set*" },
		{ "command: []", "*is empty*" },
		{ "command: ' '", "*is empty*" },
		{ "command: [a, b: c]", "*each argument*" },
		{ "command: a, port: 65536", "*from 1 to 65535, not '65536'*" },
		{ "command: a, port: 1, replicas: 2", "*cannot have replicas*" },
		{ "command: a, replicas: 101", "*from 1 to 100*" },
		{ "command: a, publish: true", "*no 'port' to publish*" },
		{ "command: a, port: 1, publish: '80:80'", "*true, false or a port*" },
		{ "command: a, ready: {http: /}", "*no 'port' for 'http'*" },
		{ "command: a, port: 1, ready: {http: '/a b'}", "*not the path of a URL*" },
		{ "command: a, port: 1, ready: {http: /, command: b}", "*either*" },
		{ "command: a, user: nobody",
		  "2:25: 'user' in service 's' must be root, not 'nobody' (without 'user', *" },
		{ "command: a, user: 0", "2:25: *must be root, not '0'*" },
		{ "command: a, user: [root]", "2:25: *must be root, not a list*" },
		{ "command: a, timeout: 5", "*has no unit (write 5s*" },
		{ "command: a, timeout: 0s", "*from 1s to 7d*" },
		{ "command: a, source: a/../../b", "*leads out*" },
		{ "command: a, source: /etc", "*outside the repository*" },
		{ "command: a, source: a, workdir: ..", "*leads out*" },
		{ "command: a, workdir: \"/a\\nb\"", "*control character*" },
		{ "command: a, workdir: b", "*works in /src, but has no 'source'*" },
		{ "command: a, after: [s]", "*cycle: s -> s*" },
		{ "command: a, env: {1A: b}", "*not a valid name*" },
		{ "command: a, env: {PADDOCK_STACK: b}", "*reserved*" },
		{ "command: a, env: {A: }", "*variable 'A' has no value*" },
		{ "command: a, env: {A: 'x${B}'}", "*no such secret (write '$${B}'*" },
		{ "command: a, env: [A]", "*NAME=VALUE*" },
		{ "command: a, env: [A=1, A=2]", "*appears twice*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format("services:\n  s: {%s}\n", cases[i][0]);

		specs_assert_refused(text, cases[i][1]);
	}
}

#define SERVICES "services: {s: {command: a}}\n"

static void a_stack_that_makes_no_sense_is_refused(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "name: a\n", "1:1: the stack needs 'services'*" },
		{ "services: {}\n", "*needs a service*" },
		{ "services: {s: }\n", "*service 's' has no value*" },
		{ "services: {My_app: {command: a}}\n",
		  "1:12: service name 'My_app' is not valid*" },
		{ SERVICES "name: a--b\n", "2:7: *not valid*" },
		{ SERVICES "name: a2345678901234567890123456789012345678901\n", "*not valid*" },
		{ SERVICES "name: pr-1\n", "*reserved*" },
		{ SERVICES "version: '3.8'\n", "*must be 1 for this version*" },
		{ SERVICES "etc: [php, /etc/php]\n", "2:12: *'/etc/php' is not the name of a*" },
		{ SERVICES "etc: [php/8.2]\n", "*is not the name of a directory*" },
		{ SERVICES "etc: [..]\n", "*is not the name of a directory*" },
		{ SERVICES "etc: ['']\n", "*is not the name of a directory*" },
		{ SERVICES "verify: {a: }\n", "*check 'a' has no value*" },
		{ "services: {api: {command: a}, b: {command: a, after: [aip]}}",
		  "1:47: *no service of this stack (did you mean 'api'?)" },
		{ "services: {a: {command: a, after: b}, b: {command: a, after: c},\n"
		  "  c: {command: a, after: b}}",
		  "*cycle: b -> c -> b *" },
		{ "services: {a: {command: a, port: 1}, b: {command: a, port: 1}}",
		  "*'a' and 'b' both listen on port 1*" },
		{ "services: {a: {command: a, port: 1, publish: 9},\n"
		  "  b: {command: a, port: 2, publish: 9}}",
		  "2:28: *both publish on port 9*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		specs_assert_refused(cases[i][0], cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_reaches_the_process_as_written),
		cmocka_unit_test(defaults_follow_the_type),
		cmocka_unit_test(json_gives_the_stack_back),
		cmocka_unit_test(the_stored_form_stays_the_same),
		cmocka_unit_test(root_and_etc_survive_the_stored_form),
		cmocka_unit_test(a_service_that_makes_no_sense_is_refused),
		cmocka_unit_test(a_stack_that_makes_no_sense_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
