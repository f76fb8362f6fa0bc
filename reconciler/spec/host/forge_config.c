#include "spec/host/forge_config.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/host/repo_url.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static char *github_api(const char *site, const struct strings *segments UNUSED)
{
	const char *host = strstr(site, "://") + strlen("://");

	if (strcasecmp(host, "github.com") == 0 || text_ends_with(host, ".github.com"))
		return text_copy("https://api.github.com");
	if (text_ends_with(host, ".ghe.com"))
		return text_format("https://api.%s", host);
	return text_format("%s/api/v3", site);
}

/* Gitea may be served below a path. */
static char *gitea_api(const char *site, const struct strings *segments)
{
	scoped(buffer) api = { 0 };

	buffer_add_text(&api, site);
	for (size_t i = 0; i + 2 < segments->count; i++)
		buffer_printf(&api, "/%s", segments->items[i]);
	buffer_add_text(&api, "/api/v1");
	return buffer_take(&api);
}

/* How the host's file describes each kind of forge. forge/table.h has what each can do. */
static const struct kind {
	const char *name, *alias;
	const char *keys[2]; /* the credentials that it needs; it takes no others */
	/* The API's URL, from the site and the path of the repository's URL. */
	char *(*default_api)(const char *site, const struct strings *segments);
} kinds[] = {
	[FORGE_GITHUB] = { "github", NULL, { "app_id", "key_file" }, github_api },
	[FORGE_GITEA] = { "gitea", "forgejo", { "token_file" }, gitea_api },
};

static const char *const kind_names[] = { "github", "gitea", "forgejo", NULL };
static const char *const credential_keys[] = { "app_id", "key_file", "token_file" };

static enum forge_kind kind_named(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(kinds); i++)
		if (text_equal(name, kinds[i].name) || text_equal(name, kinds[i].alias))
			return (enum forge_kind)i;
	return FORGE_NONE;
}

static bool needs_key(enum forge_kind kind, const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds[kind].keys); i++)
		if (text_equal(key, kinds[kind].keys[i]))
			return true;
	return false;
}

static void read_kind(const struct type *type, const struct field_context *context,
		      const struct yaml_node *node, void *slot)
{
	unsigned index = 0;

	form_choice.read(type, context, node, &index);
	*(enum forge_kind *)slot = kind_named(node->text);
}

static json_t *kind_to_json(const struct type *type UNUSED, const void *slot)
{
	enum forge_kind kind = *(const enum forge_kind *)slot;

	return kind == FORGE_NONE ? NULL : json_string(kinds[kind].name);
}

static json_t *kind_schema(const struct type *type)
{
	return form_choice.schema(type);
}

static bool consists_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

bool authority_is_loopback(const char *authority)
{
	size_t length = *authority == '[' ? strcspn(authority, "]") + 1 : strcspn(authority, ":");
	owned(char) host = text_format("%.*s", (int)length, authority);
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return text_equal(host, "localhost") || text_equal(host, "[::1]");
}

/* The text is not quoted back: a URL may hold a password. */
static int refine_api(char **api, struct error *err)
{
	const char *plain = text_after(*api, "http://");
	const char *rest = plain ? plain : text_after(*api, "https://");
	owned(char) authority = rest ? text_slice(rest, strcspn(rest, "/")) : NULL;

	if (!rest || !*authority || !consists_of(rest, ALPHANUMERIC "-._~:/[]%"))
		return error_set(
			err, FAULT_INPUT,
			"the forge's API must be an https URL without credentials or query");
	if (plain && !authority_is_loopback(authority)) {
		error_set(err, FAULT_INPUT,
			  "plain http would show the forge's token to the network");
		return error_hint(err, "give 'api' an https URL; http is only for loopback");
	}
	while (text_ends_with(*api, "/"))
		(*api)[strlen(*api) - 1] = '\0';
	return 0;
}

