#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_kind.h"
#include "base/text.h"

enum { WARNINGS_MAX = 10 };

struct packer {
	struct archive *archive;
	struct packed *packed;
	int to; /* -1 once packing has failed */
};

DEFINE_OWNED_AS(writer, struct archive, archive_write_free)
DEFINE_OWNED_AS(header, struct archive_entry, archive_entry_free)

char *pack_top_name(const char *path)
{
	size_t length = strlen(path);

	while (length > 0 && path[length - 1] == '/')
		length--;

	owned(char) trimmed = text_slice(path, length);
	const char *name = path_name(trimmed);

	return text_copy(!*name || text_equal(name, "..") ? "." : name);
}

static int sending_failed(const struct packer *packer, struct error *err)
{
	return error_set(err, FAULT_TRANSIENT, "cannot send the archive: %s",
			 archive_error_string(packer->archive));
}

/* Takes `why`, which follows the path in the warning. */
static void leave_out(const struct packer *packer, const char *path, char *why)
{
	owned(char) shown = text_one_line(path);

	if (packer->packed->left_out++ < WARNINGS_MAX)
		strings_addf(&packer->packed->warnings, "'%s' %s", shown, why);
	free(why);
}

static int add_header(const struct packer *packer, const char *name, const struct stat *status,
		      const char *target, struct error *err)
{
	owned(header) header = archive_entry_new();

	if (!header)
		out_of_memory();
	archive_entry_copy_pathname(header, name);
	archive_entry_copy_symlink(header, target);
	archive_entry_set_mode(header, status->st_mode & (S_IFMT | ACCESSPERMS));
	archive_entry_set_mtime(header, MAX(status->st_mtime, 0), 0);
	archive_entry_set_size(header, S_ISREG(status->st_mode) ? status->st_size : 0);
	if (archive_write_header(packer->archive, header) != ARCHIVE_OK)
		return sending_failed(packer, err);
	return 0;
}

/* The header has promised a size, so only that much is sent. The files of /proc report none. */
static int add_file(const struct packer *packer, const char *path, const char *name,
		    struct error *err)
{
	owned_fd fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	owned(char) chunk = xalloc(ENTRY_CHUNK_SIZE);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return file_refuse(err, "read", path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, FAULT_INPUT, "'%s' was replaced while it was copied", path);
	if (add_header(packer, name, &status, NULL, err) < 0)
		return -1;
	for (off_t left = status.st_size; left > 0;) {
		ssize_t got = read(fd, chunk, (size_t)MIN(left, ENTRY_CHUNK_SIZE));

		if (got < 0)
			return file_refuse(err, "read", path);
		if (got == 0)
			return error_set(err, FAULT_INPUT, "'%s' shrank while it was copied", path);
		if (archive_write_data(packer->archive, chunk, (size_t)got) != got)
			return sending_failed(packer, err);
		left -= got;
	}
	if (read(fd, chunk, 1) > 0)
		leave_out(packer, path,
			  text_format("has grown, and only its first %jd bytes were copied",
				      (intmax_t)status.st_size));
	packer->packed->totals.files++;
	packer->packed->totals.bytes += (uint64_t)status.st_size;
	return 0;
}

static int add_link(const struct packer *packer, const char *path, const char *name,
		    const struct stat *status, struct error *err)
{
	owned(char) target = xalloc(PATH_MAX + 1);

	if (readlink(path, target, PATH_MAX) < 0)
		return file_refuse(err, "read", path);
	return add_header(packer, name, status, target, err);
}

static int add(const struct packer *packer, const char *path, const char *name,
	       const struct stat *status, struct error *err);

static int add_directory(const struct packer *packer, const char *path, const char *name,
			 const struct stat *status, struct error *err)
{
	scoped(strings) children = { 0 };

	if (directory_list(path, &children, err) < 0) {
		err->kind = FAULT_INPUT;
		return -1;
	}
	if (add_header(packer, name, status, NULL, err) < 0)
		return -1;
	list_each (child, &children) {
		owned(char) child_path = text_format(text_ends_with(path, "/") ? "%s%s" : "%s/%s",
						     path, *child);
		owned(char) child_name = text_format("%s/%s", name, *child);
		struct stat child_status;

		if (lstat(child_path, &child_status) < 0) {
			if (errno != ENOENT)
				return file_refuse(err, "read", child_path);
			leave_out(packer, child_path, text_copy("is gone, and was not copied"));
		} else if (add(packer, child_path, child_name, &child_status, err) < 0) {
			return -1;
		}
	}
	return 0;
}

static int add(const struct packer *packer, const char *path, const char *name,
	       const struct stat *status, struct error *err)
{
	if (S_ISREG(status->st_mode))
		return add_file(packer, path, name, err);
	if (S_ISDIR(status->st_mode))
		return add_directory(packer, path, name, status, err);
	if (S_ISLNK(status->st_mode))
		return add_link(packer, path, name, status, err);
	leave_out(packer, path,
		  text_format("is %s, and was not copied", file_kind_describe(status->st_mode)));
	return 0;
}

static la_ssize_t send_block(struct archive *archive, void *context, const void *bytes, size_t size)
{
	const struct packer *packer = context;

	if (fd_write_all(packer->to, bytes, size) == 0)
		return (la_ssize_t)size;
	archive_set_error(archive, errno, "%s", strerror(errno));
	return -1;
}

static int write_archive(struct packer *packer, const char *path, const struct stat *status,
			 struct error *err)
{
	owned(char) name = pack_top_name(path);

	/* GNU's format takes names as bytes, and has no bound on their length or on a size. */
	if (archive_write_set_format_gnutar(packer->archive) != ARCHIVE_OK ||
	    archive_write_set_bytes_per_block(packer->archive, ENTRY_CHUNK_SIZE) != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(packer->archive, 1) != ARCHIVE_OK ||
	    archive_write_open(packer->archive, packer, NULL, send_block, NULL) != ARCHIVE_OK)
		return sending_failed(packer, err);
	if (add(packer, path, name, status, err) < 0)
		return -1;
	return archive_write_close(packer->archive) == ARCHIVE_OK ? 0 : sending_failed(packer, err);
}

int pack(const char *path, int to, struct packed *packed, struct error *err)
{
	owned(writer) archive = archive_write_new();
	struct packer packer = { archive, packed, to };
	struct stat status;

	if (!archive)
		out_of_memory();
	if (lstat(path, &status) < 0)
		return file_refuse(err, "read", path);
	if (!file_kind_is_copied(status.st_mode))
		return error_set(err, FAULT_INPUT, "'%s' is %s, which cannot be copied", path,
				 file_kind_describe(status.st_mode));
	if (write_archive(&packer, path, &status, err) < 0) {
		/*
		 * Only closing frees the library's buffer. It also fills the last file up with
		 * zeros and ends the archive, and that must not reach the receiver.
		 */
		packer.to = -1;
		archive_write_close(archive);
		return -1;
	}
	if (packed->left_out > WARNINGS_MAX)
		strings_addf(&packed->warnings, "%" PRIu64 " more were not copied, or not whole",
			     packed->left_out - WARNINGS_MAX);
	return 0;
}

void packed_release(struct packed *packed)
{
	strings_release(&packed->warnings);
}
