#include "api/messages.h"

#include <ctype.h>
#include <unistd.h>

const char *const entrance_names[ENTRANCE_COUNT] = {
	[ENTRANCE_ROOT] = "root",
	[ENTRANCE_SOCKET] = "socket",
	[ENTRANCE_CONTROL] = "control",
	[ENTRANCE_TCP] = "tcp",
};

void api_message_release(struct api_message *message)
{
	json_decref(message->fields);
	buffer_release(&message->payload);
	if (message->fd > 0)
		close(message->fd);
	*message = (struct api_message){ 0 };
}

/* A value, or an object's member, starts after each comma and after each opening bracket. */
static size_t count_values(const char *bytes, size_t size)
{
	bool expects_value = true, in_string = false;
	size_t count = 0;

	for (size_t i = 0; i < size; i++) {
		char byte = bytes[i];

		if (in_string) {
			in_string = byte != '"';
			i += byte == '\\';
		} else if (!isspace((unsigned char)byte)) {
			count += expects_value && byte != ']' && byte != '}';
			expects_value = byte == ',' || byte == '[' || byte == '{';
			in_string = byte == '"';
		}
	}
	return count;
}

int api_parse_json(const char *bytes, size_t size, json_t **out, struct error *err)
{
	if (count_values(bytes, size) > JSON_VALUES_MAX)
		return error_set(err, FAULT_INPUT, "more than %d JSON values", JSON_VALUES_MAX);
	return json_parse(bytes, size, out, err);
}

char *api_format_refusal(const char *text, const char *place, const char *hint)
{
	owned(json) refusal = json_pack("{so so so}", "error", json_text(text), "place",
					json_text(place), "hint", json_text(hint));

	return json_pretty(refusal);
}
