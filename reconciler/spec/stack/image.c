#include "spec/stack/image.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <regex.h>
#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/yaml/limits.h"

#define HOST_PATTERN "[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?(:[0-9]{1,5})?"
#define PART_PATTERN "[a-z0-9]+(([.]|__?|-+)[a-z0-9]+)*"
#define REFERENCE_PATTERN \
	"^(" HOST_PATTERN "/)?" PART_PATTERN "(/" PART_PATTERN ")*" \
	"(:[A-Za-z0-9_][A-Za-z0-9_.-]{0,127})?(@sha256:[0-9a-f]{64})?$"
#define REGISTRY_PATTERN HOST_PATTERN "(/" PART_PATTERN ")*"
#define DEFAULT_REGISTRY "docker.io"

enum { REFERENCE_LENGTH_MAX = 500 };

static bool matches(const char *text, const char *pattern)
{
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		out_of_memory();

	bool found = regexec(&regex, text, 0, NULL, 0) == 0;

	regfree(&regex);
	return found;
}

/* The text is not quoted back if it may hold a password. */
static int refine_reference(char **reference, struct error *err)
{
	const char *at = strchr(*reference, '@');

	if (strlen(*reference) <= REFERENCE_LENGTH_MAX && matches(*reference, REFERENCE_PATTERN))
		return 0;
	if (at && strchr(at, '/')) {
		error_set(err, FAULT_INPUT, "the name of an image cannot hold credentials");
		return error_hint(err, "they go into the host's 'registry_auth_file'");
	}
	error_set(err, FAULT_INPUT, "'%.100s' is not the name of an image", *reference);
	return error_hint(err,
			  "write [REGISTRY/]NAME[:TAG][@sha256:DIGEST], the name in lower case");
}

const struct type type_image = { &form_text, .refine = refine_reference,
				 .pattern = REFERENCE_PATTERN };

const char *reference_digest(const char *reference)
{
	const char *at = strchr(reference, '@');

	return at ? at + 1 : NULL;
}

char *reference_repository(const char *reference)
{
	const char *slash = strrchr(reference, '/');
	const char *last = slash ? slash : reference;

	return text_slice(reference, (size_t)(last - reference) + strcspn(last, ":@"));
}

/* As for Docker, a first part is a host only if it could not be a user's name. */
static bool starts_with_host(const char *path)
{
	owned(char) first = text_slice(path, strcspn(path, "/"));

	for (const char *at = first; *at; at++)
		if (*at == '.' || *at == ':' || isupper((unsigned char)*at))
			return true;
	return text_equal(first, "localhost");
}

char *reference_full_repository(const char *reference)
{
	owned(char) written = reference_repository(reference);
	const char *path = text_after(written, DEFAULT_REGISTRY "/");

	if (!path && strchr(written, '/') && starts_with_host(written))
		return take(written);
	if (!path)
		path = written;
	return text_format(DEFAULT_REGISTRY "/%s%s", strchr(path, '/') ? "" : "library/", path);
}

bool reference_is_local(const char *reference)
{
	owned(char) repository = reference_full_repository(reference);
	owned(char) host = text_slice(repository, strcspn(repository, ":/"));
	struct in_addr address;

	return text_equal(host, "localhost") ||
	       (inet_pton(AF_INET, host, &address) == 1 && text_after(host, "127."));
}

static int refine_registry(char **entry, struct error *err)
{
	if (text_equal(*entry, IMAGES_ANY) ||
	    (matches(*entry, "^" REGISTRY_PATTERN "$") && starts_with_host(*entry)))
		return 0;
	error_set(err, FAULT_INPUT, "an entry is a registry, or a path in one");
	return error_hint(err, "write it like registry.example.com or registry.example.com/team");
}

const struct type type_registries = { &form_set, .refine = refine_registry,
				      .pattern = "^(\\*|" REGISTRY_PATTERN ")$" };

bool images_allow(const struct strings *allowed, const char *reference)
{
	owned(char) repository = reference_full_repository(reference);

	list_each (entry, allowed)
		if (text_equal(*entry, IMAGES_ANY) || mount_below(repository, *entry))
			return true;
	return false;
}

