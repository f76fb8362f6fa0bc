#include "model/action_kind.h"

#include <assert.h>

#include "base/text.h"

#define ROW(constant, ...) [constant] = { __VA_ARGS__ },
static const struct action_traits kinds[] = { ACTION_KINDS(ROW) };

static const struct action_traits service_stop = { "service", BY_EXECUTOR,
						   .unrecorded = UNRECORDED_ALL };

static const char *const verb_names[] = {
	[VERB_START] = "start",
	[VERB_STOP] = "stop",
	[VERB_RESTART] = "restart",
};

const struct action_traits *action_kind_traits(enum action_kind kind)
{
	assert(kind < ARRAY_SIZE(kinds));
	return &kinds[kind];
}

const struct action_traits *action_verb_traits(enum action_kind kind, enum service_verb verb)
{
	return kind == ACTION_SERVICE && verb == VERB_STOP ? &service_stop :
							     action_kind_traits(kind);
}

const char *action_name(enum action_kind kind)
{
	return action_kind_traits(kind)->name;
}

bool action_ends_stack(enum action_kind kind)
{
	return action_kind_traits(kind)->ends_stack;
}

bool action_is_urgent(enum action_kind kind)
{
	return action_kind_traits(kind)->urgent;
}

const char *verb_name(enum service_verb verb)
{
	return verb_names[verb];
}

bool action_from_name(const char *name, enum action_kind *kind)
{
	for (enum action_kind each = 0; each < ARRAY_SIZE(kinds); each++) {
		if (text_equal(name, action_name(each))) {
			*kind = each;
			return true;
		}
	}
	return false;
}

bool verb_from_name(const char *name, enum service_verb *verb)
{
	int index = text_index(name, verb_names, ARRAY_SIZE(verb_names));

	if (index >= 0)
		*verb = (enum service_verb)index;
	return index >= 0;
}

static int read_kind(const struct codec *codec UNUSED, const json_t *json, void *slot,
		     struct error *err)
{
	return action_from_name(json_string_value(json), slot) ?
		       0 :
		       error_set(err, FAULT_INPUT, "it is not the name of an action");
}

static json_t *write_kind(const struct codec *codec UNUSED, const void *slot)
{
	return json_text(action_name(*(const enum action_kind *)slot));
}

const struct codec codec_action_kind = { read_kind, write_kind };
const struct codec codec_service_verb = { CODEC_ENUM(verb_names) };
