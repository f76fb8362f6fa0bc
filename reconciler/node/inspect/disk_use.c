#include "node/inspect/disk_use.h"

#include "model/layout.h"
#include "node/filesystem/space.h"

int disk_use_handle(const json_t *arguments, json_t **result, struct error *err UNUSED)
{
	scoped(strings) incarnations = { 0 };

	json_get_strings(arguments, "incarnations", &incarnations);
	*result = json_object();
	list_each (incarnation, &incarnations) {
		owned(char) disk = layout_stack_path(json_get_text(arguments, "data_dir"),
						     *incarnation, STACK_DISK);
		scoped(error) ignored = { 0 };
		struct space used;

		if (space_measure_paths(disk, NULL, &used, &ignored) == 0)
			json_object_set_new(*result, *incarnation, json_integer(used.bytes));
	}
	return 0;
}
