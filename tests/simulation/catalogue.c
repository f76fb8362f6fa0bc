/* Every release that a history can meet, worked out once by the real readers. */
#include <inttypes.h>

#include "base/text.h"
#include "simulation.h"
#include "source/parent.h"
#include "source/resolve.h"
#include "spec/stack/inherit.h"

#define EGRESS "api.example.com:443"

const struct policy policies[VERSIONS] = {
	{ .max = 3, .ttl_s = 7200, .grants = { true, true, true, 1024 * MIB } },
	{ .max = 2, .ttl_s = 3600, .grants = { .egress = true, .memory_bytes = 512 * MIB } },
	{ .max = 1, .ttl_s = 1800, .grants = { .secret = true, .memory_bytes = 1024 * MIB } },
};

const struct policy hosts[HOSTS] = {
	{ .max = 7, .grants = { true, true, true } },
	{ .max = 4, .ttl_s = 3600, .grants = { true, false, true, 768 * MIB } },
};

const struct grants asked[VERSIONS] = {
	{ true, true, true, 1024 * MIB },
	{ .egress = true, .memory_bytes = 256 * MIB },
	{ .memory_bytes = 256 * MIB },
};

const char *const names[NAMES] = {
	[PARENT] = "shop",	  [SECOND] = "blog",	 [THIRD] = "wiki",
	[RENAMED] = "news",	  [TEMPORARY] = "trial", [FIRST_CHILD] = "kid-1",
	[SECOND_CHILD] = "kid-2", [PREVIEW] = "preview", [REQUEST] = "try",
};

static void add_grants(const struct grants *grants, const char *secrets, struct buffer *text)
{
	buffer_printf(text, "capacity: {memory: %" PRId64 "M}, ", grants->memory_bytes / MIB);
	if (grants->secret)
		buffer_printf(text, "secrets: %s, ", secrets);
	if (grants->egress)
		buffer_add_text(text, "egress: ['" EGRESS "'], ");
	if (grants->github)
		buffer_add_text(text, "github: {contents: write}, ");
}

static struct spec_file *make_file(int kind, int version)
{
	owned(char) path = text_format("stacks/%s.yaml", names[kind]);
	scoped(buffer) text = { 0 };

	buffer_add_text(&text, "{");
	if (kind == PARENT) {
		buffer_add_text(&text, "children: {");
		add_grants(&policies[version].grants, "[KEY]", &text);
		buffer_printf(&text, "state: true, max: %u, max_ttl: %" PRId64 "s}, ",
			      policies[version].max, policies[version].ttl_s);
	} else {
		add_grants(&asked[version], "{KEY: host}", &text);
	}
	if (kind >= FIRST_CHILD)
		buffer_add_text(&text, "parent: shop, ");
	if (kind == RENAMED)
		buffer_add_text(&text, "renamed_from: blog, ");
	/* One lasting stack gains a `ttl` in its last version. */
	if (kind == TEMPORARY || (kind == THIRD && version == VERSIONS - 1))
		buffer_add_text(&text, "ttl: 1h, ");
	buffer_printf(&text, "services: {api: {command: run %d}}}", version);
	return spec_file_parse(path, &text);
}

static int no_source(const void *context UNUSED, const struct source *source UNUSED,
		     struct release_sources *found UNUSED, struct error *err)
{
	return error_set(err, FAULT_MISSING, "the simulation has no sources");
}

/* A main branch with the parent in one version and, unless it is elsewhere, one other stack. */
static struct desired *read_main(const struct config *config, int policy, int kind, int version)
{
	owned(char) revision = text_format("%040d", version);
	struct desired *main = desired_new(revision, "git:dev@example.test");
	scoped(spec_files) files = { 0 };
	scoped(error) err = { 0 };

	map_put(&files.by_path, "stacks/shop.yaml", make_file(PARENT, policy));
	if (kind != PARENT && kind < PREVIEW)
		map_put(&files.by_path, "stacks/other.yaml", make_file(kind, version));
	if (resolve_files(&(struct resolve_query){ &files.by_path, "stacks", NULL, &config->limits,
						   no_source },
			  main, &err) < 0)
		abort();
	return main;
}

/* A preview or a request is cut down to what is allowed, where a declared child is refused. */
static struct release *make_guest(const struct config *config, const struct stack *parent, int kind,
				  int version)
{
	struct spec_file *file = make_file(kind, version);
	owned(char) revision = text_format("%040d", version);
	scoped(problems) problems = { 0 };
	struct report report = { .file = "", .problems = &problems };
	owned(stack) draft = inherit(&(struct inheritance){ parent }, file->documents.items[0].root,
				     names[kind], &report);
	scoped(terms) terms = { .own_digest = text_copy(revision) };
	scoped(cuts) cuts = { 0 };

	origin_copy(&terms.origin,
		    &(struct origin){ .kind = kind == PREVIEW ? ORIGIN_PULL : ORIGIN_REQUEST,
				      .key = (char *)names[kind],
				      .number = kind == PREVIEW,
				      .actor = "gitea:dev" });
	parent_apply_bounds(config, parent, draft, &terms, &cuts);
	stack_seal(draft);
	spec_file_free(file);
	return release_new(draft, &terms, NULL, revision, "stacks", "stacks/all.yaml");
}

static void load_setting(struct setting *setting, const struct config *config, int policy)
{
	owned(desired) alone = read_main(config, policy, PARENT, policy);
	const struct release *parent = map_get(&alone->releases, names[PARENT]);

	setting->parent = stack_ref(map_get(&alone->parents, names[PARENT]));
	for (int kind = 0; kind < NAMES; kind++)
		for (int version = 0; version < VERSIONS; version++) {
			owned(desired) main = read_main(config, policy, kind, version);

			setting->releases[kind][version] =
				kind < PREVIEW ?
					release_ref(map_get(&main->releases, names[kind])) :
				parent ? make_guest(config, parent->spec, kind, version) :
					 NULL;
		}
}

void catalogue_load(struct catalogue *catalogue)
{
	for (int host = 0; host < HOSTS; host++) {
		struct host_limits *limits = &catalogue->configs[host].limits;

		limits->max = hosts[host].max;
		limits->max_ttl_s = hosts[host].ttl_s;
		limits->capacity.memory_bytes = hosts[host].grants.memory_bytes;
		if (hosts[host].grants.egress)
			strings_add(&limits->egress, EGRESS);
		for (int policy = 0; policy < VERSIONS; policy++)
			load_setting(&catalogue->settings[host][policy], &catalogue->configs[host],
				     policy);
	}
}

static void setting_release(struct setting *setting)
{
	stack_free(setting->parent);
	for (int kind = 0; kind < NAMES; kind++)
		for (int version = 0; version < VERSIONS; version++)
			release_free(setting->releases[kind][version]);
}

void catalogue_release(struct catalogue *catalogue)
{
	for (int host = 0; host < HOSTS; host++) {
		strings_release(&catalogue->configs[host].limits.egress);
		for (int policy = 0; policy < VERSIONS; policy++)
			setting_release(&catalogue->settings[host][policy]);
	}
}
