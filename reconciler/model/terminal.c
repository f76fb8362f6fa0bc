#include "model/terminal.h"

static bool is_size(json_int_t number)
{
	return number >= 0 && number <= UINT16_MAX;
}

int terminal_from_request(const json_t *request, struct terminal *terminal, struct error *err)
{
	json_t *given = json_object_get(request, "terminal");
	json_int_t rows = 0, columns = 0;
	int separate = false;

	if (!given || json_is_null(given))
		return 0;
	if (json_unpack(given, "{sI sI s?b !}", "rows", &rows, "columns", &columns,
			"separate_stderr", &separate) < 0 ||
	    !is_size(rows) || !is_size(columns))
		return error_set(err, FAULT_USAGE,
				 "'terminal' takes 'rows' and 'columns', each up to %d, and "
				 "optionally the flag 'separate_stderr'",
				 UINT16_MAX);
	*terminal = (struct terminal){ true, (uint16_t)rows, (uint16_t)columns, separate };
	return 0;
}

void terminal_add_to_request(const struct terminal *terminal, json_t *request)
{
	if (terminal->wanted)
		json_object_set_new(request, "terminal",
				    json_pack("{si si sb}", "rows", terminal->rows, "columns",
					      terminal->columns, "separate_stderr",
					      terminal->separate_stderr));
}
