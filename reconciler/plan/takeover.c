#include "plan/takeover.h"

#include "base/text.h"

static bool has_started(const struct situation *situation, const struct release *wanted)
{
	const struct record *record = map_get(situation->records, wanted->spec->name);

	return record && record->state != RECORD_WAITING;
}

static bool has_data_to_pass_on(const struct situation *situation, const struct record *record)
{
	if (record_is_removed(record))
		return record->state == RECORD_REMOVED;
	if (record_is_ending(record))
		return record->kept_until != 0;
	return record_is_live(record) && record->was_lasting &&
	       !situation_wanted(situation, record->name);
}

/* How well a declared stack matches a record as its successor. Higher is better; 0 is no match. */
static int match_strength(const struct situation *situation, const struct record *record,
			  const struct release *wanted)
{
	const struct stack *spec = wanted->spec;

	/* Only Git's history tells of earlier renames, and of one before a `ttl` was added. */
	if (text_equal(record->name, pairs_get(&situation->desired->renames, spec->name)))
		return 4;
	/* A stack that gained a `ttl` and has expired is the same stack when it is renewed. */
	if (!stack_is_lasting(spec))
		return record_is_removed(record) && record->release->spec->ttl_s &&
		       text_equal(record->name, spec->name) && record_is_version_of(record, wanted);
	if (text_equal(record->name, spec->renamed_from))
		return 3;
	if (text_equal(record->name, spec->name))
		return 2;
	return text_equal(record->former_name, spec->name) ? 1 : 0;
}

static int64_t last_alive(const struct record *record)
{
	return record_is_removed(record) ? record->kept_until : INT64_MAX;
}

const struct entry *takeover_predecessor(const struct situation *situation,
					 const struct release *wanted)
{
	const struct entry *best = NULL;
	int best_strength = 0;

	if (wanted->spec->parent || has_started(situation, wanted))
		return NULL;
	list_each (entry, situation->records) {
		int strength = match_strength(situation, entry->value, wanted);

		if (strength == 0 || strength < best_strength ||
		    !has_data_to_pass_on(situation, entry->value))
			continue;
		if (strength > best_strength ||
		    last_alive(entry->value) > last_alive(best->value)) {
			best = entry;
			best_strength = strength;
		}
	}
	return best;
}

const struct release *takeover_successor(const struct stack_view *view)
{
	const struct situation *situation = view->situation;
	const struct release *successor = NULL;

	if (!situation->desired)
		return NULL;
	list_each (entry, &situation->desired->releases) {
		const struct release *wanted = entry->value;
		int strength = match_strength(situation, view->record, wanted);
		const struct entry *predecessor = strength ?
							  takeover_predecessor(situation, wanted) :
							  NULL;

		if (predecessor && predecessor->value == view->record &&
		    (!successor || strength > match_strength(situation, view->record, successor)))
			successor = wanted;
	}
	return successor;
}

/* The stack is `renamed_from` a name of which this host has no data. */
static bool lacks_predecessor(const struct situation *situation, const struct release *wanted)
{
	return wanted->spec->renamed_from && !has_started(situation, wanted) &&
	       !takeover_predecessor(situation, wanted);
}

static bool lacks_successor(const struct stack_view *view)
{
	return !record_is_ending(view->record) && !record_is_removed(view->record) &&
	       has_data_to_pass_on(view->situation, view->record) && !takeover_successor(view);
}

static char *describe_ambiguity(const struct release *newcomer, const char *leaving)
{
	return text_format(
		"'%s' is renamed from '%s', of which this host has no data, while '%s' is being removed; "
		"write 'renamed_from: %s' to give it that data, or drop the key to start empty",
		newcomer->spec->name, newcomer->spec->renamed_from, leaving, leaving);
}

char *takeover_ambiguity_of_new(const struct stack_view *newcomer)
{
	if (!lacks_predecessor(newcomer->situation, newcomer->wanted))
		return NULL;
	list_each (entry, newcomer->situation->records) {
		struct stack_view leaving = stack_view_of(newcomer->situation, newcomer->plan,
							  entry->key);

		if (lacks_successor(&leaving))
			return describe_ambiguity(newcomer->wanted, leaving.name);
	}
	return NULL;
}

char *takeover_ambiguity_of_removal(const struct stack_view *leaving)
{
	if (!lacks_successor(leaving))
		return NULL;
	list_each (entry, &leaving->situation->desired->releases)
		if (lacks_predecessor(leaving->situation, entry->value))
			return describe_ambiguity(entry->value, leaving->name);
	return NULL;
}
