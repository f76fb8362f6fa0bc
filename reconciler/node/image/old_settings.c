#include "node/image/old_settings.h"

#include "base/file.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/image/unpack.h"

#define DOWNLOAD "download" /* in the image's directory */

static int save(const char *path, const struct image *image, struct error *err)
{
	const struct file_options durable = { .mode = 0600, .durable = true };
	owned(json) json = image_to_json(image);

	return json_write(path, json, durable, err);
}

int old_settings_complete(const char *data_dir, const struct registries *registries,
			  const char *reference, const char *digest, struct error *err)
{
	owned(char) directory = image_path(data_dir, digest, NULL);
	owned(char) settings = image_path(data_dir, digest, IMAGE_SETTINGS);
	owned(char) download = image_path(data_dir, digest, DOWNLOAD);
	owned(char) layout = image_path(data_dir, digest, DOWNLOAD "/" UNPACK_LAYOUT);
	owned_fd lock = directory_lock(directory, LOCK_EX, err);
	owned(json) json = NULL;
	scoped(image) image = { 0 };
	scoped(error) ignored = { 0 };

	if (lock < 0 || json_read(settings, &json, err) < 0 ||
	    image_from_json(json, &image, err) < 0)
		return -1;
	if (image.knows_volumes)
		return 0;

	bool failed = tree_remove(download, err) < 0 || directory_make(download, 0700, err) < 0 ||
		      registry_fetch(registries, reference, digest, layout, err) < 0 ||
		      unpack_volumes(download, &image, err) < 0;

	tree_remove(download, &ignored);
	return failed ? -1 : save(settings, &image, err);
}
