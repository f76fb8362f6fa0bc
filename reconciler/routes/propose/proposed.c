#include "routes/propose/proposed.h"

#include "base/json.h"
#include "base/text.h"
#include "model/layout.h"

#define FILE_NAME "proposed.json"

enum { VERSION = 1 };

int proposed_read(const char *data_dir, const char *incarnation, struct proposed *proposed,
		  struct error *err)
{
	owned(char) path = layout_stack_path(data_dir, incarnation, FILE_NAME);
	owned(json) stored = NULL;

	if (!file_exists(path))
		return 0;
	if (json_read(path, &stored, err) < 0 || json_check_version(stored, VERSION, err) < 0)
		return error_wrap(err, "cannot tell what the stack has proposed before");
	json_get_strings(stored, "heads", &proposed->heads);
	proposed->pull = (unsigned)json_get_number(stored, "pull");
	proposed->pull_head = text_copy(json_get_text(stored, "pull_head"));
	return 0;
}

int proposed_write(const char *data_dir, const char *incarnation, const struct proposed *proposed,
		   struct error *err)
{
	owned(char) path = layout_stack_path(data_dir, incarnation, FILE_NAME);
	owned(json) stored = json_pack("{si so sI so}", "version", VERSION, "heads",
				       json_from_strings(&proposed->heads), "pull",
				       (json_int_t)proposed->pull, "pull_head",
				       json_text(proposed->pull_head));

	return json_write(path, stored, (struct file_options){ .mode = 0600, .durable = true },
			  err);
}

void proposed_release(struct proposed *proposed)
{
	strings_release(&proposed->heads);
	free(proposed->pull_head);
}
