#include "node/prepare/build_secrets.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/builder.h"
#include "base/file.h"
#include "node/filesystem/walk.h"
#include "node/storage/secret_store.h"

enum { CHUNK_BYTES = 64 << 10 };

int build_secrets_read(struct work *work, const struct build *build, struct pairs *secrets,
		       struct error *err)
{
	scoped(stored_secrets) stored = { 0 };

	if (build->secrets.count == 0)
		return 0;
	if (stored_secrets_lend(work->order->data_dir, work->record, &work->host_secrets,
				&build->secrets, &stored, err) < 0)
		return -1;
	pairs_extend(secrets, &stored.values);
	return 0;
}

struct search {
	const struct pairs *secrets;
	size_t longest; /* of their values */
	const char *found;
};

static void search_bytes(struct search *search, const struct buffer *bytes)
{
	list_each (secret, search->secrets) {
		size_t length = strlen(secret->value);

		if (length >= BUILDER_SECRET_MIN &&
		    memmem(bytes->data, bytes->size, secret->value, length))
			search->found = secret->key;
	}
}

/* It skips holes, since a sparse file can be far larger than its disk. */
static int search_file(struct search *search, int file)
{
	scoped(buffer) window = { 0 };
	char chunk[CHUNK_BYTES];
	off_t at = 0;

	while (!search->found && (at = lseek(file, at, SEEK_DATA)) >= 0) {
		ssize_t got = read(file, chunk, sizeof(chunk));

		if (got <= 0)
			return (int)got;
		at += got;
		buffer_add(&window, chunk, (size_t)got);
		search_bytes(search, &window);
		/* A value may begin in this chunk and end in the next. */
		buffer_consume(&window, window.size - MIN(window.size, search->longest));
	}
	return search->found || errno == ENXIO ? 0 : -1;
}

static int visit(void *context, const struct walk_entry *entry)
{
	struct search *search = context;

	if (search->found || !S_ISREG(entry->status.st_mode))
		return 0;

	owned_fd file = fd_reopen_reading(entry->handle);

	return file < 0 ? -1 : search_file(search, file);
}

int build_secrets_search(const struct pairs *secrets, const char *top, const struct strings *only,
			 const char **found, struct error *err)
{
	struct search search = { secrets };
	struct walk walk = { .only = only, .visit = visit, .context = &search };

	list_each (secret, secrets)
		search.longest = MAX(search.longest, strlen(secret->value));
	if (search.longest < BUILDER_SECRET_MIN)
		return 0;

	owned_fd directory = open(top, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (directory < 0)
		return error_errno(err, "cannot open '%s'", top);
	if (walk_tree(&walk, directory, err) < 0)
		return -1;
	if (search.found)
		*found = search.found;
	return 0;
}
