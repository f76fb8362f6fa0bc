#include "node/backup/repository.h"

#include <string.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "node/backup/restic.h"
#include "node/filesystem/space.h"

#define TAG_ALL "paddock"
#define TAG_HOST "host-files"
#define TAG_STACK "stack="
#define TAG_REVISION "revision="
#define TAG_INCARNATION "incarnation="

enum { SHORT_ID = 8 };

/* restic would make every missing directory, as on the mount point of a disk that is not there. */
static bool has_place(const char *repository)
{
	owned(char) above = path_parent(repository);

	return *repository != '/' || file_exists(above);
}

/* It also removes the locks of a restic that was killed, which would block the pruning. */
static int open_or_create(const struct backup_work *work, struct error *err)
{
	if (restic(work, NULL, err, "unlock") == 0)
		return 0;
	if (err->kind != FAULT_MISSING || !work->may_create || !has_place(work->config.repository))
		return -1;
	error_release(err);
	return restic(work, NULL, err, "init");
}

/* The tags of the backups that `keep` counts together. */
static char *series_of(const struct backup_work *work)
{
	return work->stack ? text_format(TAG_ALL "," TAG_INCARNATION "%s", work->incarnation) :
			     text_copy(TAG_ALL "," TAG_HOST);
}

/* restic's last line sums the backup up. */
static int read_summary(struct buffer *output, char **summary, struct error *err)
{
	owned(char) text = text_copy(buffer_text(output));
	owned(json) last = NULL;

	text_trim_end(text);

	const char *line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;

	if (json_parse(line, strlen(line), &last, err) < 0 || !json_get_text(last, "snapshot_id"))
		return error_set(err, FAULT_TRANSIENT, "restic did not say that it made a backup");
	*summary = text_format("Backup %.*s holds %.1fM, of which %.1fM are new.", SHORT_ID,
			       json_get_text(last, "snapshot_id"),
			       megabytes(json_get_number(last, "total_bytes_processed")),
			       megabytes(json_get_number(last, "data_added")));
	return 0;
}

static int forget_surplus(const struct backup_work *work, struct error *err)
{
	owned(char) series = series_of(work);
	owned(char) keep = text_format("%u", work->keep);

	if (!work->keep)
		return 0;
	return restic(work, NULL, err, "forget", "--quiet", "--host", work->host, "--tag", series,
		      "--group-by", "host", "--keep-last", keep, "--prune");
}

int repository_send(const struct backup_work *work, const char *directory,
		    const struct strings *names, char **summary, struct error *err)
{
	owned(char) series = series_of(work);
	scoped(strings) arguments = { 0 };
	scoped(buffer) output = { 0 };

	strings_add_many(&arguments, "backup", "--json", "--quiet", "--host", work->host, "--tag",
			 series);
	if (work->stack)
		strings_addf(&arguments, "--tag=" TAG_STACK "%s," TAG_REVISION "%s", work->stack,
			     work->revision);
	strings_extend(&arguments, names);
	if (open_or_create(work, err) < 0)
		return -1;
	failpoint("backup.repository-opened");
	if (restic_run(work, directory, &arguments, &output, err) < 0 ||
	    read_summary(&output, summary, err) < 0)
		return -1;
	failpoint("backup.sent");
	if (forget_surplus(work, err) < 0)
		return error_wrap(err, "the backup was made, but earlier ones cannot be removed");
	return 0;
}

static const char *tag_value(const json_t *snapshot, const char *prefix)
{
	const json_t *tags = json_object_get(snapshot, "tags");

	json_each (tag, tags)
		if (json_is_string(tag) && text_after(json_string_value(tag), prefix))
			return text_after(json_string_value(tag), prefix);
	return NULL;
}

/* restic writes a fraction of a second, which clock_parse() does not take. */
static int64_t time_of(const json_t *snapshot)
{
	const char *written = json_get_text(snapshot, "time");
	const char *dot = written ? strchrnul(written, '.') : NULL;
	int64_t moment = 0;

	if (!written)
		return 0;

	owned(char) whole = text_format("%.*s%s", (int)(dot - written), written,
					dot + strspn(dot, ".0123456789"));

	return clock_parse(whole, &moment) ? moment : 0;
}

