#include "compose/stores.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "compose/ports.h"
#include "spec/stack/image.h"

static const struct store {
	const char *image, *server;
	unsigned port;
	bool starts_twice; /* the first time without its port */
} stores[] = {
	{ "mariadb", "mariadbd", 3306, true },	{ "memcached", "memcached", 11211 },
	{ "mongo", "mongod", 27017 },		{ "mysql", "mysqld", 3306, true },
	{ "pgvector", "postgres", 5432, true }, { "postgis", "postgres", 5432, true },
	{ "postgres", "postgres", 5432, true }, { "rabbitmq", "rabbitmq-server", 5672 },
	{ "redis", "redis-server", 6379 },	{ "timescaledb", "postgres", 5432, true },
	{ "valkey", "valkey-server", 6379 },
};

static const struct store *find_store(const struct compose_service *service)
{
	const char *image = json_get_text(service->json, "image");
	owned(char) repository = image ? reference_repository(image) : NULL;

	for (size_t i = 0; repository && !service->is_job && i < ARRAY_SIZE(stores); i++)
		if (text_equal(path_name(repository), stores[i].image))
			return json_object_get(service->json, "replicas") ? NULL : &stores[i];
	return NULL;
}

/* The same images also run clients, such as a backup. */
static bool runs_server(const json_t *keys, const struct store *store)
{
	const char *program = json_string_value(
		json_array_get(json_object_get(keys, "command"), 0));

	return !json_object_get(keys, "entrypoint") &&
	       (!program || *program == '-' || text_equal(program, store->server) ||
		text_equal(program, "mysqld"));
}

/* An `env_file` often gives a database the variables of other services too, such as PORT. */
static bool is_read_by_server(const char *variable)
{
	static const char *const endings[] = { "PGPORT",     "_ARGS",	     "_FLAGS",
					       "_NODE_PORT", "_PORT_NUMBER", "_TCP_PORT" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (text_ends_with(variable, endings[i]))
			return true;
	return false;
}

/* An option, a variable or a file of settings may move the server to another port. */
static bool may_have_moved(const json_t *keys)
{
	static const char *const signs[] = { "port\"", "port=",	   "port ",  "port_number",
					     "\"-p",   ".conf",	   ".cnf",   "conf.d",
					     "/etc/",  "sentinel", "socket", "skip-networking" };
	owned(json) settings = json_pack("[O?O?]", json_object_get(keys, "command"),
					 json_object_get(keys, "mounts"));
	const char *name = NULL;
	json_t *value = NULL;

	json_object_foreach (json_object_get(keys, "env"), name, value)
		if (is_read_by_server(name))
			json_array_append_new(settings, json_pack("{sO}", name, value));

	owned(char) text = json_canonical(settings);

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (strcasestr(text, signs[i]))
			return true;
	return false;
}

void add_usual_port(struct compose_service *service)
{
	const struct store *store = find_store(service);

	if (store && !json_object_get(service->json, "port") && runs_server(service->json, store) &&
	    !may_have_moved(service->json))
		add_port(service, store->port, yaml_node_key_position(service->node, "image"));
}

/* Whether a stock Mongo has a user to make or scripts to run at its first start. */
static bool prepares_mongo(const json_t *keys)
{
	owned(char) text = json_canonical(keys);

	/* It may never listen on 127.0.0.2, and a check that starts a replica set must come first.
	 */
	if (strstr(text, "--bind_ip\"") || strstr(text, "--bind_ip=") || strstr(text, ".conf") ||
	    strstr(text, "initiate"))
		return false;
	return strstr(text, "MONGO_INITDB_ROOT_USERNAME") ||
	       strstr(text, "/docker-entrypoint-initdb.d");
}

void await_first_start(struct compose_service *service)
{
	const struct store *store = find_store(service);
	json_t *keys = service->json, *check = json_object_get(keys, "ready");

	if (!store || json_get_number(keys, "port") != store->port || !runs_server(keys, store))
		return;

	bool is_mongo = text_equal(store->image, "mongo") && prepares_mongo(keys);

	if (check && (store->starts_twice || is_mongo)) {
		json_object_update(object_at(keys, "health"), check);
		json_object_del(keys, "ready");
	}
	if (is_mongo)
		json_object_set_new(keys, "ready",
				    json_pack("{s[sss]}", "command", "bash", "-c",
					      ": </dev/tcp/127.0.0.2/27017"));
}

bool is_store(const struct compose_service *service)
{
	return find_store(service) &&
	       (json_object_get(service->json, "port") || json_object_get(service->json, "ready"));
}
