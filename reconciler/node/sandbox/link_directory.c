#include "node/sandbox/link_directory.h"

#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "node/systemd/host.h"

#define LINKS HOST_RUN_DIRECTORY "/links"

/* The three names of a link would be too long for the path of a socket. */
char *link_directory_path(const char *link)
{
	owned(char) digest = digest_text(link);

	return text_format(LINKS "/%.32s", digest);
}

/* The two ends have different executors. Returns a descriptor that holds the lock, or -1. */
static int lock(struct error *err)
{
	if (directory_make(LINKS, 0700, err) < 0)
		return -1;
	return directory_lock(LINKS, LOCK_EX, err);
}

int link_directory_join(const char *link, const char *unit, struct error *err)
{
	owned(char) directory = link_directory_path(link);
	owned(char) marker = text_format("%s/%s", directory, unit);
	owned_fd held = lock(err);

	if (held < 0 || directory_make(directory, 0755, err) < 0)
		return -1;
	return file_replace_text(marker, "", (struct file_options){ 0 }, err);
}

int link_directory_leave(const char *unit, struct error *err)
{
	scoped(strings) names = { 0 };
	owned_fd held = lock(err);

	if (held < 0 || directory_list(LINKS, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) directory = text_format(LINKS "/%s", *name);
		owned(char) marker = text_format("%s/%s", directory, unit);

		if (file_remove(marker, err) < 0)
			return -1;
		if (rmdir(directory) < 0 && errno != ENOTEMPTY)
			return error_errno(err, "cannot remove '%s'", directory);
	}
	return 0;
}
