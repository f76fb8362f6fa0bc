#include "secrets/host_keys.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "secrets/age.h"
#include "spec/stack/secret_line.h"

#define DIRECTORY LAYOUT_KEYS "/age"
#define SUFFIX ".key"

enum { IDENTITY_MAX = 4096 };

char *host_key_path(const char *data_dir, const char *recipient)
{
	owned(char) name = text_format(DIRECTORY "/%s" SUFFIX, recipient);

	return layout_path(data_dir, name);
}

int host_keys_list(const char *data_dir, struct strings *recipients, struct error *err)
{
	owned(char) directory = layout_path(data_dir, DIRECTORY);
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) recipient = text_slice(*name, strcspn(*name, "."));

		if (recipient_is_valid(recipient) && text_equal(*name + strlen(recipient), SUFFIX))
			strings_add(recipients, recipient);
	}
	return 0;
}

int host_key_generate_handle(const json_t *arguments UNUSED, json_t **result, struct error *err)
{
	owned(char) recipient = NULL;
	scoped(buffer) identity = { 0 };

	if (age_generate(&identity, &recipient, err) < 0)
		return -1;
	if (!recipient_is_valid(recipient))
		return error_set(err, FAULT_TRANSIENT, "age-keygen did not make an X25519 key");
	*result = json_pack("{ss so}", "recipient", recipient, "identity",
			    json_text(buffer_text(&identity)));
	return 0;
}

int host_key_store(const char *data_dir, const char *recipient, const char *identity,
		   struct error *err)
{
	const struct file_options private = { .mode = 0600, .durable = true };
	owned(char) keys = layout_path(data_dir, LAYOUT_KEYS);
	owned(char) directory = layout_path(data_dir, DIRECTORY);
	owned(char) path = host_key_path(data_dir, recipient);

	if (directory_make(directory, 0700, err) < 0 || directory_sync(keys, err) < 0)
		return -1;
	return file_replace_text(path, identity, private, err);
}

int host_key_remove(const char *data_dir, const char *recipient, struct error *err)
{
	owned(char) path = host_key_path(data_dir, recipient);
	owned(char) directory = path_parent(path);

	return file_remove(path, err) < 0 ? -1 : directory_sync(directory, err);
}

int host_key_read(const char *data_dir, const struct strings *recipients, struct buffer *identity,
		  struct error *err)
{
	list_each (recipient, recipients) {
		owned(char) path = host_key_path(data_dir, *recipient);

		if (file_exists(path))
			return file_read(path, IDENTITY_MAX, identity, err);
	}
	return error_set(err, FAULT_INPUT,
			 "it is encrypted for %s%s, and this host does not have that key",
			 recipients->items[0], recipients->count > 1 ? " and others" : "");
}
