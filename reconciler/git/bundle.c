#include "git/bundle.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/remote.h"

#define HEAD_LINE_END " HEAD\n\n"
#define UNREADABLE "its commits cannot be read"

enum { GIT_TIMEOUT_MS = 2 * 60 * 1000, INDEX_MAX = 32 << 20 };
enum { ID_LENGTH = 40, PACK_CHECKSUM_SIZE = 20 };

/* A bundle is lines of text, of which the last names HEAD; then an empty line, and a pack. */
static int split(const char *bytes, size_t size, char **head, size_t *pack_at, struct error *err)
{
	const char *end = memmem(bytes, size, HEAD_LINE_END, strlen(HEAD_LINE_END));
	owned(char) id = end && end - bytes > ID_LENGTH ? text_slice(end - ID_LENGTH, ID_LENGTH) :
							  NULL;

	if (!id || !text_is_hex(id) || strlen(id) != ID_LENGTH)
		return error_set(err, FAULT_INPUT, UNREADABLE);
	*pack_at = (size_t)(end - bytes) + strlen(HEAD_LINE_END);
	*head = take(id);
	return 0;
}

/* Creates a repository for the new objects, with the mirror's objects as its alternates. */
static int open_quarantine(const struct bundle_rules *rules, struct error *err)
{
	owned(char) info = text_format("%s/info", rules->quarantine);
	owned(char) alternates = text_format("%s/alternates", info);
	owned(char) objects = text_format("%s/objects\n", rules->mirror);

	if (tree_remove(rules->quarantine, err) < 0 || directory_make(info, 0700, err) < 0)
		return -1;
	return file_replace_text(alternates, objects, (struct file_options){ 0 }, err);
}

void bundle_use_quarantine(const char *quarantine, struct process *command)
{
	pairs_set(&command->env, "GIT_OBJECT_DIRECTORY", quarantine);
	/* A small pack can stand for objects of any size. */
	pairs_set(&command->env, "GIT_ALLOC_LIMIT", "512m");
}

static void begin(const struct bundle_rules *rules, struct process *command)
{
	remote_mirror_command(rules->mirror, command);
	bundle_use_quarantine(rules->quarantine, command);
}

/* Gives the path of the index that git has made for the pack. */
static int unpack(const struct bundle_rules *rules, const char *pack, size_t size, char **index,
		  struct error *err)
{
	scoped(process) command = { 0 };
	scoped(buffer) output = { 0 };

	begin(rules, &command);
	strings_add_many(&command.argv, "index-pack", "--stdin", "--strict", "--fix-thin",
			 "--threads=1");
	if (process_feed(&command, pack, size, GIT_TIMEOUT_MS, &output, err) < 0)
		return error_set(err, FAULT_INPUT, "git does not accept its commits");

	const char *name = text_after(buffer_text(&output), "pack\t");

	if (!name)
		return error_set(err, FAULT_INPUT, UNREADABLE);
	*index = text_format("%s/pack/pack-%.*s.idx", rules->quarantine, ID_LENGTH, name);
	return 0;
}

/* Adds the ids that `git rev-list` prints, with that option, for what `to` has and `from` lacks. */
static int list_between(const struct bundle_rules *rules, const char *option, const char *from,
			const char *to, struct strings *ids, struct error *err)
{
	scoped(process) command = { 0 };
	scoped(buffer) output = { 0 };

	begin(rules, &command);
	strings_add_many(&command.argv, "rev-list", option, "--no-object-names");
	strings_addf(&command.argv, "%s..%s", from, to);
	if (process_run(&command, NULL, GIT_TIMEOUT_MS, &output, err) < 0)
		return error_set(err, FAULT_INPUT, UNREADABLE);
	strings_split(ids, buffer_text(&output), "\n");
	return 0;
}

static int check_history(const struct bundle_rules *rules, const char *head, unsigned *commits,
			 struct error *err)
{
	scoped(strings) added = { 0 };
	scoped(strings) lost = { 0 };

	if (list_between(rules, "--topo-order", rules->base, head, &added, err) < 0 ||
	    list_between(rules, "--topo-order", head, rules->base, &lost, err) < 0)
		return -1;
	if (lost.count > 0 || added.count == 0 || !text_equal(added.items[0], head))
		return error_set(err, FAULT_INPUT, "it rewrote commits that were on the branch");
	if (added.count > rules->budget)
		return error_set(err, FAULT_INPUT, "it made %zu commits, and its budget is %u",
				 added.count, rules->budget);
	*commits = (unsigned)added.count;
	return 0;
}

