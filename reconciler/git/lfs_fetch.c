/*
 * git-lfs fetches what a commit points to, and obeys that commit's .lfsconfig. So it is never shown
 * a user's commit. It runs in a scratch repository, whose one commit holds only the wanted
 * pointers.
 *
 * For a local repository git-lfs would read that repository's configuration, as root. There the
 * objects are copied instead, from where git-lfs keeps them by default.
 */
#include "git/lfs_fetch.h"

#define OPENSSL_API_COMPAT 10101 /* as in base/digest.c */
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/local_remote.h"
#include "git/remote_errors.h"
#include "git/repo.h"

#define BRANCH "refs/heads/main"

enum { IMPORT_MS = 60 * 1000, CHUNK_BYTES = 1 << 16, OWN_FILES_MAX = 1 << 20 };

/* These overrule root's own configuration. Paddock repeats a failed fetch by itself. */
static const char *const settings[] = {
	"lfs.storage=lfs",	     "lfs.fetchinclude=",
	"lfs.fetchexclude=",	     "lfs.fetchrecentalways=false",
	"lfs.transfer.maxretries=1",
};

/* From a Git directory. */
static char *object_path(const struct lfs_pointer *pointer)
{
	return text_format("lfs/objects/%.2s/%.2s/%s", pointer->oid, pointer->oid + 2,
			   pointer->oid);
}

static int commit_pointers(const struct lfs_fetch *fetch, struct error *err)
{
	scoped(process) command = { 0 };
	scoped(buffer) stream = { 0 };

	buffer_add_text(&stream, "commit " BRANCH "\ncommitter paddock <> 0 +0000\ndata 0\n");
	list_each (entry, fetch->objects) {
		const struct lfs_object *object = entry->value;
		owned(char) text = lfs_pointer_format(&object->pointer);

		buffer_printf(&stream, "M 100644 inline %s\ndata %zu\n%s\n", object->pointer.oid,
			      strlen(text), text);
	}
	remote_mirror_command(fetch->scratch, &command);
	strings_add_many(&command.argv, "fast-import", "--quiet");
	return process_run(&command, stream.data, IMPORT_MS, NULL, err);
}

static uint64_t largest_file(const struct lfs_fetch *fetch)
{
	uint64_t size = 0;

	list_each (entry, fetch->objects)
		size = MAX(size, ((const struct lfs_object *)entry->value)->pointer.size);
	return size + OWN_FILES_MAX;
}

/* The query of a link to an object may hold a token. */
static void remove_queries(char *text)
{
	for (char *query = strchr(text, '?'); query; query = strchr(query, '?')) {
		const char *end = query + strcspn(query, " \"");

		memmove(query, end, strlen(end) + 1);
	}
}

/* git-lfs ends with a line that says only that it has failed. The cause comes before that. */
static int explain(const struct remote *remote, const char *said, struct error *err)
{
	scoped(strings) lines = { 0 };

	strings_split(&lines, said, "\n");
	list_each (line, &lines) {
		if (text_after(*line, "error: failed to fetch some") || text_after(*line, "fetch:"))
			continue;
		remove_queries(*line);
		return remote_explain(remote, *line, err);
	}
	return -1;
}

static int download(const struct lfs_fetch *fetch, struct error *err)
{
	struct remote remote = *fetch->remote;
	scoped(buffer) said = { 0 };
	scoped(process) command = { .directory = fetch->scratch, .errors = &said };

	if (commit_pointers(fetch, err) < 0)
		return -1;
	remote.mirror = (char *)fetch->scratch;
	remote_begin_command(&remote, &command);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		strings_add_many(&command.argv, "-c", settings[i]);
	strings_add(&command.argv, "-c");
	strings_addf(&command.argv, "remote.origin.url=%s", remote.url);
	/* Through this alias it dies with git, and no server can make it write without end. */
	strings_add(&command.argv, "-c");
	strings_addf(&command.argv,
		     "alias.bounded-lfs=!exec setpriv --pdeathsig KILL prlimit --fsize=%" PRIu64
		     " git-lfs",
		     largest_file(fetch));
	strings_add_many(&command.argv, "bounded-lfs", "fetch", "origin", BRANCH);
	if (process_run(&command, NULL, (int64_t)LFS_FETCH_S * 1000, NULL, err) == 0)
		return 0;
	return explain(&remote, buffer_text(&said), err);
}

