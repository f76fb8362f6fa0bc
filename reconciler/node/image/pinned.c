#include "node/image/pinned.h"

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/storage/builds.h"

char *image_file(const char *data_dir, const struct record *record, const struct service *service,
		 const char *name)
{
	const char *digest = record_image(record, service);
	owned(char) built = builds_image_path(data_dir, record, service);

	if (built)
		return text_format("%s/%s", built, name);
	return digest ? image_path(data_dir, digest, name) : NULL;
}

int image_load(const char *data_dir, const struct record *record, const struct service *service,
	       struct image *image, struct error *err)
{
	owned(char) path = image_file(data_dir, record, service, IMAGE_SETTINGS);
	bool present = path && file_exists(path);
	owned(json) json = NULL;

	if (!present && service->image)
		return error_set(err, FAULT_MISSING, "image '%s' has not been pulled",
				 service->image);
	if (!present)
		return error_set(err, FAULT_MISSING, "the image of service '%s' has not been built",
				 service->name);
	if (json_read(path, &json, err) < 0)
		return -1;
	if (image_from_json(json, image, err) < 0)
		return error_wrap(err, "cannot read '%s'", path);
	return image->home ? 0 : error_set(err, FAULT_TRANSIENT, "'%s' is incomplete", path);
}

bool images_are_present(const char *data_dir, const struct record *record)
{
	list_each (service, &record->release->spec->services) {
		owned(char) path = image_file(data_dir, record, service, IMAGE_SETTINGS);

		if (service_has_image(service) && !(path && file_exists(path)))
			return false;
	}
	return true;
}
