#include "compose/stores.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "compose/ports.h"
#include "spec/stack/image.h"

static const struct store {
	const char *image, *server;
	unsigned port;
} stores[] = {
	{ "mariadb", "mariadbd", 3306 },     { "memcached", "memcached", 11211 },
	{ "mongo", "mongod", 27017 },	     { "mysql", "mysqld", 3306 },
	{ "pgvector", "postgres", 5432 },    { "postgis", "postgres", 5432 },
	{ "postgres", "postgres", 5432 },    { "rabbitmq", "rabbitmq-server", 5672 },
	{ "redis", "redis-server", 6379 },   { "timescaledb", "postgres", 5432 },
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

/* An option, a variable or a file of settings may move the server to another port. */
static bool may_have_moved(const json_t *keys)
{
	static const char *const signs[] = { "port\"",	 "port=",  "port_number",    "\"-p",
					     ".conf",	 ".cnf",   "conf.d",	     "/etc/",
					     "sentinel", "socket", "skip-networking" };
	owned(json) settings = json_pack("[O?O?O?]", json_object_get(keys, "command"),
					 json_object_get(keys, "env"),
					 json_object_get(keys, "mounts"));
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

bool is_store(const struct compose_service *service)
{
	return find_store(service) &&
	       (json_object_get(service->json, "port") || json_object_get(service->json, "ready"));
}
