#include "node/front/caddy_unit.h"

#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/front/caddy_config.h"
#include "node/front/caddy_faults.h"
#include "node/front/caddy_paths.h"
#include "node/front/wildcard.h"
#include "node/systemd/unit.h"
#include "worker/privileges.h"

enum { FILE_MAX = 4 << 20 };

_Static_assert(USER_FRONT == 2000013, "paddock_front.service has this number");

json_t *caddy_unit_arguments(const char *data_dir, const struct config *config)
{
	const struct front_config *front = &config->front;

	if (!front->on)
		return json_pack("{ss}", "data_dir", data_dir);
	return json_pack("{ss so ss ss ss* ss* ss* ss*}", "data_dir", data_dir, "caddy",
			 caddy_config(config), "http", front->http, "https", front->https,
			 "acme_ca_file", front->acme_ca_file, "cert_file",
			 front->wildcard.cert_file, "key_file", front->wildcard.key_file, "pattern",
			 config->limits.url);
}

/* The certificates stay, so that a front which is set up again need not ask for them anew. */
static int remove_unit(struct host *host, struct error *err)
{
	owned(char) directory = host_path(host, CADDY_DIRECTORY);

	return units_stop_matching(host, CADDY_UNIT, err) < 0 ? -1 : tree_remove(directory, err);
}

static int make_directory(const struct host *host, const char *name, struct error *err)
{
	owned(char) path = host_path(host, name);

	return directory_make(path, 0755, err);
}

static int make_link(const struct host *host, const char *name, const char *target,
		     struct error *err)
{
	owned(char) path = host_path(host, name);

	return file_link(path, target, err);
}

/* The storage is an entry of a directory of root's, so Caddy cannot put a link in its place. */
static int make_directories(const struct host *host, struct error *err)
{
	owned(char) storage = layout_path(host_data_dir(host), CADDY_STORAGE);

	if (directory_make(storage, 0700, err) < 0)
		return -1;
	if (lchown(storage, USER_FRONT, USER_FRONT) < 0)
		return error_errno(err, "cannot give '%s' to the front's user", storage);
	if (make_directory(host, CADDY_DATA_MOUNT, err) < 0 ||
	    make_directory(host, CADDY_STORAGE_MOUNT, err) < 0 ||
	    make_link(host, CADDY_DATA_LINK, host_data_dir(host), err) < 0)
		return -1;
	return make_link(host, CADDY_STORAGE_LINK, storage, err);
}

static bool has_text(const struct host *host, const char *name, const char *text)
{
	owned(char) path = host_path(host, name);
	scoped(buffer) present = { 0 };
	scoped(error) absent = { 0 };

	return file_read(path, FILE_MAX, &present, &absent) == 0 &&
	       text_equal(buffer_text(&present), text);
}

/* Only Caddy can read the file. One that has the text is left alone, or Caddy would reload it. */
static int put_text(const struct host *host, const char *name, const char *text, struct error *err)
{
	const struct file_options options = { .mode = 0400, .owner = USER_FRONT };
	owned(char) path = host_path(host, name);

	return has_text(host, name, text) ? 0 : file_replace_text(path, text, options, err);
}

static int put_config(const struct host *host, const json_t *arguments,
		      const struct wildcard *wildcard, struct error *err)
{
	owned(json) caddy = json_deep_copy(json_object_get(arguments, "caddy"));

	if (wildcard->is_usable)
		caddy_config_add_certificate(caddy, buffer_text(&wildcard->chain),
					     buffer_text(&wildcard->key));

	owned(char) text = json_canonical(caddy);

	return put_text(host, CADDY_CONFIG, text, err);
}

/*
 * Other settings need a new start, because a running Caddy that refuses them would keep the old
 * ones without a sign. A renewed wildcard needs none, and one that is unusable replaces nothing.
 */
static int configure(struct host *host, const json_t *arguments, const struct wildcard *wildcard,
		     struct error *err)
{
	const char *ca_file = json_get_text(arguments, "acme_ca_file");
	scoped(buffer) ca = { 0 };

	if (ca_file && file_read(ca_file, FILE_MAX, &ca, err) < 0)
		return error_wrap(err, "cannot use the front's 'acme_ca_file'");

	owned(char) caddy = json_canonical(json_object_get(arguments, "caddy"));
	owned(char) settings = text_format("%s%s", caddy, buffer_text(&ca));
	owned(char) stamp = digest_text(settings);

	if (has_text(host, CADDY_STAMP, stamp))
		return wildcard->is_usable ? put_config(host, arguments, wildcard, err) : 0;
	if (remove_unit(host, err) < 0 || make_directories(host, err) < 0 ||
	    (ca_file && put_text(host, CADDY_ACME_CA, buffer_text(&ca), err) < 0) ||
	    put_config(host, arguments, wildcard, err) < 0)
		return -1;
	return put_text(host, CADDY_STAMP, stamp, err);
}

/* A unit that has failed is left to systemd, which starts it again every second. */
static int start(struct host *host, const json_t *arguments, struct error *err)
{
	const char *http = json_get_text(arguments, "http");
	const char *https = json_get_text(arguments, "https");
	scoped(units) units = { 0 };
	bool listens = false;

	if (units_list(host, CADDY_UNIT, &units, err) < 0)
		return -1;
	if (!unit_is_running(units_find(&units, CADDY_UNIT)) &&
	    (caddy_require_program(err) < 0 || caddy_require_addresses(http, https, err) < 0 ||
	     make_directories(host, err) < 0 || unit_start(host, CADDY_UNIT, err) < 0))
		return -1;
	if (unit_await_start(host, CADDY_UNIT, &listens, err) < 0)
		return -1;
	if (listens)
		return 0;
	if (caddy_require_program(err) < 0 || caddy_require_addresses(http, https, err) < 0)
		return -1;
	return caddy_explain_failure(host, err);
}

/* A faulty wildcard is reported, and the other names are served all the same. */
static int run_unit(struct host *host, const json_t *arguments, struct error *err)
{
	owned(char) cert_file = text_copy(json_get_text(arguments, "cert_file"));
	owned(char) key_file = text_copy(json_get_text(arguments, "key_file"));
	const struct tls_config files = { cert_file, key_file };
	scoped(wildcard) wildcard = { 0 };
	scoped(error) fault = { 0 };

	if (cert_file)
		wildcard_load(&files, json_get_text(arguments, "pattern"), &wildcard, &fault);
	if (configure(host, arguments, &wildcard, err) < 0 || start(host, arguments, err) < 0)
		return -1;
	if (!fault.text)
		return 0;
	error_set(err, fault.kind, "%s", fault.text);
	return error_hint(err, "%s", fault.hint);
}

int caddy_unit_handle(const json_t *arguments, json_t **result, struct error *err)
{
	bool is_wanted = json_object_get(arguments, "caddy") != NULL;
	owned(host) host = NULL;

	if (host_connect(json_get_text(arguments, "data_dir"), &host, err) < 0 ||
	    (is_wanted ? run_unit(host, arguments, err) : remove_unit(host, err)) < 0)
		return -1;
	*result = json_object();
	return 0;
}