/* restic lists them by their time. */
int repository_list(const struct backup_work *work, json_t **backups, struct error *err)
{
	scoped(buffer) output = { 0 };
	owned(json) snapshots = NULL;

	if (restic(work, &output, err, "snapshots", "--json", "--no-lock", "--tag", TAG_ALL) < 0)
		return -1;
	if (json_parse(buffer_text(&output), output.size, &snapshots, err) < 0)
		return error_wrap(err, "cannot read restic's list of snapshots");
	*backups = json_array();
	json_each (snapshot, snapshots) {
		const char *stack = tag_value(snapshot, TAG_STACK);

		if (!json_get_text(snapshot, "short_id") ||
		    (work->stack && !text_equal(stack, work->stack)))
			continue;
		json_array_append_new(
			*backups,
			json_pack("{so so so so so so}", "id",
				  json_text(json_get_text(snapshot, "short_id")), "stack",
				  json_text(stack), "host",
				  json_text(json_get_text(snapshot, "hostname")), "taken_at",
				  json_moment(time_of(snapshot)), "revision",
				  json_text(tag_value(snapshot, TAG_REVISION)), "incarnation",
				  json_text(tag_value(snapshot, TAG_INCARNATION))));
	}
	return 0;
}

/* An id may name another stack's backup, as after a rename. */
static bool is_candidate(const struct backup_work *work, const json_t *backup)
{
	const char *stack = json_get_text(backup, "stack");

	if (!work->id)
		return text_equal(stack, work->stack);
	return text_after(work->id, json_get_text(backup, "id")) && !stack == !work->stack;
}

static int refuse_choice(const struct backup_work *work, struct error *err)
{
	owned(char) id = work->id ? text_one_line(work->id) : NULL;

	if (id)
		error_set(err, FAULT_MISSING, "there is no backup '%.70s' of %s", id,
			  work->stack ? "a stack" : "a host's own files");
	else if (work->stack)
		error_set(err, FAULT_MISSING, "there is no backup of stack '%s'", work->stack);
	else
		error_set(err, FAULT_MISSING, "there is no backup of a host's own files");
	return error_hint(err, "'paddock backup list' shows them all");
}

/* One of the two may be of a stack that started empty, as on a new host before its restore. */
static int refuse_ambiguity(const json_t *earlier, const json_t *newest, struct error *err)
{
	error_set(err, FAULT_INPUT,
		  "several stacks named '%s' have made backups, so give an id: %s of %s is the "
		  "newest, and %s of %s the last of another",
		  json_get_text(newest, "stack"), json_get_text(newest, "id"),
		  json_get_text(newest, "taken_at"), json_get_text(earlier, "id"),
		  json_get_text(earlier, "taken_at"));
	return error_hint(err, "'paddock backup list' shows them all");
}

int repository_choose(const struct backup_work *work, json_t **backup, struct error *err)
{
	struct backup_work of_all = *work;
	owned(json) backups = NULL;
	json_t *newest = NULL, *own = NULL, *of_another = NULL;

	of_all.stack = NULL;
	if (repository_list(&of_all, &backups, err) < 0)
		return -1;
	json_each (each, backups) {
		if (!is_candidate(work, each))
			continue;
		if (newest && !json_equal(json_object_get(newest, "incarnation"),
					  json_object_get(each, "incarnation")))
			of_another = newest;
		newest = each;
		own = text_equal(json_get_text(each, "host"), work->host) ? each : own;
	}
	if (!newest)
		return refuse_choice(work, err);
	if (of_another)
		return refuse_ambiguity(of_another, newest, err);
	*backup = json_incref(own ? own : newest);
	return 0;
}

int repository_measure(const struct backup_work *work, const json_t *backup, int64_t *bytes,
		       struct error *err)
{
	scoped(buffer) output = { 0 };
	owned(json) figures = NULL;

	if (restic(work, &output, err, "stats", "--json", "--no-lock", "--",
		   json_get_text(backup, "id")) < 0)
		return -1;
	if (json_parse(buffer_text(&output), output.size, &figures, err) < 0)
		return error_wrap(err, "cannot read the size of the backup");
	*bytes = json_get_number(figures, "total_size");
	return 0;
}

int repository_fetch(const struct backup_work *work, const json_t *backup, const char *directory,
		     struct error *err)
{
	if (restic(work, NULL, err, "restore", "--quiet", "--no-lock", "--target", directory, "--",
		   json_get_text(backup, "id")) < 0)
		return -1;
	failpoint("backup.fetched");
	return 0;
}
