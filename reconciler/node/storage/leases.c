#include "node/storage/leases.h"

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"

#define DIRECTORY "github"

enum { LEASE_VERSION = 1, FILE_MAX = 1 << 16 };

static const char *const state_names[] = {
	[LEASE_NEW] = "new",
	[LEASE_LENT] = "lent",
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

void lease_release(struct lease *lease)
{
	free(lease->id);
	free(lease->stack);
	free(lease->incarnation);
	free(lease->token);
	pairs_release(&lease->permissions);
	*lease = (struct lease){ 0 };
}

static int load(const char *data_dir, const char *id, struct leases *leases, struct error *err)
{
	owned(char) path = lease_path(data_dir, id);
	scoped(buffer) bytes = { 0 };
	owned(json) json = NULL;

	/* The daemon may have removed it since it was listed. */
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
			result = error_set(err, FAULT_PASSING, "%s", failure.text);
	}
	return result;
}

void leases_release(struct leases *leases)
{
	list_each (lease, leases)
		lease_release(lease);
	free(leases->items);
	*leases = (struct leases){ 0 };
}

bool lease_is_wanted(const struct record *record, int64_t now)
{
	return record && record->release->spec->github.count > 0 && record_is_live(record) &&
	       !record->suspended && record->phase != PHASE_DESTROYING &&
	       (!record->expires || now < record->expires);
}

bool lease_is_allowed(const struct lease *lease, const struct record *record, int64_t now)
{
	if (!lease_is_wanted(record, now) || !text_equal(lease->stack, record->name) ||
	    !text_equal(lease->incarnation, record->incarnation))
		return false;
	list_each (permission, &lease->permissions) {
		const char *asked = pairs_get(&record->release->spec->github, permission->key);

		if (!text_equal(asked, permission->value) && !text_equal(asked, "write"))
			return false;
	}
	return true;
}

bool lease_is_exact(const struct lease *lease, const struct record *record)
{
	return pairs_equal(&lease->permissions, &record->release->spec->github);
}

int64_t lease_renewal(const struct lease *lease)
{
	return lease->issued + MAX((lease->expires - lease->issued) / 2, 1);
}

static bool is_better(const struct lease *a, const struct lease *b, const struct record *record)
{
	if (lease_is_exact(a, record) != lease_is_exact(b, record))
		return lease_is_exact(a, record);
	return a->issued > b->issued;
}

const struct lease *leases_best(const struct leases *leases, const struct record *record,
				int64_t now)
{
	const struct lease *best = NULL;

	list_each (lease, leases)
		if (lease->state == LEASE_LENT && now < lease->expires &&
		    lease_is_allowed(lease, record, now) &&
		    (!best || is_better(lease, best, record)))
			best = lease;
	return best;
}