const char *mount_below(const char *origin, const char *top)
{
	const char *rest = text_after(origin, top);

	if (!rest || !*rest)
		return rest;
	return *rest == '/' ? rest + 1 : NULL;
}

static int refine_target(char **path, struct error *err)
{
	/* The sandbox mounts these paths itself, so one of the two mounts would hide the other. */
	static const char *const taken[] = { "/.paddock", "/dev",   "/proc", "/run/paddock",
					     "/src",	  "/state", "/sys",  "/tmp" };

	if (refine_path(path, err) < 0)
		return -1;
	if (**path != '/')
		return error_set(err, FAULT_INPUT, "'%.60s' is not an absolute path", *path);
	if (text_equal(*path, "/") || text_equal(*path, "/run"))
		return error_set(err, FAULT_INPUT, "nothing can be mounted on '%s' itself", *path);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		if (mount_below(*path, taken[i]))
			return error_set(err, FAULT_INPUT,
					 "nothing can be mounted on or below '%s'", taken[i]);
	return 0;
}

static int refine_origin(char **path, struct error *err)
{
	if (refine_path(path, err) == 0) {
		if (mount_below(*path, "state") || mount_below(*path, "src"))
			return 0;
		error_set(err, FAULT_INPUT,
			  "'%.60s' is in neither the stack's state nor its source", *path);
	}
	return error_hint(err, "write 'state/NAME' or 'src/PATH'; a mount never names the host");
}

static const struct type type_origin = { &form_text, .refine = refine_origin,
					 .pattern = "^(state|src)(/|$)" };

static void read_mount(const struct field_context *context, const struct entry *entry,
		       struct pairs *mounts)
{
	const struct member *member = entry->value;
	owned(char) target = text_copy(entry->key);
	owned(char) origin = NULL;
	scoped(error) err = { 0 };

	if (refine_target(&target, &err) < 0)
		report_error(context->report, member->at, &err);
	else if (pairs_get(mounts, target))
		report_at(context->report, member->at, "'%.60s' is mounted on twice", target);
	else if (type_read(&type_origin, context, member->value, &origin) == 0 && origin)
		pairs_set(mounts, target, origin);
}

static void read_mounts(const struct type *type UNUSED, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	if (node->kind != YAML_NODE_MAPPING)
		field_expected(context, node, "a mapping such as {/var/lib/mysql: state/db}");
	else if (node->members.count > LIMIT_MOUNTS)
		report_at(context->report, context->at, "%s passes the limit of %d mounts",
			  context->name, LIMIT_MOUNTS);
	else
		list_each (entry, &node->members)
			read_mount(context, entry, slot);
}

static json_t *mounts_schema(const struct type *type UNUSED)
{
	return json_pack("{ss s{ss} s{ss ss}}", "type", "object", "propertyNames", "pattern", "^/",
			 "additionalProperties", "type", "string", "pattern", type_origin.pattern);
}

static const struct form form_mounts = { read_mounts, pairs_slot_to_json, mounts_schema,
					 pairs_slot_release };

const struct type type_mounts = { &form_mounts, .overlay = OVERLAY_KEYS };

void image_check_service(const struct field_context *context, const struct yaml_node *node,
			 const struct service *service)
{
	struct report *report = context->report;

	if (service->entrypoint.shell && service->command.argv.count > 0) {
		report_at(report, yaml_node_key_position(node, "entrypoint"),
			  "the 'entrypoint' of %s is text for a shell, which would drop 'command'",
			  context->name);
		report_hint(report, "write the entrypoint as a list");
	}
	if (context->partial || yaml_node_get(node, "image"))
		return;
	if (yaml_node_get(node, "entrypoint")) {
		report_at(report, yaml_node_key_position(node, "entrypoint"),
			  "%s has an 'entrypoint', but no 'image'", context->name);
		report_hint(report, "put the program and its arguments in 'command'");
	}
	if (service->mounts.count > 0) {
		report_at(report, yaml_node_key_position(node, "mounts"),
			  "%s has 'mounts', but no 'image'", context->name);
		report_hint(report, "without one, it finds its files in /state and /src");
	}
}
