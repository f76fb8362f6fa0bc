#include "node/image/pinned.h"

#include "base/file.h"
#include "model/layout.h"

int image_load(const char *data_dir, const struct record *record, const struct service *service,
	       struct image *image, struct error *err)
{
	const char *digest = record_image(record, service);
	owned(char) path = digest ? image_path(data_dir, digest, IMAGE_SETTINGS) : NULL;
	owned(json) json = NULL;

	if (!path || !file_exists(path))
		return error_set(err, FAULT_MISSING, "image '%s' has not been pulled",
				 service->image);
	if (json_read(path, &json, err) < 0)
		return -1;
	if (image_from_json(json, image, err) < 0)
		return error_wrap(err, "cannot read '%s'", path);
	return image->home ? 0 : error_set(err, FAULT_TRANSIENT, "'%s' is incomplete", path);
}

bool images_are_present(const char *data_dir, const struct record *record)
{
	list_each (service, &record->release->spec->services) {
		const char *digest = record_image(record, service);
		owned(char) path = digest ? image_path(data_dir, digest, IMAGE_SETTINGS) : NULL;

		if (service->image && !(path && file_exists(path)))
			return false;
	}
	return true;
}