static int refine_repository(char **repository, struct error *err)
{
	owned(char) framed = text_format("/%s/", *repository);
	const char *slash = strchr(*repository, '/');

	if (consists_of(*repository, ALPHANUMERIC "-._/") && slash && !strchr(slash + 1, '/') &&
	    !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../"))
		return 0;
	return error_set(err, FAULT_INPUT, "'%.60s' is not OWNER/NAME", *repository);
}

static int refine_app_id(char **id, struct error *err)
{
	if (consists_of(*id, ALPHANUMERIC "."))
		return 0;
	return error_set(err, FAULT_INPUT, "this is neither an App ID nor a client ID");
}

static int refine_bot(char **login, struct error *err)
{
	owned(char) name = text_slice(*login,
				      strlen(*login) - (text_ends_with(*login, FORGE_BOT_SUFFIX) ?
								strlen(FORGE_BOT_SUFFIX) :
								0));

	if (consists_of(name, ALPHANUMERIC "-._"))
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not the login of a bot", *login);
	return error_hint(err, "write its whole name, as in dependabot or \"dependabot[bot]\"");
}

static int refine_host_path(char **path, struct error *err)
{
	if (**path == '/')
		return refine_path(path, err);
	return error_set(err, FAULT_INPUT, "path '%.60s' is not absolute", *path);
}

static int refine_listen(char **listen, struct error *err)
{
	const char *colon = strrchr(*listen, ':');
	owned(char) host = text_slice(*listen, colon ? (size_t)(colon - *listen) : 0);
	bool bracketed = *host == '[' && text_ends_with(host, "]");
	struct in6_addr address;
	uint64_t port = 0;

	if (bracketed)
		host[strlen(host) - 1] = '\0';
	if (colon && text_to_number(colon + 1, UINT16_MAX, &port) && port > 0 &&
	    inet_pton(bracketed ? AF_INET6 : AF_INET, host + bracketed, &address) == 1)
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not ADDRESS:PORT", *listen);
	return error_hint(err, "write an IP address, as in 127.0.0.1:7420 or \"[::1]:7420\"");
}

static void finish_forge(const struct field_context *context, const struct yaml_node *node,
			 void *object)
{
	const struct forge_config *config = object;

	if (context->partial)
		return;
	if (!yaml_node_get(node, "kind")) {
		report_at(context->report, context->at, "%s needs 'kind'", context->name);
		report_hint(context->report, "the kinds are github, gitea and forgejo");
	}
	if (config->kind == FORGE_NONE)
		return;

	const char *kind = yaml_node_get(node, "kind")->text;

	for (size_t i = 0; i < ARRAY_SIZE(credential_keys); i++) {
		const char *key = credential_keys[i];
		bool needed = needs_key(config->kind, key);

		if (needed && !yaml_node_get(node, key))
			report_at(context->report, context->at, "a forge of kind %s needs '%s'",
				  kind, key);
		if (!needed && yaml_node_get(node, key))
			report_at(context->report, yaml_node_key_position(node, key),
				  "a forge of kind %s takes no '%s'", kind, key);
	}
}

static const struct form form_kind = { read_kind, kind_to_json, kind_schema };

static const struct type type_kind = { &form_kind, .names = kind_names };
static const struct type type_api = { &form_text, .refine = refine_api };
static const struct type type_repository = { &form_text, .refine = refine_repository };
static const struct type type_app_id = { &form_text, .refine = refine_app_id };
static const struct type type_bots = { &form_set, .refine = refine_bot };
const struct type type_host_path = { &form_text, .refine = refine_host_path, .pattern = "^/" };
const struct type type_listen = { &form_text, .refine = refine_listen };

#define AT(member) offsetof(struct forge_config, member)

static const struct field fields[] = {
	{ "kind", &type_kind, AT(kind), 0, "Which forge keeps the repository." },
	{ "api", &type_api, AT(api), 0, "The base URL of its API. The default follows from repo." },
	{ "repository", &type_repository, AT(repository), 0,
	  "OWNER/NAME. The default follows from repo." },
	{ "app_id", &type_app_id, AT(app_id), 0, "GitHub: the App's ID, or its client ID." },
	{ "key_file", &type_host_path, AT(key_file), 0,
	  "GitHub: the file with the App's private key." },
	{ "token_file", &type_host_path, AT(token_file), 0,
	  "Gitea and Forgejo: the file with an access token." },
	{ "webhook_secret_file", &type_host_path, AT(webhook_secret_file), 0,
	  "The file with the secret that signs webhooks." },
	{ "forks", &type_flag, AT(forks), 0,
	  "Whether a fork's pull request runs once a maintainer approves its head." },
	{ "bots", &type_bots, AT(bots), 0,
	  "The bots whose pull requests run. Any other bot's is treated as a fork's." },
	{ 0 },
};

const struct type type_forge = { &form_object, .fields = fields, .finish = finish_forge };

int forge_config_complete(struct forge_config *config, const char *repo, struct error *err)
{
	scoped(repo_url) url = { 0 };

	if (repo)
		repo_url_split(repo, &url);
	if ((!config->api || !config->repository) && url.segments.count < 2) {
		error_set(err, FAULT_INPUT,
			  "the repository's URL does not tell where its forge is");
		return error_hint(err, "give 'forge' both 'api' and 'repository'");
	}
	/* Git is given the token too. */
	if (url.site && text_after(url.site, "http://") &&
	    !authority_is_loopback(url.site + strlen("http://"))) {
		error_set(err, FAULT_INPUT,
			  "plain http would show the forge's token to the network");
		return error_hint(err,
				  "give 'repo' an https or SSH URL; http is only for loopback");
	}
	if (!config->api)
		config->api = kinds[config->kind].default_api(url.site, &url.segments);
	if (!config->repository)
		config->repository = repo_url_full_name(&url);
	return refine_api(&config->api, err) < 0 ? -1 : refine_repository(&config->repository, err);
}

char *forge_config_site(const struct forge_config *config)
{
	const char *api = config->api;
	const char *below_api = text_after(api, "https://api.");

	if (text_ends_with(api, "/api/v1") || text_ends_with(api, "/api/v3"))
		return text_slice(api, strlen(api) - strlen("/api/v1"));
	return below_api ? text_format("https://%s", below_api) : text_copy(api);
}

void forge_config_copy(struct forge_config *copy, const struct forge_config *config)
{
	*copy = (struct forge_config){
		.kind = config->kind,
		.api = text_copy(config->api),
		.repository = text_copy(config->repository),
		.app_id = text_copy(config->app_id),
		.key_file = text_copy(config->key_file),
		.token_file = text_copy(config->token_file),
		.webhook_secret_file = text_copy(config->webhook_secret_file),
		.forks = config->forks,
	};
	strings_extend(&copy->bots, &config->bots);
}

bool forge_config_inherit(struct forge_config *config, const char *url,
			  const struct forge_config *host, const char *host_url)
{
	scoped(forge_config) shared = { 0 };
	scoped(repo_url) known = { 0 };
	scoped(repo_url) other = { 0 };
	scoped(error) ignored = { 0 };

	forge_config_copy(&shared, host);
	repo_url_split(host_url, &known);
	repo_url_split(url, &other);
	if (host->kind == FORGE_NONE || other.segments.count < 2 ||
	    forge_config_complete(&shared, host_url, &ignored) < 0)
		return false;

	owned(char) api = kinds[host->kind].default_api(other.site, &other.segments);
	/* GitHub's API follows from the host's name alone, whatever the scheme. */
	bool is_downgrade = text_after(other.site, "http://") && !text_after(api, "http://");

	if ((is_downgrade || !text_equal(api, shared.api)) &&
	    !repo_url_shares_server(&known, &other))
		return false;
	text_move(&shared.repository, repo_url_full_name(&other));
	forge_config_copy(config, &shared);
	return true;
}

json_t *forge_config_to_json(const struct forge_config *config)
{
	json_t *json = type_to_json(&type_forge, config);

	return json ? json : json_object();
}

static bool has_credentials(const json_t *json, enum forge_kind kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(credential_keys); i++)
		if (needs_key(kind, credential_keys[i]) && !json_get_text(json, credential_keys[i]))
			return false;
	return true;
}

int forge_config_from_json(const json_t *json, struct forge_config *config, struct error *err)
{
	*config = (struct forge_config){
		.kind = kind_named(json_get_text(json, "kind")),
		.api = text_copy(json_get_text(json, "api")),
		.repository = text_copy(json_get_text(json, "repository")),
		.app_id = text_copy(json_get_text(json, "app_id")),
		.key_file = text_copy(json_get_text(json, "key_file")),
		.token_file = text_copy(json_get_text(json, "token_file")),
		.webhook_secret_file = text_copy(json_get_text(json, "webhook_secret_file")),
		.forks = json_get_flag(json, "forks"),
	};
	json_get_strings(json, "bots", &config->bots);
	if (config->kind != FORGE_NONE && has_credentials(json, config->kind))
		return 0;
	forge_config_release(config);
	error_set(err, FAULT_INPUT, "this host has no forge");
	return error_hint(err, "add 'forge' to the host's file");
}

void forge_config_release(struct forge_config *config)
{
	type_release(&type_forge, config);
	*config = (struct forge_config){ 0 };
}
