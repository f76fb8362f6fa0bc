#include "base/launch.h"

#include <string.h>

#include "base/text.h"

#define FORMAT "paddock-launch-2"

/* The first words. The mounts follow, then the arguments, and then the environment. */
enum {
	AT_FORMAT,
	AT_HOLDER,
	AT_SKELETON,
	AT_IMAGE,
	AT_FILTER,
	AT_USER,
	AT_FLAGS,
	AT_DIRECTORY,
	AT_MOUNT_COUNT,
	AT_ARGUMENT_COUNT,
	HEAD_WORDS,
};

enum { AT_SOURCE, AT_TARGET, AT_MOUNT_FLAGS, MOUNT_WORDS };

enum {
	ALL_FLAGS = LAUNCH_AS_ROOT | LAUNCH_RESTARTS | LAUNCH_REPEATED | LAUNCH_MOUNTS,
	ALL_MOUNT_FLAGS = LAUNCH_READ_ONLY | LAUNCH_RECURSIVE | LAUNCH_OPTIONAL | LAUNCH_JOINED,
};

void launch_add_mount(struct launch *launch, const char *source, const char *target, unsigned flags)
{
	*list_add(&launch->mounts) = (struct launch_mount){ text_copy(source), text_copy(target),
							    flags };
}

void launch_encode(const struct launch *launch, struct buffer *into)
{
	scoped(strings) words = { 0 };

	strings_add_many(&words, FORMAT, launch->holder, launch->skeleton,
			 launch->image ? launch->image : "", launch->filter);
	strings_addf(&words, "%u", (unsigned)launch->user);
	strings_addf(&words, "%u", launch->flags);
	strings_add(&words, launch->directory);
	strings_addf(&words, "%zu", launch->mounts.count);
	strings_addf(&words, "%zu", launch->argv.count);
	list_each (mount, &launch->mounts) {
		strings_add_many(&words, mount->source, mount->target);
		strings_addf(&words, "%u", mount->flags);
	}
	strings_extend(&words, &launch->argv);
	strings_extend(&words, &launch->env);
	list_each (word, &words)
		buffer_add(into, *word, strlen(*word) + 1);
}

static bool read_head(char *const *words, struct launch *launch)
{
	uint64_t user = 0, flags = 0;

	/* To setresuid(), the id -1 means "stay root". */
	if (!text_equal(words[AT_FORMAT], FORMAT) ||
	    !text_to_number(words[AT_USER], INT32_MAX, &user) || user == 0 ||
	    !text_to_number(words[AT_FLAGS], ALL_FLAGS, &flags))
		return false;
	launch->holder = text_copy(words[AT_HOLDER]);
	launch->skeleton = text_copy(words[AT_SKELETON]);
	launch->image = *words[AT_IMAGE] ? text_copy(words[AT_IMAGE]) : NULL;
	launch->filter = text_copy(words[AT_FILTER]);
	launch->user = (uid_t)user;
	launch->flags = (unsigned)flags;
	launch->directory = text_copy(words[AT_DIRECTORY]);
	return true;
}

static bool read_words(const struct strings *words, struct launch *launch)
{
	uint64_t mounts = 0, arguments = 0, flags = 0;
	size_t at = HEAD_WORDS;

	if (words->count < at || !read_head(words->items, launch) ||
	    !text_to_number(words->items[AT_MOUNT_COUNT], (words->count - at) / MOUNT_WORDS,
			    &mounts))
		return false;
	for (; launch->mounts.count < mounts; at += MOUNT_WORDS) {
		char *const *mount = words->items + at;

		if (!text_to_number(mount[AT_MOUNT_FLAGS], ALL_MOUNT_FLAGS, &flags))
			return false;
		launch_add_mount(launch, mount[AT_SOURCE], mount[AT_TARGET], (unsigned)flags);
	}
	if (!text_to_number(words->items[AT_ARGUMENT_COUNT], words->count - at, &arguments))
		return false;
	for (; at < words->count; at++)
		strings_add(launch->argv.count < arguments ? &launch->argv : &launch->env,
			    words->items[at]);
	return arguments > 0;
}

int launch_decode(const char *bytes, size_t size, struct launch *launch, struct error *err)
{
	scoped(strings) words = { 0 };

	strings_split_at_nul(&words, bytes, size);
	if (!read_words(&words, launch))
		return error_set(err, FAULT_INPUT,
				 "the launch file is damaged, or of another version");
	return 0;
}

void launch_release(struct launch *launch)
{
	list_each (mount, &launch->mounts) {
		free(mount->source);
		free(mount->target);
	}
	free(launch->mounts.items);
	free(launch->holder);
	free(launch->skeleton);
	free(launch->image);
	free(launch->filter);
	free(launch->directory);
	strings_release(&launch->argv);
	strings_release(&launch->env);
	*launch = (struct launch){ 0 };
}
