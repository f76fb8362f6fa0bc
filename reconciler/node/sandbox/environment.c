#include "node/sandbox/environment.h"

#include "base/text.h"
#include "node/sandbox/api_access.h"
#include "node/sandbox/credentials.h"
#include "node/sandbox/root.h"
#include "spec/stack/egress.h"
#include "spec/stack/env.h"
#include "spec/stack/gateways.h"
#include "spec/stack/ports.h"

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static void add_basics(struct pairs *env)
{
	pairs_set(env, "PATH", DEFAULT_PATH);
	pairs_set(env, "HOME", ROOT_HOME);
	pairs_set(env, "USER", ROOT_USER);
	pairs_set(env, "LANG", "C.UTF-8");
}

/* No LANG, since the image may lack the locale. */
static void add_images_own(const struct image *image, struct pairs *env)
{
	pairs_set(env, "PATH", DEFAULT_PATH);
	pairs_set(env, "HOME", image->home);
	pairs_set(env, "USER", image->user ? image->user : ROOT_USER);
	pairs_extend(env, &image->env);
}

/* Adds the variables that lead a program to the egress proxy of its network. */
static void add_proxy(const struct stack *spec, struct pairs *env)
{
	static const char *const keys[] = { "HTTP_PROXY", "HTTPS_PROXY", "http_proxy",
					    "https_proxy" };
	scoped(buffer) direct = { 0 };
	scoped(strings) names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		pairs_setf(env, keys[i], "http://127.0.0.1:%d", EGRESS_PORT);
	buffer_add_text(&direct, "localhost,127.0.0.1,::1");
	stack_host_names(spec, &names);
	list_each (name, &names)
		buffer_printf(&direct, ",%s", *name);
	pairs_set(env, "NO_PROXY", buffer_text(&direct));
	pairs_set(env, "no_proxy", buffer_text(&direct));
	pairs_set(env, "NODE_USE_ENV_PROXY", "1");
}

static void add_gateways(const struct stack *spec, struct pairs *env)
{
	list_each (gateway, &spec->gateways) {
		owned(char) key = env_gateway_variable(gateway->name);
		owned(char) address = gateway_address(gateway);

		pairs_set(env, key, address);
	}
}

/* Adds Paddock's own variables, which the spec cannot replace. */
static void add_own(const struct sandbox_command *command, struct pairs *env)
{
	const struct record *record = command->record;

	pairs_set(env, "PADDOCK_STACK", record->name);
	pairs_setf(env, "PADDOCK_SLICE", "%u", MAX(record->release->terms.slice, 1U));
	pairs_setf(env, "PADDOCK_SLICES", "%u", MAX(record->release->spec->slices, 1U));
	if (command->service) {
		pairs_set(env, "PADDOCK_SERVICE", command->service->name);
		pairs_setf(env, "PADDOCK_REPLICA", "%u", MAX(command->replica, 1U));
	}
	if (command->port)
		pairs_setf(env, "PORT", "%u", command->port);
	add_gateways(record->release->spec, env);

	scoped(service_ports) ports = { 0 };

	service_ports_of_stack(&ports, record->release->spec);
	list_each (port, &ports) {
		owned(char) url = record_url(record, port->name);
		owned(char) key = env_url_variable(port->name);

		if (url)
			pairs_set(env, key, url);
	}
}

static void add_port(const struct service *service, struct pairs *env)
{
	if (service && service->port)
		pairs_setf(env, "PORT", "%u", service->port);
}

/* Gives ${PORT} the value that $PORT will have. In the spec's own PORT, it is the one replaced. */
static void resolve_port(const struct pairs *env, const struct pairs *written, struct pairs *values)
{
	if (pairs_get(env, "PORT"))
		pairs_set(values, "PORT", pairs_get(env, "PORT"));
	if (!pairs_get(written, "PORT"))
		return;

	owned(char) port = env_expand(pairs_get(written, "PORT"), values);

	pairs_set(values, "PORT", port);
}

/* Adds the service's secrets, and then the variables of the spec. */
static void add_declared(const struct sandbox_command *command, const struct pairs *secrets,
			 struct pairs *env)
{
	const struct stack *spec = command->record->release->spec;
	scoped(pairs) written = { 0 };
	scoped(pairs) values = { 0 };

	list_each (secret, secrets)
		if (service_has_secret(command->service, secret->key))
			pairs_set(&values, secret->key, secret->value);
	pairs_extend(env, &values);
	/* An optional secret that is unset is no variable, but a reference to it is empty. */
	list_each (secret, &spec->secrets)
		if (!pairs_get(secrets, secret->name))
			pairs_set(&values, secret->name, "");
	env_list_own_variables(spec, &values);
	add_own(command, &values);
	service_environment(spec, command->service, &written);
	if (!command->port)
		resolve_port(env, &written, &values);
	list_each (variable, &written) {
		owned(char) value = env_expand(variable->value, &values);

		pairs_set(env, variable->key, value);
	}
	if (pairs_get(&written, "PORT"))
		pairs_set(env, "PORT", pairs_get(&values, "PORT"));
}

int environment_build(const struct host *host, const struct sandbox_command *command,
		      const struct image *image, struct strings *into, struct error *err)
{
	const struct record *record = command->record;
	scoped(pairs) env = { 0 };
	scoped(pairs) secrets = { 0 };

	if (credentials_read(host, record, &secrets, err) < 0)
		return -1;

	/* The spec may replace these, but not those of add_own(). */
	if (image)
		add_images_own(image, &env);
	else
		add_basics(&env);
	if (command_is_root(command)) {
		pairs_set(&env, "USER", "root");
		if (image && !pairs_get(&image->env, "HOME"))
			pairs_set(&env, "HOME", "/root");
	}
	add_port(command->service, &env);
	if (record->release->spec->egress.count > 0)
		add_proxy(record->release->spec, &env);
	api_access_environment(record, &env);
	add_declared(command, &secrets, &env);
	add_own(command, &env);
	if (command->env)
		pairs_extend(&env, command->env);
	list_each (variable, &env)
		strings_addf(into, "%s=%s", variable->key, variable->value);
	return 0;
}

void environment_of_build(const struct build *build, const struct pairs *secrets,
			  struct strings *into)
{
	scoped(pairs) env = { 0 };
	scoped(pairs) values = { 0 };

	add_basics(&env);
	if (build->egress.count > 0)
		add_proxy(&(struct stack){ 0 }, &env);
	/* An optional secret without a value is unset, and its ${NAME} is empty. */
	list_each (name, &build->secrets)
		pairs_set(&values, *name, "");
	pairs_extend(&values, secrets);
	pairs_extend(&env, secrets);
	list_each (variable, &build->env) {
		owned(char) value = env_expand(variable->value, &values);

		pairs_set(&env, variable->key, value);
	}
	list_each (variable, &env)
		strings_addf(into, "%s=%s", variable->key, variable->value);
}
