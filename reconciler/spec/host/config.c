#include "spec/host/config.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/fields/quantity.h"
#include "spec/host/url_pattern.h"
#include "spec/stack/children.h"
#include "spec/stack/egress.h"
#include "spec/stack/etc.h"
#include "spec/stack/image.h"
#include "spec/stack/positions.h"
#include "spec/yaml/limits.h"
#include "spec/yaml/parser.h"

enum { DEFAULT_INTERVAL_S = 30, DAY_S = 24 * 3600, HOST_LENGTH_MAX = 64 };

static const char *const runtime_names[] = {
	[RUNTIME_AUTO] = "auto",
	[RUNTIME_SYSTEM] = "system",
	[RUNTIME_EMBEDDED] = "embedded",
	NULL,
};

static int refine_branch(char **branch, struct error *err)
{
	if (name_is_ref(*branch))
		return 0;
	return error_set(err, FAULT_INPUT, "'%.60s' is not a valid name for a branch", *branch);
}

/* It becomes the last part of the audit branch's name. */
static int refine_host(char **host, struct error *err)
{
	size_t length = strspn(*host, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
				      "0123456789._-");

	if (!(*host)[length] && length <= HOST_LENGTH_MAX && name_is_ref(*host))
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not a valid name for a host", *host);
	return error_hint(err, "use at most %d letters, digits, '.', '_' and '-'", HOST_LENGTH_MAX);
}

static const struct type type_cache_size = { &form_amount,
					     .min = 1,
					     .max = (int64_t)1 << 50,
					     .parse = size_parse,
					     .format = size_format,
					     .pattern = SIZE_PATTERN };

static const struct field limits_fields[] = {
	{ "max", &type_stack_count, offsetof(struct host_limits, max), 0,
	  "How many stacks run at once; more wait their turn." },
	{ "max_ttl", &type_ttl, offsetof(struct host_limits, max_ttl_s), 0, "The longest ttl." },
	{ "capacity", &type_capacity, offsetof(struct host_limits, capacity), 0,
	  "The most for each stack and, apart from disk, for all of them together." },
	{ "egress", &type_egress, offsetof(struct host_limits, egress), 0,
	  "The egress that a stack may ask for. The default, *, is anything public." },
	{ "images", &type_registries, offsetof(struct host_limits, images), 0,
	  "The registries, or paths in them, that images may come from. The default, *, is any." },
	{ "etc", &type_etc, offsetof(struct host_limits, etc), 0,
	  "The directories of /etc, by name, that a stack may ask to read. The default is none." },
	{ "build_cache", &type_cache_size, offsetof(struct host_limits, build_cache_bytes), 0,
	  "The most that builds keep of layers, downloads and base images. The default is 10G." },
	{ "root", &type_flag, offsetof(struct host_limits, root), 0,
	  "Whether services and commands may be root inside their stacks. The default is true." },
	{ 0 },
};

static const struct type type_limits = { &form_object, .fields = limits_fields };
static const struct type type_branch = { &form_text, .refine = refine_branch };
static const struct type type_host = { &form_text, .refine = refine_host };
static const struct type type_interval = { &form_duration, .min = 1, .max = DAY_S };
static const struct type type_keep = { &form_duration, .max = 3650 * (int64_t)DAY_S };
static const struct type type_runtime = { &form_choice, .names = runtime_names };

#define AT(member) offsetof(struct config, member)

static const struct field config_fields[] = {
	{ "repo", &type_repo_url, AT(repo), 0, "The repository: any URL or path that git takes." },
	{ "branch", &type_branch, AT(branch), 0,
	  "The branch to follow. The default is the remote's HEAD at the first start." },
	{ "path", &type_directory, AT(path), 0,
	  "The directory of the repository that holds the specs. The default is stacks." },
	{ "repos", &type_repos, AT(repos), 0,
	  "The other repositories, by name, that sources and submodules may come from." },
	{ "trust", &type_trust, AT(trust), 0, "Which heads of the repositories are followed." },
	{ "host", &type_host, AT(host), 0,
	  "This host's name in the audit trail. The default is its name at the first start." },
	{ "interval", &type_interval, AT(interval_s), 0,
	  "How often to fetch. The default is 30s." },
	{ "runtime", &type_runtime, AT(runtime), 0,
	  "Which systemd runs the stacks: the system's, or a private one. The default is auto." },
	{ "url", &type_url_pattern, AT(limits.url), 0,
	  "The URL of a published service, with {service} and {stack}. The default is its port." },
	{ "limits", &type_limits, AT(limits), 0, "What the main branch may ask of this host." },
	{ "children", &type_host_children, AT(children), 0,
	  "What previews and requests that have no parent may have." },
	{ "secrets_dir", &type_host_path, AT(secrets_dir), 0,
	  "Where secrets of kind host are. The default is " CONFIG_DEFAULT_SECRETS "." },
	{ "registry_auth_file", &type_host_path, AT(registry_auth_file), 0,
	  "The credentials for registries, as 'skopeo login' writes them. The default is root's." },
	{ "forge", &type_forge, AT(forge), 0, "Where the repository's pull requests are." },
	{ "notify", &type_notify, AT(notify), 0,
	  "The webhooks that are told when a stack fails, and when it recovers." },
	{ "listen", &type_listen, AT(listen), 0,
	  "ADDRESS:PORT for the API and webhooks. By default there is only the Unix socket." },
	{ "tls", &type_tls, AT(tls), 0, "Makes that address speak HTTPS." },
	{ "plain_http", &type_flag, AT(plain_http), 0,
	  "Allows an address beyond loopback without TLS." },
	{ "front", &type_front_config, AT(front), 0,
	  "Has Paddock run Caddy, which serves the stacks' URLs over HTTPS." },
	{ "console", &type_console_config, AT(console), 0,
	  "Where the console is, and how people sign in." },
	{ "webhook_secret_file", &type_host_path, AT(webhook_secret_file), 0,
	  "The file with the secret that signs webhooks, for a host without a forge." },
	{ "keep_removed", &type_keep, AT(keep_removed_s), 0,
	  "How long a removed stack's data is kept. The default is 7d; 0s keeps none." },
	{ "keep_logs", &type_keep, AT(keep_logs_s), 0,
	  "How long the logs of a stack that has ended can be read. The default is 7d." },
	{ "storage", &type_storage_config, AT(storage), 0,
	  "Where new stacks keep their data: auto, files or {pool: SIZE}. The default is auto." },
	{ "backup", &type_backup_config, AT(backup), 0, "Where backups go." },
	{ 0 },
};

