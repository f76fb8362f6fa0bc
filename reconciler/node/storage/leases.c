#include "node/storage/leases.h"

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"

#define DIRECTORY "github"

enum { LEASE_VERSION = 1, FILE_MAX = 1 << 16 };

static const char *const state_names[] = {
	[LEASE_NEW] = "new",
	[LEASE_ACTIVE] = "lent",
	[LEASE_VOID] = "void",
};

static char *lease_path(const char *data_dir, const char *id)
{
	owned(char) directory = layout_path(data_dir, DIRECTORY);

	return text_format("%s/%s", directory, id);
}

int lease_save(const char *data_dir, const struct lease *lease, struct error *err)
{
	owned(char) directory = layout_path(data_dir, DIRECTORY);
	owned(char) path = lease_path(data_dir, lease->id);
	owned(json) json = json_pack("{si ss ss ss so so so so}", "version", LEASE_VERSION, "state",
				     state_names[lease->state], "stack", lease->stack,
				     "incarnation", lease->incarnation, "token",
				     json_text(lease->token), "permissions",
				     json_from_pairs(&lease->permissions), "issued",
				     json_moment(lease->issued), "expires",
				     json_moment(lease->expires));
	owned(char) text = json_pretty(json);

	if (!file_exists(directory) &&
	    (directory_make(directory, 0700, err) < 0 || directory_sync(data_dir, err) < 0))
		return -1;
	return file_replace_text(path, text, (struct file_options){ .mode = 0600, .durable = true },
				 err);
}

int lease_remove(const char *data_dir, const struct lease *lease, struct error *err)
{
	owned(char) path = lease_path(data_dir, lease->id);

	return file_remove(path, err);
}

static int load(const char *data_dir, const char *id, struct leases *leases, struct error *err)
{
	owned(char) path = lease_path(data_dir, id);
	scoped(buffer) bytes = { 0 };
	owned(json) json = NULL;

	/* The reconciler may have removed it since it was listed. */
	if (file_read(path, FILE_MAX, &bytes, err) < 0)
		return err->kind == FAULT_MISSING ? 0 : -1;
	if (json_parse(buffer_text(&bytes), bytes.size, &json, err) < 0 ||
	    json_check_version(json, LEASE_VERSION, err) < 0)
		return error_wrap(err, "cannot read '%s'", path);

	int state = text_index(json_get_text(json, "state"), state_names, ARRAY_SIZE(state_names));

	if (state < 0 || !json_get_text(json, "stack") || !json_get_text(json, "incarnation") ||
	    !json_get_text(json, "token"))
		return error_set(err, FAULT_INPUT, "'%s' is incomplete", path);

	struct lease *lease = list_add(leases);

	lease->id = text_copy(id);
	lease->state = (enum lease_state)state;
	lease->stack = text_copy(json_get_text(json, "stack"));
	lease->incarnation = text_copy(json_get_text(json, "incarnation"));
	lease->token = text_copy(json_get_text(json, "token"));
	json_get_pairs(json, "permissions", &lease->permissions);
	lease->issued = json_get_moment(json, "issued");
	lease->expires = json_get_moment(json, "expires");
	return 0;
}

int leases_load(const char *data_dir, struct leases *leases, struct error *err)
{
	owned(char) directory = layout_path(data_dir, DIRECTORY);
	scoped(strings) names = { 0 };
	int result = directory_list(directory, &names, err);

	/* Any other name is a file that is still being written. */
	list_each (name, &names) {
		scoped(error) failure = { 0 };

		if (text_is_hex(*name) && load(data_dir, *name, leases, &failure) < 0)
			result = error_set(err, FAULT_TRANSIENT, "%s", failure.text);
	}
	return result;
}
