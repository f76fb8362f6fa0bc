#include "compose/writer.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "base/buffer.h"
#include "base/text.h"

static int collect(void *buffer, unsigned char *bytes, size_t size)
{
	buffer_add(buffer, bytes, size);
	return 1;
}

/* The events are well formed and the text is UTF-8, so only an allocation can fail. */
static void emit(yaml_emitter_t *emitter, yaml_event_t *event, int made)
{
	if (!made || !yaml_emitter_emit(emitter, event))
		out_of_memory();
}

/* Text is left unquoted only if no YAML reader could take it for anything but a string. */
static yaml_scalar_style_t style_of(const char *text)
{
	static const char *const keywords[] = { "null", "true", "false", "yes", "no",
						"on",	"off",	"y",	 "n" };
	bool bare = isalpha((unsigned char)*text) || *text == '/' || *text == '_';
	bool lines = strchr(text, '\n');

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		bare = bare && strcasecmp(text, keywords[i]) != 0;
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		bare = bare && (isalnum(*at) || strchr("/_.-:@=", *at));
		lines = lines && (isprint(*at) || *at == '\n');
	}
	if (bare && !text_ends_with(text, ":"))
		return YAML_PLAIN_SCALAR_STYLE;
	return lines ? YAML_LITERAL_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, yaml_scalar_style_t style)
{
	yaml_event_t event;

	emit(emitter, &event,
	     yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text,
					  (int)strlen(text), 1, 1, style));
}

static void emit_value(yaml_emitter_t *emitter, const json_t *value)
{
	const char *text = json_string_value(value), *key = NULL;
	json_t *member = NULL;
	yaml_event_t event;

	if (json_is_object(value)) {
		emit(emitter, &event,
		     yaml_mapping_start_event_initialize(&event, NULL, NULL, 1,
							 YAML_BLOCK_MAPPING_STYLE));
		json_object_foreach ((json_t *)value, key, member) {
			emit_scalar(emitter, key, style_of(key));
			emit_value(emitter, member);
		}
		emit(emitter, &event, yaml_mapping_end_event_initialize(&event));
	} else if (json_is_array(value)) {
		emit(emitter, &event,
		     yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
							  YAML_FLOW_SEQUENCE_STYLE));
		json_each (item, value)
			emit_value(emitter, item);
		emit(emitter, &event, yaml_sequence_end_event_initialize(&event));
	} else if (text) {
		emit_scalar(emitter, text, style_of(text));
	} else {
		owned(char) literal = json_dumps(value, JSON_ENCODE_ANY);

		emit_scalar(emitter, literal, YAML_PLAIN_SCALAR_STYLE);
	}
}

char *yaml_from_json(const json_t *value)
{
	struct buffer text = { 0 };
	yaml_emitter_t emitter;
	yaml_event_t event;

	if (!yaml_emitter_initialize(&emitter))
		out_of_memory();
	yaml_emitter_set_output(&emitter, collect, &text);
	yaml_emitter_set_unicode(&emitter, 1);
	yaml_emitter_set_width(&emitter, -1);
	emit(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
	emit(&emitter, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1));
	emit_value(&emitter, value);
	emit(&emitter, &event, yaml_document_end_event_initialize(&event, 1));
	emit(&emitter, &event, yaml_stream_end_event_initialize(&event));
	yaml_emitter_delete(&emitter);
	return buffer_take(&text);
}
