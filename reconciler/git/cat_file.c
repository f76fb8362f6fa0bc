#include "git/cat_file.h"

#include <git2/sys/odb_backend.h>
#include <string.h>
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include "base/text.h"
#include "git/user_git.h"

enum { SHA256_BYTES = 32 };

struct cat_file {
	git_odb_backend backend; /* first, since libgit2 hands this address back */
	struct user_git headers, contents;
	struct pairs whole_ids; /* each SHA-256 id that has been cut, by its short form */
};

/* What git says of an object before its contents. */
struct header {
	char *id;
	git_object_t type;
	size_t size;
};

static void header_release(struct header *header)
{
	free(header->id);
}

char *cat_file_short_id(struct cat_file *reader, const char *id)
{
	if (strlen(id) <= GIT_OID_HEXSZ)
		return text_copy(id);
	/* No object hashes to a shortened id. The setting is global, but only commands get here. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);

	char *cut = text_slice(id, GIT_OID_HEXSZ);

	pairs_set(&reader->whole_ids, cut, id);
	return cut;
}

const char *cat_file_whole_id(const struct cat_file *reader, const char *id)
{
	const char *whole = pairs_get(&reader->whole_ids, id);

	return whole ? whole : id;
}

/* Asks one of the two processes, and starts it with `mode` if it is not running yet. */
static int ask(struct user_git *git, const char *mode, const char *name, struct header *header,
	       struct error *err)
{
	scoped(strings) words = { 0 };
	owned(char) line = NULL;
	size_t room = 0;
	uint64_t size = 0;

	if (!git->socket &&
	    user_git_start(git, (const char *[]){ "cat-file", mode, NULL }, err) < 0)
		return -1;
	user_git_send(git, name);
	if (getline(&line, &room, git->socket) < 0) {
		user_git_explain(git, err);
		return -1;
	}
	if (text_ends_with(line, " missing\n"))
		return error_set(err, FAULT_MISSING, "there is no revision '%s'", name);
	if (text_ends_with(line, " ambiguous\n"))
		return error_set(err, FAULT_INPUT, "the revision '%s' is ambiguous", name);
	strings_split(&words, line, " \n");
	if (words.count != 3 || !text_to_number(words.items[2], SIZE_MAX - 1, &size))
		return error_set(err, FAULT_TRANSIENT, "cannot understand what git says of '%s'",
				 name);
	*header = (struct header){ text_copy(words.items[0]),
				   git_object_string2type(words.items[1]), size };
	return 0;
}

int cat_file_resolve(struct cat_file *reader, const char *revision, char **id, struct error *err)
{
	scoped(header) header = { 0 };

	if (strchr(revision, '\n'))
		return error_set(err, FAULT_MISSING, "there is no revision '%s'", revision);
	if (ask(&reader->headers, "--batch-check", revision, &header, err) < 0)
		return -1;
	*id = take(header.id);
	return 0;
}

/* A tree is a run of entries: a mode and a name, a NUL, and an id as bytes. */
static void shorten_tree(struct cat_file *reader, const char *tree, size_t size,
			 struct buffer *into)
{
	const char *end = tree + size;

	while (strlen(tree) + 1 + SHA256_BYTES <= (size_t)(end - tree)) {
		const char *id = tree + strlen(tree) + 1;
		owned(char) whole = text_hex(id, SHA256_BYTES);

		free(cat_file_short_id(reader, whole));
		buffer_add(into, tree, (size_t)(id - tree) + GIT_OID_RAWSZ);
		tree = id + SHA256_BYTES;
	}
	buffer_add(into, tree, (size_t)(end - tree));
}

/* A commit starts with a line for its tree, and one for each parent. */
static void shorten_commit(struct cat_file *reader, const char *commit, size_t size,
			   struct buffer *into)
{
	const char *end = commit + size;

	while (text_after(commit, "tree ") || text_after(commit, "parent ")) {
		const char *id = strchr(commit, ' ') + 1;
		owned(char) whole = text_slice(id, strcspn(id, "\n"));
		owned(char) cut = cat_file_short_id(reader, whole);

		buffer_printf(into, "%.*s%s\n", (int)(id - commit), commit, cut);
		commit = MIN(id + strlen(whole) + 1, end);
	}
	buffer_add(into, commit, (size_t)(end - commit));
}

static int read_contents(struct cat_file *reader, const struct header *header, struct buffer *into,
			 struct error *err)
{
	owned(char) bytes = xalloc(header->size + 1);
	bool is_sha256 = strlen(header->id) > GIT_OID_HEXSZ;

	if (fread(bytes, 1, header->size, reader->contents.socket) != header->size ||
	    getc(reader->contents.socket) != '\n')
		return user_git_explain(&reader->contents, err);
	if (is_sha256 && header->type == GIT_OBJECT_TREE)
		shorten_tree(reader, bytes, header->size, into);
	else if (is_sha256 && header->type == GIT_OBJECT_COMMIT)
		shorten_commit(reader, bytes, header->size, into);
	else
		buffer_add(into, bytes, header->size);
	return 0;
}

/* The result of a backend's function that has failed. */
static int pass_to_library(const struct error *err)
{
	if (err->kind == FAULT_MISSING)
		return GIT_ENOTFOUND;
	git_error_set_str(GIT_ERROR_ODB, err->text);
	return GIT_ERROR;
}

static int on_read_header(size_t *size, git_object_t *type, git_odb_backend *backend,
			  const git_oid *id)
{
	struct cat_file *reader = (struct cat_file *)backend;
	owned(char) name = id_format(id);
	scoped(header) header = { 0 };
	scoped(error) err = { 0 };

	if (ask(&reader->headers, "--batch-check", cat_file_whole_id(reader, name), &header, &err) <
	    0)
		return pass_to_library(&err);
	*size = header.size;
	*type = header.type;
	return 0;
}

static int on_read(void **contents, size_t *size, git_object_t *type, git_odb_backend *backend,
		   const git_oid *id)
{
	struct cat_file *reader = (struct cat_file *)backend;
	owned(char) name = id_format(id);
	scoped(header) header = { 0 };
	scoped(buffer) object = { 0 };
	scoped(error) err = { 0 };

	if (ask(&reader->contents, "--batch", cat_file_whole_id(reader, name), &header, &err) < 0 ||
	    read_contents(reader, &header, &object, &err) < 0)
		return pass_to_library(&err);
	*contents = git_odb_backend_data_alloc(backend, object.size + 1);
	if (!*contents)
		out_of_memory();
	memcpy(*contents, buffer_text(&object), object.size + 1);
	*size = object.size;
	*type = header.type;
	return 0;
}

static int on_exists(git_odb_backend *backend, const git_oid *id)
{
	git_object_t type = GIT_OBJECT_INVALID;
	size_t size = 0;

	return on_read_header(&size, &type, backend, id) == 0;
}

/* libgit2 asks this before it writes an object. In a partial clone, git would ask the remote. */
static int on_freshen(git_odb_backend *backend UNUSED, const git_oid *id UNUSED)
{
	return GIT_ENOTFOUND;
}

static void on_free(git_odb_backend *backend)
{
	struct cat_file *reader = (struct cat_file *)backend;

	user_git_release(&reader->headers);
	user_git_release(&reader->contents);
	pairs_release(&reader->whole_ids);
	free(reader);
}

int cat_file_attach(git_odb *objects, struct cat_file **out, struct error *err)
{
	struct cat_file *reader = xalloc(sizeof(*reader));

	reader->backend = (git_odb_backend){ .version = GIT_ODB_BACKEND_VERSION,
					     .read = on_read,
					     .read_header = on_read_header,
					     .exists = on_exists,
					     .freshen = on_freshen,
					     .free = on_free };
	if (git_odb_add_backend(objects, &reader->backend, 1) < 0) {
		free(reader);
		return error_git(err, "cannot open the repository");
	}
	*out = reader;
	return 0;
}
