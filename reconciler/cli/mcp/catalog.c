#include "cli/mcp/catalog.h"

#include "base/text.h"
#include "cli/mcp/calls.h"
#include "cli/mcp/tools.h"

/* In the order in which a piece of work comes to need them. */
static const struct tool *const tools[] = {
	&tool_up,	 &tool_status,	   &tool_exec,	    &tool_commands,   &tool_kill,
	&tool_read_file, &tool_write_file, &tool_edit_file, &tool_list_files, &tool_search_files,
	&tool_service,	 &tool_logs,	   &tool_verify,    &tool_checkpoint, &tool_restore,
	&tool_fork,	 &tool_reset,	   &tool_diff,	    &tool_propose,    &tool_transcript,
	&tool_renew,	 &tool_down,	   &tool_wait,
};

json_t *catalog_describe(void)
{
	json_t *list = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		json_array_append_new(list, tool_describe(tools[i]));
	return json_pack("{so}", "tools", list);
}

const struct tool *catalog_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (text_equal(tools[i]->name, name))
			return tools[i];
	return NULL;
}
