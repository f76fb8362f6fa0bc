#include "node/storage/expected.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/checkout.h"
#include "model/layout.h"
#include "node/filesystem/mounts.h"
#include "node/storage/clone.h"
#include "node/storage/inventory.h"
#include "node/storage/pool_disk.h"

static bool has(const char *home, const char *name)
{
	owned(char) path = text_format("%s/%s", home, name);

	return file_exists(path);
}

static bool has_files_in(const char *home, const char *name)
{
	owned(char) path = text_format("%s/%s", home, name);
	scoped(error) ignored = { 0 };
	scoped(strings) files = { 0 };

	return directory_list(path, &files, &ignored) == 0 && files.count > 0;
}

struct release *expected_ready_release(const struct record *record)
{
	return record_is_proven(record) ? record->release : record->fallback;
}

/*
 * The JWT root and the markers are made after the directories, so either shows that those once
 * existed. A clone's markers do not, since they come from its parent.
 */
static bool has_run(const char *home, const struct record *record)
{
	return record->was_ready || has(home, STACK_JWT_ROOTS) ||
	       (!record->clone.snapshot && has_files_in(home, STACK_MARKERS));
}

/* What an incarnation has from the moment that its files are prepared. */
static void add_basics(const char *home, const struct record *record, struct strings *names)
{
	if (pool_disk_exists(home))
		strings_add_once(names, STACK_SUBVOLUME);
	else if (has(home, STACK_VOLUME) && !has(home, STACK_PLAIN_COPY))
		strings_add_once(names, STACK_VOLUME);
	if (record->clone.snapshot)
		strings_add_once(names, STACK_CLONE_METHOD);
	if (clone_is_overlay(home))
		strings_add_once(names, STACK_UPPER);
	strings_add_once(names, STACK_STATE);
	strings_add_once(names, STACK_HOME);
	strings_add_once(names, STACK_MARKERS);
}

static void add_state_secrets(const struct release *release, struct strings *names)
{
	list_each (secret, &release->spec->secrets)
		if (secret->kind == SECRET_STATE)
			strings_addf(names, STACK_STATE_SECRETS "/%s", secret->name);
}

/* An update passes over the `init` of a service whose every replica is stopped on request. */
static bool was_started(const struct record *record, const struct service *service)
{
	for (unsigned replica = 1; replica <= service->replicas; replica++)
		if (!record_is_stopped(record, service->name, replica))
			return true;
	return false;
}

static void add_markers(const struct record *record, const struct release *release,
			struct strings *names)
{
	if (release->terms.on_clone.argv.count > 0)
		strings_add(names, STACK_MARKERS "/" MARKER_OF_JOB ON_CLONE_JOB);
	list_each (service, &release->spec->services) {
		if (service->type == SERVICE_JOB)
			strings_addf(names, STACK_MARKERS "/" MARKER_OF_JOB "%s", service->name);
		if (service->init.argv.count > 0 && was_started(record, service))
			strings_addf(names, STACK_MARKERS "/" MARKER_OF_INIT "%s", service->name);
	}
}

/*
 * When a stack takes over kept data, its record does not tell which secrets that had. The files may
 * show that some are lost.
 */
static bool has_lost_its_secrets(const char *home)
{
	return !has(home, STACK_JWT_ROOTS) ||
	       (has(home, STACK_STATE_SECRETS) && !has_files_in(home, STACK_STATE_SECRETS));
}

/* A change of the cap may be half done, so a disk with data of its own needs no volume. */
static bool has_plain_disk(const char *home)
{
	owned(char) disk = text_format("%s/" STACK_DISK, home);

	return has(home, STACK_PLAIN_COPY) ||
	       (!mount_is_at(disk) && has_files_in(home, STACK_DISK));
}

static void derive(const char *home, const struct record *record, struct strings *names)
{
	const struct release *ready = expected_ready_release(record);
	const struct release *last = record->fallback && !record_is_proven(record) ?
					     record->fallback :
					     record->release;

	if (last->spec->capacity.disk_bytes && !pool_disk_exists(home) && !has_plain_disk(home))
		strings_add(names, STACK_VOLUME);
	add_basics(home, record, names);
	if (ready) {
		if (ready->terms.checkout)
			strings_add(names, STACK_CHECKOUT);
		add_state_secrets(ready, names);
		add_markers(record, ready, names);
	} else if (record_is_removed(record) || has_lost_its_secrets(home)) {
		add_state_secrets(record->release, names);
	}
}

bool expected_is_nothing(const char *data_dir, const struct record *record)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);

	return !inventory_exists(home) && !has_run(home, record);
}

int expected_list(const char *data_dir, const struct record *record, struct strings *names,
		  struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);

	if (inventory_exists(home))
		return inventory_read(home, names, err);
	if (has_run(home, record))
		derive(home, record, names);
	return 0;
}

/* A power cut must not take a directory away and leave its name on the list. */
static int sync_directories(const char *data_dir, const char *home, struct error *err)
{
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);
	owned(char) disk = text_format("%s/" STACK_DISK, home);

	if (directory_sync(disk, err) < 0 || directory_sync(home, err) < 0 ||
	    directory_sync(stacks, err) < 0)
		return -1;
	return directory_sync(data_dir, err);
}

int expected_update(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	scoped(strings) names = { 0 };

	if (inventory_read(home, &names, err) < 0)
		return -1;

	size_t listed = names.count;

	add_basics(home, record, &names);
	if (inventory_scan(home, &names, err) < 0)
		return -1;
	if (names.count == listed)
		return 0;
	if (sync_directories(data_dir, home, err) < 0 || inventory_write(home, &names, err) < 0)
		return -1;
	failpoint("storage.inventory-written");
	return 0;
}

int expected_adopt(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	scoped(strings) names = { 0 };

	if (inventory_exists(home) || !has_run(home, record))
		return 0;
	derive(home, record, &names);
	return inventory_scan(home, &names, err) < 0 ? -1 : inventory_write(home, &names, err);
}

void expected_adopt_all(const char *data_dir, const struct map *records)
{
	list_each (entry, records) {
		const struct record *record = entry->value;
		scoped(error) err = { 0 };

		if (!record->incarnation || record->state == RECORD_EXPIRED)
			continue;

		owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);

		/* A directory that is gone or empty is left so, for the operator to put back. */
		if (has_files_in(home, ".") && expected_adopt(data_dir, record, &err) < 0)
			log_warning("stack %s has no inventory: %s", record->name, err.text);
	}
}
