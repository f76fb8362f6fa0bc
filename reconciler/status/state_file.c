#include "status/state_file.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"

char *state_file_path(const char *data_dir, const char *name, const char *repo)
{
	owned(char) own = repo ? text_format("repo.%s.%s", repo, name) : text_copy(name);

	return layout_path(data_dir, own);
}

static void write_if_dirty(void *context)
{
	struct state_file *file = context;

	if (!file->dirty)
		return;

	owned(json) json = codec_write(file->codec, file->object);
	owned(char) text = json_canonical(json);
	scoped(error) err = { 0 };

	if (file_replace_text(file->path, text, (struct file_options){ .mode = 0600 }, &err) == 0) {
		file->dirty = false;
		file->backoff = (struct backoff){ 0 };
		return;
	}
	if (!file->backoff.wait_ms)
		log_warning("%s; until that works, a restart may repeat or lose a report",
			    err.text);
	backoff_fail(&file->backoff);
	alarm_set(&file->write, file->backoff.wait_ms);
}

void state_file_open(struct state_file *file, sd_event *events, char *path,
		     const struct codec *codec, void *object)
{
	owned(json) json = NULL;
	scoped(error) err = { 0 };

	*file = (struct state_file){ path, codec, object };
	alarm_init(&file->write, events, write_if_dirty, file);
	if (!file_exists(path) ||
	    (json_read(path, &json, &err) == 0 && codec_read(codec, json, object, &err) == 0))
		return;
	log_warning("ignoring %s, so a report may be repeated or lost: %s", path, err.text);
	codec_release(codec, object);
}

void state_file_save(struct state_file *file, int64_t delay_ms)
{
	bool is_scheduled = file->dirty;

	file->dirty = true;
	if (delay_ms == 0 && !file->backoff.wait_ms)
		write_if_dirty(file);
	else if (!is_scheduled)
		alarm_set(&file->write, delay_ms);
}

void state_file_release(struct state_file *file)
{
	write_if_dirty(file);
	alarm_release(&file->write);
	free(file->path);
}
