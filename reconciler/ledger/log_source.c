#include "ledger/log_source.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/file_time.h"
#include "base/text.h"
#include "model/layout.h"
#include "spec/fields/quantity.h"

#define DIRECTORY "ended"

enum { VERSION = 1 };

void log_source_release(struct log_source *source)
{
	free(source->incarnation);
	free(source->api_key);
	strings_release(&source->services);
	*source = (struct log_source){ 0 };
}

static char *path_of(const char *data_dir, const char *stack)
{
	return text_format("%s/" DIRECTORY "/%s.json", data_dir, stack);
}

static int load(const char *data_dir, const char *stack, struct log_source *source,
		struct error *err)
{
	owned(char) path = path_of(data_dir, stack);
	owned(json) json = NULL;

	if (strchr(stack, '/') || !file_exists(path))
		return error_set(err, FAULT_MISSING,
				 "there is no stack '%s', and no logs of one are kept", stack);
	if (json_read(path, &json, err) < 0 || json_check_version(json, VERSION, err) < 0)
		return error_wrap(err, "cannot find the logs of stack '%s'", stack);
	*source = (struct log_source){ text_copy(json_get_text(json, "incarnation")),
				       text_copy(json_get_text(json, "api_key")),
				       .created_us = json_get_number(json, "created_us"),
				       .ended = MAX(json_get_moment(json, "ended"), 1) };
	json_get_strings(json, "services", &source->services);
	return 0;
}

static void describe(const char *data_dir, const struct record *record, struct log_source *source)
{
	const struct release *releases[] = { record->release, record->fallback };
	const char *culprit = record->failed_update.culprit;

	source->incarnation = text_copy(record->incarnation);
	source->api_key = text_copy(record->release->terms.origin.api_key);
	for (size_t i = 0; i < ARRAY_SIZE(releases) && releases[i]; i++)
		list_each (service, &releases[i]->spec->services)
			strings_add_once(&source->services, service->name);
	/* An update that was rolled back may have failed in a service that only it had. */
	if (culprit) {
		owned(char) service = text_slice(culprit, strcspn(culprit, "/"));

		strings_add_once(&source->services, service);
	}
	if (!record->incarnation)
		return;

	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);

	source->created_us = file_created_us(home);
}

/* As describe(), with what was noted of the same incarnation while its directory was there. */
static void describe_ended(const char *data_dir, const struct record *record,
			   struct log_source *source)
{
	scoped(log_source) noted = { 0 };
	scoped(error) ignored = { 0 };

	describe(data_dir, record, source);
	if (load(data_dir, record->name, &noted, &ignored) < 0 ||
	    !text_equal(noted.incarnation, record->incarnation))
		return;
	source->created_us = noted.created_us;
	source->ended = noted.ended;
}

int log_source_find(const char *data_dir, const char *stack, const struct record *record,
		    struct log_source *source, struct error *err)
{
	if (!record || record_is_removed(record))
		return load(data_dir, stack, source, err);
	if (record->state == RECORD_EXPIRED) {
		source->ended = record->expires;
		describe_ended(data_dir, record, source);
	} else {
		describe(data_dir, record, source);
	}
	return 0;
}

int log_source_check_kept(const struct log_source *source, const char *stack, int64_t keep_s,
			  struct error *err)
{
	if (!source->ended || (keep_s > 0 && clock_now() - source->ended <= keep_s))
		return 0;

	owned(char) ended = clock_format(source->ended);
	owned(char) keep = duration_format(keep_s);

	return error_set(err, FAULT_MISSING,
			 "stack '%s' ended at %s, and no logs of it are kept: 'keep_logs' is %s",
			 stack, ended, keep);
}

int log_source_save(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) directory = layout_path(data_dir, DIRECTORY);
	owned(char) path = path_of(data_dir, record->name);
	scoped(log_source) source = { 0 };

	describe_ended(data_dir, record, &source);

	owned(json) json = json_pack("{si so so so sI so}", "version", VERSION, "incarnation",
				     json_text(source.incarnation), "api_key",
				     json_text(source.api_key), "services",
				     json_from_strings(&source.services), "created_us",
				     (json_int_t)source.created_us, "ended",
				     json_moment(clock_now()));

	if (directory_make(directory, 0700, err) < 0 ||
	    json_write(path, json, (struct file_options){ .mode = 0600 }, err) < 0)
		return error_wrap(err, "cannot keep the logs of stack '%s'", record->name);
	return 0;
}

int log_sources_prune(const char *data_dir, int64_t keep_s, struct error *err)
{
	owned(char) directory = layout_path(data_dir, DIRECTORY);
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = layout_path(directory, *name);
		struct stat status;

		if (stat(path, &status) == 0 && clock_now() - status.st_mtime > keep_s &&
		    file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
