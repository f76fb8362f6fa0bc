#include "node/systemd/host_state.h"

#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "model/layout.h"

enum { STATE_VERSION = 1, STATE_MAX = 1 << 20 };

char *host_file(const char *data_dir, const char *name)
{
	return text_format("%s/" LAYOUT_HOST "/%s", data_dir, name);
}

int host_lock(const char *data_dir, struct error *err)
{
	owned(char) directory = layout_path(data_dir, LAYOUT_HOST);

	if (directory_make(directory, 0700, err) < 0)
		return -1;
	return directory_lock(directory, LOCK_EX, err);
}

int host_state_read(const char *path, struct host_state *state, struct error *err)
{
	scoped(buffer) text = { 0 };
	owned(json) document = NULL;

	if (file_read(path, STATE_MAX, &text, err) < 0)
		return -1;
	if (json_parse(buffer_text(&text), text.size, &document, err) < 0 ||
	    json_check_version(document, STATE_VERSION, err) < 0)
		return error_wrap(err, "cannot read '%s'", path);
	state->data_dir = text_copy(json_get_text(document, "data_dir"));
	state->boot_id = text_copy(json_get_text(document, "boot_id"));
	state->embedded = json_get_flag(document, "embedded");
	state->pid = (pid_t)json_get_number(document, "pid");
	json_get_strings(document, "cgroups", &state->cgroups);
	if (!state->data_dir || !state->boot_id)
		return error_set(err, FAULT_INPUT, "'%s' is incomplete", path);
	return 0;
}

int host_state_write(const char *path, const struct host_state *state, struct error *err)
{
	owned(json) document = json_pack("{si ss ss sb si so}", "version", STATE_VERSION,
					 "data_dir", state->data_dir, "boot_id", state->boot_id,
					 "embedded", state->embedded, "pid", (int)state->pid,
					 "cgroups", json_from_strings(&state->cgroups));

	return json_write(path, document, (struct file_options){ .durable = true }, err);
}

int host_state_load(const char *data_dir, struct host_state *state, struct error *err)
{
	owned(char) path = host_file(data_dir, HOST_FILE_STATE);

	if (host_state_read(path, state, err) < 0)
		return -1;

	/* Stopping a copy of a data directory must not stop the original's stacks. */
	owned(char) original = host_file(state->data_dir, HOST_FILE_STATE);

	if (!text_equal(state->data_dir, data_dir) && file_exists(original))
		return error_set(err, FAULT_MISSING, "'%s' is a copy of '%s'", path, original);
	return 0;
}

int host_state_save(const struct host_state *state, struct error *err)
{
	owned(char) path = host_file(state->data_dir, HOST_FILE_STATE);

	return host_state_write(path, state, err);
}

void host_state_release(struct host_state *state)
{
	free(state->data_dir);
	free(state->boot_id);
	strings_release(&state->cgroups);
	*state = (struct host_state){ 0 };
}
