#include "node/image/store.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/image/registry.h"
#include "node/image/unpack.h"

#define WORK "work" /* in an image's directory, until it is whole */
#define DISCARDED "discarded-"

bool store_has(const char *data_dir, const char *digest)
{
	owned(char) settings = image_path(data_dir, digest, IMAGE_SETTINGS);

	return file_exists(settings);
}

static int place(const char *data_dir, const char *digest, const struct image *image,
		 struct error *err)
{
	const struct file_options durable = { .mode = 0600, .durable = true };
	owned(char) work = image_path(data_dir, digest, WORK);
	owned(char) unpacked = image_path(data_dir, digest, WORK "/" IMAGE_ROOT);
	owned(char) root = image_path(data_dir, digest, IMAGE_ROOT);
	owned(char) settings = image_path(data_dir, digest, IMAGE_SETTINGS);
	owned(json) json = image_to_json(image);
	owned(char) text = json_pretty(json);

	if (tree_remove(root, err) < 0)
		return -1;
	if (rename(unpacked, root) < 0)
		return error_errno(err, "cannot create '%s'", root);
	if (tree_remove(work, err) < 0)
		return -1;

	owned_fd files = open(root, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (files < 0 || syncfs(files) < 0)
		return error_errno(err, "cannot write '%s'", root);
	failpoint("image.placed");
	return file_replace_text(settings, text, durable, err);
}

static int pull(const char *data_dir, const struct registries *registries, const char *reference,
		const char *digest, struct error *err)
{
	owned(char) work = image_path(data_dir, digest, WORK);
	owned(char) layout = image_path(data_dir, digest, WORK "/" UNPACK_LAYOUT);
	scoped(image) image = { 0 };

	if (tree_remove(work, err) < 0 || directory_make(work, 0700, err) < 0 ||
	    registry_fetch(registries, reference, digest, layout, err) < 0)
		return -1;
	failpoint("image.fetched");
	if (unpack(work, &image, err) < 0)
		return -1;
	failpoint("image.unpacked");
	return place(data_dir, digest, &image, err);
}

int store_add(const char *data_dir, const struct registries *registries, const char *reference,
	      const char *digest, struct error *err)
{
	owned(char) store = layout_path(data_dir, LAYOUT_IMAGES);
	owned(char) directory = image_path(data_dir, digest, NULL);
	owned(char) work = image_path(data_dir, digest, WORK);
	scoped(error) ignored = { 0 };

	if (directory_make(store, 0700, err) < 0 || directory_make(directory, 0700, err) < 0)
		return -1;

	owned_fd lock = directory_lock(directory, LOCK_EX, err);

	if (lock < 0)
		return -1;
	if (store_has(data_dir, digest) || pull(data_dir, registries, reference, digest, err) == 0)
		return 0;
	tree_remove(work, &ignored);
	return -1;
}

int store_discard(const char *data_dir, const struct strings *kept, struct strings *discarded,
		  struct error *err)
{
	owned(char) store = layout_path(data_dir, LAYOUT_IMAGES);
	scoped(strings) names = { 0 };

	if (directory_list(store, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", store, *name);
		owned(char) digest = text_format("sha256:%s", *name);

		if (text_after(*name, DISCARDED))
			strings_add(discarded, path);
		if (!image_is_digest(digest) || strings_contain(kept, digest))
			continue;

		owned(char) mark = random_hex(8);
		owned(char) aside = text_format("%s/" DISCARDED "%s", store, mark);

		if (rename(path, aside) < 0)
			return error_errno(err, "cannot remove '%s'", path);
		log_info("removing image %s, which no stack uses", digest);
		strings_add(discarded, aside);
	}
	return 0;
}
