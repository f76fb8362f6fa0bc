#include "model/action_kind.h"

#include <assert.h>

#include "base/text.h"

/* The three usual ways in which an action is carried out. */
#define BY_EXECUTOR .recording = RECORDED_AT_START_AND_END, .has_executor = true
#define BY_OTHER_MEANS .recording = RECORDED_AT_START_AND_END
#define BY_COMMIT .recording = RECORDED_AS_ONE_COMMIT

static const struct action_traits kinds[] = {
	[ACTION_PROVISION] = { "provision", BY_EXECUTOR, .starts_services = true,
			       .preemptible = true },
	[ACTION_UPDATE] = { "update", BY_EXECUTOR, .starts_services = true, .preemptible = true },
	[ACTION_ROLLBACK] = { "rollback", BY_EXECUTOR, .starts_services = true, .restores = true,
			      .preemptible = true },
	[ACTION_REPAIR] = { "repair", BY_EXECUTOR, .starts_services = true, .restores = true,
			    .skips_checks = true, .preemptible = true },

	[ACTION_RESTRICT] = { "restrict", BY_EXECUTOR, .unrecorded = UNRECORDED_ALL,
			      .urgent = true },
	[ACTION_RECREATE] = { "recreate", BY_EXECUTOR },
	[ACTION_VERIFY] = { "verify", BY_EXECUTOR },
	[ACTION_SERVICE] = { "service", BY_EXECUTOR, .starts_services = true, .restores = true,
			     .skips_checks = true, .preemptible = true },
	[ACTION_SNAPSHOT] = { "snapshot", BY_EXECUTOR },
	[ACTION_RENEW] = { "renew", BY_EXECUTOR },
	[ACTION_ROTATE] = { "rotate", BY_EXECUTOR, .starts_services = true, .restores = true,
			    .skips_checks = true },
	[ACTION_DESTROY] = { "destroy", BY_EXECUTOR, .unrecorded = UNRECORDED_STOP_ONLY,
			     .ends_stack = true, .urgent = true },
	[ACTION_EXPIRE] = { "expire", BY_EXECUTOR, .unrecorded = UNRECORDED_STOP_ONLY,
			    .ends_stack = true, .urgent = true, .housekeeping = true },
	[ACTION_ERASE] = { "erase", BY_EXECUTOR, .ends_stack = true, .urgent = true,
			   .housekeeping = true },
	[ACTION_SWEEP] = { "sweep", BY_EXECUTOR, .housekeeping = true },
	[ACTION_PIN] = { "pin", BY_COMMIT, .has_executor = true },

	[ACTION_WAIT] = { "wait", BY_COMMIT },
	[ACTION_ADMIT] = { "admit", BY_COMMIT },
	[ACTION_HOLD] = { "hold", BY_COMMIT },
	[ACTION_KEEP] = { "keep", BY_COMMIT },
	[ACTION_CONFIRM] = { "confirm", BY_COMMIT },

	[ACTION_FOLLOW] = { "follow", BY_COMMIT },
	[ACTION_MINT] = { "mint", BY_COMMIT },
	[ACTION_REVOKE] = { "revoke", BY_COMMIT },
	[ACTION_REQUEST] = { "request", BY_COMMIT },
	[ACTION_WITHDRAW] = { "withdraw", BY_COMMIT },
	[ACTION_RUN] = { "run", BY_COMMIT },
	[ACTION_TURN] = { "turn", BY_OTHER_MEANS },
	[ACTION_SIGNOFF] = { "signoff", BY_COMMIT },
	[ACTION_MERGE] = { "merge", BY_OTHER_MEANS },
	[ACTION_EXEC] = { "exec", BY_OTHER_MEANS },
	[ACTION_KEY] = { "key", BY_OTHER_MEANS },
	[ACTION_REJECT] = { "reject", BY_COMMIT },
	[ACTION_SHUTDOWN] = { "shutdown", BY_OTHER_MEANS, .unrecorded = UNRECORDED_ALL },
};

static const struct action_traits service_stop = { "service", BY_EXECUTOR,
						   .unrecorded = UNRECORDED_ALL };

static const char *const verb_names[] = {
	[VERB_START] = "start",
	[VERB_STOP] = "stop",
	[VERB_RESTART] = "restart",
};

const struct action_traits *action_kind_traits(enum action_kind kind)
{
	assert(kind < ARRAY_SIZE(kinds) && kinds[kind].name);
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
