#include "git/lfs_pointer.h"

#include <inttypes.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"

#define VERSION_LINE "version https://git-lfs.github.com/spec/v1"

bool lfs_is_pointer(const char *bytes, size_t size)
{
	size_t length = strlen(VERSION_LINE);

	return size <= LFS_POINTER_MAX && size > length &&
	       memcmp(bytes, VERSION_LINE, length) == 0 &&
	       (bytes[length] == '\n' || bytes[length] == '\r');
}

static int refuse(const char *path, const char *why, struct error *err)
{
	return error_set(err, FAULT_INPUT, "'%s' is a Git LFS pointer that %s", path, why);
}

int lfs_pointer_parse(const char *bytes, size_t size, const char *path, struct lfs_pointer *pointer,
		      struct error *err)
{
	owned(char) text = text_slice(bytes, size);
	scoped(strings) lines = { 0 };

	strings_split(&lines, text, "\r\n");
	if (strstr(text, "\next-"))
		return refuse(path, "needs an extension, which is not supported", err);

	const char *oid = lines.count > 1 ? text_after(lines.items[1], "oid sha256:") : NULL;
	const char *number = lines.count > 2 ? text_after(lines.items[2], "size ") : NULL;

	if (!oid || !text_is_hex(oid) || strlen(oid) != LFS_OID_LENGTH)
		return refuse(path, "has no valid 'oid'", err);
	if (!number || !text_to_number(number, INT64_MAX, &pointer->size))
		return refuse(path, "has no valid 'size'", err);
	if (lines.count > 3 || strlen(text) != size)
		return refuse(path, "goes on after its 'size'", err);
	memcpy(pointer->oid, oid, sizeof(pointer->oid));
	return 0;
}

char *lfs_pointer_format(const struct lfs_pointer *pointer)
{
	return text_format(VERSION_LINE "\noid sha256:%s\nsize %" PRIu64 "\n", pointer->oid,
			   pointer->size);
}

void lfs_object_free(struct lfs_object *object)
{
	if (!object)
		return;
	free(object->repo);
	free(object->path);
	free(object);
}

/* With the size in the name, a pointer that understates it gets nothing past the limits. */
char *lfs_object_name(const char *repo, const struct lfs_pointer *pointer)
{
	return text_format("%s@%s-%" PRIu64, repo ? repo : "", pointer->oid, pointer->size);
}
