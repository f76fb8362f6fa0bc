#include "reader/process.h"

#include "base/text.h"
#include "model/terms.h"
#include "reader/modes.h"
#include "source/submodules.h"
#include "spec/fields/time_zone.h"
#include "spec/stack/children.h"
#include "worker/privileges.h"

static struct {
	char *repository;
	struct config config;
	struct source_cache *cache;
} reader;

static const struct codec_field limits_fields[] = {
	{ "max", &codec_unsigned, offsetof(struct host_limits, max) },
	{ "max_ttl_s", &codec_int64, offsetof(struct host_limits, max_ttl_s) },
	{ "capacity", &codec_capacity, offsetof(struct host_limits, capacity) },
	{ "egress", &codec_strings, offsetof(struct host_limits, egress) },
	{ "images", &codec_strings, offsetof(struct host_limits, images) },
	{ "etc", &codec_strings, offsetof(struct host_limits, etc) },
	{ "repos", &codec_strings, offsetof(struct host_limits, repos) },
	{ "addresses", &codec_pairs, offsetof(struct host_limits, addresses) },
	{ "main_address", &codec_text, offsetof(struct host_limits, main_address) },
	{ "root", &codec_bool, offsetof(struct host_limits, root) },
	{ "url", &codec_text, offsetof(struct host_limits, url) },
	{ "has_front", &codec_bool, offsetof(struct host_limits, has_front) },
	{ "console_name", &codec_text, offsetof(struct host_limits, console_name) },
	{ 0 },
};

static const struct codec codec_limits = { CODEC_STRUCT(host_limits, limits_fields) };

json_t *reader_setup(const char *title, uid_t user, size_t memory_bytes, const char *repository,
		     const struct config *config, const char *main_url)
{
	struct host_limits limits = config->limits;

	submodules_list_addresses(config, main_url, &limits);

	json_t *written = codec_write(&codec_limits, &limits);

	pairs_release(&limits.addresses);
	free(limits.main_address);
	return json_pack("{ss sI sI so so so so sI sb}", "title", title, "user", (json_int_t)user,
			 "memory_bytes", (json_int_t)memory_bytes, "repository",
			 json_text(repository), "path", json_text(config->path), "limits", written,
			 "children", children_to_json(&config->children), "keep_removed_s",
			 (json_int_t)config->keep_removed_s, "forks", config->forge.forks);
}

int reader_configure(const json_t *setup, struct error *err)
{
	struct config *config = &reader.config;

	source_cache_free(reader.cache);
	reader.cache = source_cache_new();
	text_set(&reader.repository, json_get_text(setup, "repository"));
	config_release(config);
	*config = (struct config){ .path = text_copy(json_get_text(setup, "path")),
				   .keep_removed_s = json_get_number(setup, "keep_removed_s"),
				   .forge.forks = json_get_flag(setup, "forks") };
	if (codec_read(&codec_limits, json_object_get(setup, "limits"), &config->limits, err) < 0)
		return -1;
	return children_from_json(json_object_get(setup, "children"), &config->children, err);
}

static int confine(const json_t *setup, struct error *err)
{
	const struct confinement confinement = {
		.user = (uid_t)json_get_number(setup, "user"),
		.extra_group = GROUP_READERS,
		.root = reader.repository,
		.memory_bytes = (size_t)json_get_number(setup, "memory_bytes"),
	};
	struct repo *repo = NULL;

	/* This starts libgit2, which may need files of the host for that. */
	if (reader_open_repo(&repo, err) < 0)
		return -1;
	repo_free(repo);
	time_zones_load();
	if (modes_admit_group(reader.repository, GROUP_READERS, err) < 0 ||
	    privileges_drop(&confinement, err) < 0)
		return -1;
	text_set(&reader.repository, "/");
	return 0;
}

int reader_prepare(const json_t *setup, struct error *err)
{
	if (reader_configure(setup, err) == 0 && confine(setup, err) == 0)
		return 0;
	/* This failure answers the first request, and must not pass for a fault of that input. */
	err->kind = FAULT_TRANSIENT;
	return error_wrap(err, "cannot start the reader");
}

int reader_open_repo(struct repo **out, struct error *err)
{
	return repo_open_own(reader.repository, out, err);
}

const struct config *reader_config(void)
{
	return &reader.config;
}

struct source_cache *reader_cache(void)
{
	return reader.cache;
}
