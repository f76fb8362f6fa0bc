#include "node/image/oci_layout.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/image.h"

#define INDEX "index.json"
#define BLOBS "blobs/sha256"

enum { JSON_MAX = 16 << 20 };

/* Each names the next by its digest. */
struct documents {
	json_t *index, *manifest, *configuration;
};

static void documents_release(struct documents *documents)
{
	json_decref(documents->index);
	json_decref(documents->manifest);
	json_decref(documents->configuration);
}

static int open_in(const char *layout, const char *path, int flags)
{
	owned_fd top = open(layout, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return top < 0 ? -1 : tree_open(top, path, flags);
}

static int read_file(const char *layout, const char *path, json_t **out, struct error *err)
{
	owned_fd file = open_in(layout, path, O_RDONLY);
	scoped(buffer) text = { 0 };

	if (file < 0 || fd_read_all(file, JSON_MAX, &text) < 0)
		return error_errno(err, "cannot read '%s/%s'", layout, path);
	if (json_parse(buffer_text(&text), text.size, out, err) < 0)
		return error_wrap(err, "cannot read '%s/%s'", layout, path);
	return 0;
}

/* Follows the "digest" of a descriptor to a blob. */
static int read_blob(const char *layout, const json_t *descriptor, json_t **out, struct error *err)
{
	const char *digest = json_get_text(descriptor, "digest");

	if (!image_is_digest(digest))
		return error_set(err, FAULT_INPUT, "it is not a container image");

	owned(char) path = text_format(BLOBS "/%s", strchr(digest, ':') + 1);

	return read_file(layout, path, out, err);
}

static json_t *manifest_descriptor(const struct documents *documents)
{
	return json_array_get(json_object_get(documents->index, "manifests"), 0);
}

static int read_documents(const char *layout, struct documents *documents, struct error *err)
{
	if (read_file(layout, INDEX, &documents->index, err) < 0 ||
	    read_blob(layout, manifest_descriptor(documents), &documents->manifest, err) < 0)
		return -1;
	return read_blob(layout, json_object_get(documents->manifest, "config"),
			 &documents->configuration, err);
}

int oci_layout_read_configuration(const char *layout, json_t **out, struct error *err)
{
	scoped(documents) documents = { 0 };

	if (read_documents(layout, &documents, err) < 0)
		return -1;
	*out = take(documents.configuration);
	return 0;
}

static int write_file(const char *layout, const char *directory, const char *name, const char *text,
		      struct error *err)
{
	owned_fd parent = open_in(layout, directory, O_RDONLY | O_DIRECTORY);
	owned_fd file = parent < 0 || tree_remove_at(parent, name) < 0 ?
				-1 :
				openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (file < 0 || fchmod(file, 0644) < 0 || fd_write_all(file, text, strlen(text)) < 0)
		return error_errno(err, "cannot write '%s' in '%s'", name, layout);
	return 0;
}

/* Adds the blob, and makes the descriptor name it. */
static int write_blob(const char *layout, const json_t *blob, json_t *descriptor, struct error *err)
{
	owned(char) text = json_canonical(blob);
	owned(char) digits = digest_text(text);

	json_object_set_new(descriptor, "digest", json_sprintf("sha256:%s", digits));
	json_object_set_new(descriptor, "size", json_integer((json_int_t)strlen(text)));
	return write_file(layout, BLOBS, digits, text, err);
}

int oci_layout_complete_history(const char *layout, struct error *err)
{
	scoped(documents) documents = { 0 };
	owned(json) history = json_array();

	if (read_documents(layout, &documents, err) < 0)
		return -1;
	if (json_array_size(json_object_get(documents.configuration, "history")) > 0)
		return 0;
	json_each (layer, json_object_get(documents.manifest, "layers"))
		json_array_append_new(history,
				      json_pack("{ss}", "created", "1970-01-01T00:00:00Z"));
	json_object_set(documents.configuration, "history", history);
	if (write_blob(layout, documents.configuration,
		       json_object_get(documents.manifest, "config"), err) < 0 ||
	    write_blob(layout, documents.manifest, manifest_descriptor(&documents), err) < 0)
		return -1;

	owned(char) index = json_canonical(documents.index);

	return write_file(layout, ".", INDEX, index, err);
}