static int check_related(const struct bundle_rules *rules, const char *head, struct error *err)
{
	scoped(strings) roots = { 0 };

	if (list_between(rules, "--max-parents=0", rules->base, head, &roots, err) < 0)
		return -1;
	return roots.count > 0 ? error_set(err, FAULT_INPUT, "it merged an unrelated history") : 0;
}

/*
 * Adds the ids of the objects in the pack as it was sent. Behind those, git has appended the
 * mirror's objects that the pack has deltas against.
 */
static int list_sent(const struct bundle_rules *rules, const char *index, size_t pack_size,
		     struct strings *ids, struct error *err)
{
	scoped(process) command = { 0 };
	scoped(buffer) input = { 0 };
	scoped(buffer) output = { 0 };
	scoped(strings) lines = { 0 };

	begin(rules, &command);
	strings_add(&command.argv, "show-index");
	if (file_read(index, INDEX_MAX, &input, err) < 0 ||
	    process_feed(&command, input.data, input.size, GIT_TIMEOUT_MS, &output, err) < 0)
		return error_set(err, FAULT_INPUT, UNREADABLE);
	strings_split(&lines, buffer_text(&output), "\n");
	/* Each is "OFFSET ID (CHECKSUM)". */
	list_each (line, &lines) {
		char *rest = NULL;

		if (strtoull(*line, &rest, 10) < pack_size - PACK_CHECKSUM_SIZE && *rest == ' ')
			strings_addf(ids, "%.*s", ID_LENGTH, rest + 1);
	}
	return 0;
}

/*
 * A commit can name any object of the mirror by its id, such as a tree of the audit trail. That
 * object would then be pushed with the commit, and handed to the next checkout of it.
 */
static int check_all_sent(const struct bundle_rules *rules, const char *head, const char *index,
			  size_t pack_size, struct error *err)
{
	scoped(strings) needed = { 0 };
	scoped(strings) sent = { 0 };
	size_t found = 0;

	if (list_between(rules, "--objects", rules->base, head, &needed, err) < 0 ||
	    list_sent(rules, index, pack_size, &sent, err) < 0)
		return -1;
	strings_sort(&needed);
	strings_sort(&sent);
	list_each (id, &sent)
		found += found < needed.count && text_equal(*id, needed.items[found]);
	if (found < needed.count)
		return error_set(err, FAULT_INPUT, "its commits need objects that it did not send");
	return 0;
}

static int release(const struct bundle_rules *rules, const char *head, struct error *err)
{
	owned(char) range = text_format("%s\n^%s\n", head, rules->base);
	scoped(process) command = { 0 };

	begin(rules, &command);
	strings_add_many(&command.argv, "pack-objects", "--revs", "--quiet", "--window=0");
	strings_addf(&command.argv, "%s/objects/pack/pack", rules->mirror);
	return process_run(&command, range, GIT_TIMEOUT_MS, NULL, err);
}

int bundle_check(const struct bundle_rules *rules, const char *bytes, size_t size, char **head,
		 unsigned *commits, struct error *err)
{
	owned(char) tip = NULL;
	owned(char) index = NULL;
	size_t at = 0;

	if (split(bytes, size, &tip, &at, err) < 0 || open_quarantine(rules, err) < 0 ||
	    unpack(rules, bytes + at, size - at, &index, err) < 0 ||
	    check_history(rules, tip, commits, err) < 0 || check_related(rules, tip, err) < 0 ||
	    check_all_sent(rules, tip, index, size - at, err) < 0)
		return -1;
	*head = take(tip);
	return 0;
}

int bundle_admit(const struct bundle_rules *rules, const char *bytes, size_t size, char **head,
		 unsigned *commits, struct error *err)
{
	scoped(error) ignored = { 0 };
	owned(char) tip = NULL;
	bool admitted = bundle_check(rules, bytes, size, &tip, commits, err) == 0 &&
			release(rules, tip, err) == 0;

	tree_remove(rules->quarantine, &ignored);
	if (!admitted)
		return -1;
	*head = take(tip);
	return 0;
}
