#include "transcript/secret_values.h"

#include "model/layout.h"
#include "secrets/request_secrets.h"

static void mask_files(const char *directory, struct masks *masks)
{
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	directory_list(directory, &names, &ignored);
	list_each (name, &names) {
		owned(char) path = layout_path(directory, *name);
		scoped(buffer) value = { 0 };

		if (file_read(path, SIZE_MAX, &value, &ignored) == 0)
			masks_add_secret(masks, buffer_text(&value));
	}
}

/* node/storage/secret_store.h has a directory for each kind, and in it a file for each value. */
void secret_values_mask(const char *data_dir, const struct record *record, struct masks *masks)
{
	owned(char) top = layout_stack_path(data_dir, record->incarnation, "secrets");
	scoped(strings) kinds = { 0 };
	scoped(pairs) requested = { 0 };
	scoped(error) ignored = { 0 };

	request_secrets_load(data_dir, record->release, &requested, &ignored);
	list_each (secret, &requested)
		masks_add_secret(masks, secret->value);
	directory_list(top, &kinds, &ignored);
	list_each (kind, &kinds) {
		owned(char) directory = layout_path(top, *kind);

		mask_files(directory, masks);
	}
}