/* Another user may own the directory, so no link is followed. Returns -1 with errno set. */
static int copy_object(int git_directory, const char *scratch, const struct lfs_pointer *pointer)
{
	owned(char) path = object_path(pointer);
	owned(char) copy = text_format("%s/%s", scratch, path);
	owned_fd from = tree_open(git_directory, path, O_RDONLY);
	struct stat status;
	ssize_t sent = 1;

	if (from < 0 || fstat(from, &status) < 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = EINVAL;
		return -1;
	}

	owned_fd to = open(copy, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	/* One byte more than is expected shows that the object is too long. */
	for (uint64_t left = pointer->size + 1; to >= 0 && left > 0 && sent > 0;
	     left -= (uint64_t)sent)
		sent = sendfile(to, from, NULL, left);
	return to < 0 || sent < 0 ? -1 : 0;
}

static int copy_local(const struct lfs_fetch *fetch, struct error *err)
{
	owned(char) path = local_git_directory(fetch->remote->url);
	owned_fd directory = open(path ? path : fetch->remote->url,
				  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (directory < 0)
		return error_errno(err, "cannot open the repository");
	list_each (entry, fetch->objects) {
		const struct lfs_pointer *pointer = &((struct lfs_object *)entry->value)->pointer;
		owned(char) object = object_path(pointer);
		owned(char) copy = text_format("%s/%s", fetch->scratch, object);
		owned(char) parent = path_parent(copy);

		if (directory_make(parent, 0700, err) < 0)
			return -1;
		if (copy_object(directory, fetch->scratch, pointer) < 0) {
			error_errno(err, "cannot copy %s", object);
			unlink(copy);
			return -1;
		}
	}
	return 0;
}

static int verify(int fd, const struct lfs_pointer *pointer, struct error *err)
{
	unsigned char chunk[CHUNK_BYTES], digest[SHA256_DIGEST_LENGTH];
	uint64_t size = 0;
	ssize_t got = 0;
	SHA256_CTX state;

	SHA256_Init(&state);
	for (; (got = read(fd, chunk, sizeof(chunk))) > 0; size += (uint64_t)got)
		SHA256_Update(&state, chunk, (size_t)got);
	if (got < 0)
		return error_errno(err, "cannot read it");
	SHA256_Final(digest, &state);

	owned(char) oid = text_hex(digest, sizeof(digest));

	if (size != pointer->size || !text_equal(oid, pointer->oid))
		return error_set(err, FAULT_TRANSIENT, "it does not match its pointer");
	return 0;
}

/* FAULT_MISSING if the object has not arrived. */
static int admit(const struct lfs_fetch *fetch, const char *name, const struct lfs_pointer *pointer,
		 struct error *err)
{
	owned(char) object = object_path(pointer);
	owned(char) from = text_format("%s/%s", fetch->scratch, object);
	owned(char) to = text_format("%s/%s", fetch->into, name);
	owned_fd fd = open(from, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_set(err, FAULT_MISSING, "the server did not send it");
	if (verify(fd, pointer, err) < 0)
		return -1;
	failpoint("lfs.object-verified");
	if (fsync(fd) < 0 || rename(from, to) < 0)
		return error_errno(err, "cannot keep it");
	return 0;
}

/* Reports the first object that is not admitted. `cause` is why the transfer failed, or NULL. */
static int admit_all(const struct lfs_fetch *fetch, const char *cause, struct error *err)
{
	int result = 0;

	list_each (entry, fetch->objects) {
		const struct lfs_object *object = entry->value;
		scoped(error) failure = { 0 };

		if (admit(fetch, entry->key, &object->pointer, &failure) < 0 && result == 0)
			result = error_set(err, FAULT_TRANSIENT,
					   "cannot fetch the Git LFS object of '%s' from %s: %s",
					   object->path, fetch->remote->shown_url,
					   cause && failure.kind == FAULT_MISSING ? cause :
										    failure.text);
	}
	return result < 0 ? -1 : directory_sync(fetch->into, err);
}

int lfs_fetch(const struct lfs_fetch *fetch, struct error *err)
{
	scoped(error) transfer = { 0 };
	scoped(error) ignored = { 0 };

	if (tree_remove(fetch->scratch, err) < 0 || repo_prepare(fetch->scratch, 0700, err) < 0)
		return -1;
	if (fetch->remote->local)
		copy_local(fetch, &transfer);
	else
		download(fetch, &transfer);

	int result = admit_all(fetch, transfer.text, err);

	tree_remove(fetch->scratch, &ignored);
	return result;
}