static const struct type type_config = { &form_object, .fields = config_fields };

static int parse_config(const char *path, const struct buffer *contents, struct config *config,
			struct error *err)
{
	scoped(problems) problems = { 0 };
	scoped(trees) trees = { 0 };
	struct report report = { .file = path, .problems = &problems };

	trees_parse(buffer_text(contents), contents->size, &trees, &report);
	list_each (tree, &trees) {
		struct field_context context = { &report, "the host's file", tree->root->at };

		if (tree == trees.items)
			type_read(&type_config, &context, tree->root, config);
		else
			report_at(&report, context.at, "%s takes only one document", context.name);
	}

	const struct yaml_node *limits = trees.count > 0 ?
						 yaml_node_get(trees.items->root, "limits") :
						 NULL;

	/* An empty list is a choice, so only an absent one gets the default. */
	if (!yaml_node_get(limits, "egress"))
		strings_add(&config->limits.egress, EGRESS_ANYWHERE);
	if (!yaml_node_get(limits, "images"))
		strings_add(&config->limits.images, IMAGES_ANY);
	if (!yaml_node_get(limits, "root"))
		config->limits.root = true;
	list_each (repo, &config->repos)
		strings_add(&config->limits.repos, repo->name);
	config->limits.has_front = config->front.on;
	config->limits.console_name = url_host_name(config->console.url);
	if (problems.count == 0 && trees.count > 0)
		front_config_check(&config->front, config->limits.url, config->limits.console_name,
				   trees.items->root, &report);
	if (config->children.access == AUDIENCE_TEAM && !config->front.on)
		report_at(&report, children_key_position(trees.items->root, "access"),
			  "'children.access: team' cannot be enforced without 'front'");
	problems_sort(&problems);
	return problems.count > 0 ? problem_to_error(&problems.items[0], err) : 0;
}

int config_load(const char *path, struct config *config, struct error *err)
{
	const char *file = path ? path : CONFIG_DEFAULT_PATH;
	scoped(buffer) contents = { 0 };
	scoped(config) loaded = { .path = text_copy(CONFIG_DEFAULT_SPECS),
				  .limits.build_cache_bytes = INT64_C(10) << 30,
				  .interval_s = DEFAULT_INTERVAL_S,
				  .keep_removed_s = CONFIG_DEFAULT_KEEP_REMOVED_S,
				  .keep_logs_s = CONFIG_DEFAULT_KEEP_LOGS_S,
				  .secrets_dir = text_copy(CONFIG_DEFAULT_SECRETS) };

	if (file_read(file, LIMIT_FILE_BYTES, &contents, err) < 0) {
		if (path || err->kind != FAULT_MISSING)
			return -1;
		error_release(err);
	}
	if (parse_config(file, &contents, &loaded, err) < 0)
		return -1;
	*config = loaded;
	loaded = (struct config){ 0 };
	return 0;
}

void config_release(struct config *config)
{
	type_release(&type_config, config);
	strings_release(&config->limits.repos);
	pairs_release(&config->limits.addresses);
	text_set(&config->limits.main_address, NULL);
	text_set(&config->limits.console_name, NULL);
}

char *config_console_url(const struct config *config)
{
	if (config->console.url)
		return text_copy(config->console.url);
	return console_default_url(config->listen, config->tls.cert_file != NULL);
}

char *config_front_url(const struct config *config, const char *name)
{
	const char *pattern = config->limits.url;
	unsigned port = pattern ? url_port(pattern) : front_address_port(config->front.https);

	return port && port != FRONT_HTTPS_PORT ? text_format("https://%s:%u", name, port) :
						  text_format("https://%s", name);
}

json_t *config_schema(void)
{
	return type_document_schema(&type_config, "Paddock's host file");
}
