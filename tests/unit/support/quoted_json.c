#include "quoted_json.h"

#include <string.h>

#include "base/text.h"
#include "specs.h"

json_t *quoted_json(const char *text)
{
	owned(char) copy = text_copy(text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';

	json_t *json = json_loads(copy, 0, NULL);

	assert_non_null(json);
	return json;
}
