#include "git/bundle.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/remote.h"

#define HEAD_LINE_END " HEAD\n\n"

enum { GIT_TIMEOUT_MS = 2 * 60 * 1000, ID_LENGTH = 40 };

/* A bundle is lines of text, of which the last names HEAD; then an empty line, and a pack. */
static int split(const char *bytes, size_t size, char **head, size_t *pack_at, struct error *err)
{
	const char *end = memmem(bytes, size, HEAD_LINE_END, strlen(HEAD_LINE_END));
	owned(char) id = end && end - bytes > ID_LENGTH ? text_slice(end - ID_LENGTH, ID_LENGTH) :
							  NULL;

	if (!id || !text_is_hex(id) || strlen(id) != ID_LENGTH)
		return error_set(err, FAULT_INPUT, "its commits cannot be read");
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

static void begin(const struct bundle_rules *rules, struct process *command)
{
	remote_mirror_command(rules->mirror, command);
	pairs_set(&command->env, "GIT_OBJECT_DIRECTORY", rules->quarantine);
	/* A small pack can stand for objects of any size. */
	pairs_set(&command->env, "GIT_ALLOC_LIMIT", "512m");
}

static int unpack(const struct bundle_rules *rules, const char *pack, size_t size,
		  struct error *err)
{
	scoped(process) command = { 0 };

	begin(rules, &command);
	strings_add_many(&command.argv, "index-pack", "--stdin", "--strict", "--fix-thin",
			 "--threads=1");
	if (process_feed(&command, pack, size, GIT_TIMEOUT_MS, NULL, err) < 0)
		return error_set(err, FAULT_INPUT, "git does not accept its commits");
	return 0;
}

/* Adds the commits that `to` has and `from` lacks, with `to` first. */
static int list_between(const struct bundle_rules *rules, const char *from, const char *to,
			struct strings *commits, struct error *err)
{
	scoped(process) command = { 0 };
	scoped(buffer) output = { 0 };

	begin(rules, &command);
	strings_add_many(&command.argv, "rev-list", "--topo-order");
	strings_addf(&command.argv, "%s..%s", from, to);
	if (process_run(&command, NULL, GIT_TIMEOUT_MS, &output, err) < 0)
		return error_set(err, FAULT_INPUT, "its commits cannot be read");
	strings_split(commits, buffer_text(&output), "\n");
	return 0;
}

static int check_history(const struct bundle_rules *rules, const char *head, unsigned *commits,
			 struct error *err)
{
	scoped(strings) added = { 0 };
	scoped(strings) lost = { 0 };

	if (list_between(rules, rules->base, head, &added, err) < 0 ||
	    list_between(rules, head, rules->base, &lost, err) < 0)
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
	scoped(process) command = { 0 };
	scoped(buffer) roots = { 0 };

	begin(rules, &command);
	strings_add_many(&command.argv, "rev-list", "--max-parents=0");
	strings_addf(&command.argv, "%s..%s", rules->base, head);
	if (process_run(&command, NULL, GIT_TIMEOUT_MS, &roots, err) < 0)
		return error_set(err, FAULT_INPUT, "its commits cannot be read");
	return roots.size > 0 ? error_set(err, FAULT_INPUT, "it merged an unrelated history") : 0;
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

int bundle_admit(const struct bundle_rules *rules, const char *bytes, size_t size, char **head,
		 unsigned *commits, struct error *err)
{
	scoped(error) ignored = { 0 };
	owned(char) tip = NULL;
	size_t at = 0;
	bool admitted = split(bytes, size, &tip, &at, err) == 0 &&
			open_quarantine(rules, err) == 0 &&
			unpack(rules, bytes + at, size - at, err) == 0 &&
			check_history(rules, tip, commits, err) == 0 &&
			(!rules->one_history || check_related(rules, tip, err) == 0) &&
			release(rules, tip, err) == 0;

	tree_remove(rules->quarantine, &ignored);
	if (!admitted)
		return -1;
	*head = take(tip);
	return 0;
}
