#include "spec/stack/image.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <regex.h>
#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"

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
bool service_mounts_in(const struct service *service, const char *path)
{
	for (size_t i = 0; service && i < service->mounts.count; i++)
		if (mount_below(service->mounts.items[i].target, path))
			return true;
	return false;
}

int reference_check(const char *reference, struct error *err)
{
	const char *at = strchr(reference, '@');

	if (strlen(reference) <= REFERENCE_LENGTH_MAX && matches(reference, REFERENCE_PATTERN))
		return 0;
	if (at && strchr(at, '/')) {
		error_set(err, FAULT_INPUT, "the name of an image cannot hold credentials");
		return error_hint(err, "they go into the host's 'registry_auth_file'");
	}
	error_set(err, FAULT_INPUT, "'%.100s' is not the name of an image", reference);
	return error_hint(err,
			  "write [REGISTRY/]NAME[:TAG][@sha256:DIGEST], the name in lower case");
}

static int refine_reference(char **reference, struct error *err)
{
	return reference_check(*reference, err);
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

bool image_is_named(const struct yaml_node *service)
{
	return yaml_node_get(service, "image") || yaml_node_get(service, "dockerfile");
}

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
	if (yaml_node_get(node, "image") && yaml_node_get(node, "dockerfile"))
		report_at(report, yaml_node_key_position(node, "dockerfile"),
			  "%s has both 'image' and 'dockerfile'", context->name);
	if (context->partial || image_is_named(node))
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
