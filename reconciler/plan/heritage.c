#include "plan/heritage.h"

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

/* The higher, the better the claim; 0 is none. */
static int claim_on(const struct situation *situation, const struct record *record,
		    const struct release *wanted)
{
	const struct stack *spec = wanted->spec;

	/* The history knows of renames before the last, and of one before a `ttl` was added. */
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

const struct entry *heritage_predecessor(const struct situation *situation,
					 const struct release *wanted)
{
	const struct entry *best = NULL;
	int best_claim = 0;

	if (wanted->spec->parent || has_started(situation, wanted))
		return NULL;
	list_each (entry, situation->records) {
		int claim = claim_on(situation, entry->value, wanted);

		if (claim == 0 || claim < best_claim ||
		    !has_data_to_pass_on(situation, entry->value))
			continue;
		if (claim > best_claim || last_alive(entry->value) > last_alive(best->value)) {
			best = entry;
			best_claim = claim;
		}
	}
	return best;
}

const struct release *heritage_heir(const struct subject *subject)
{
	const struct situation *situation = subject->situation;
	const struct release *heir = NULL;

	if (!situation->desired)
		return NULL;
	list_each (entry, &situation->desired->releases) {
		const struct release *wanted = entry->value;
		int claim = claim_on(situation, subject->record, wanted);
		const struct entry *predecessor = claim ? heritage_predecessor(situation, wanted) :
							  NULL;

		if (predecessor && predecessor->value == subject->record &&
		    (!heir || claim > claim_on(situation, subject->record, heir)))
			heir = wanted;
	}
	return heir;
}

/* It names a former name, of which this host has no data. */
static bool lacks_predecessor(const struct situation *situation, const struct release *wanted)
{
	return wanted->spec->renamed_from && !has_started(situation, wanted) &&
	       !heritage_predecessor(situation, wanted);
}

static bool lacks_heir(const struct subject *subject)
{
	return !record_is_ending(subject->record) && !record_is_removed(subject->record) &&
	       has_data_to_pass_on(subject->situation, subject->record) && !heritage_heir(subject);
}

static char *describe_doubt(const struct release *newcomer, const char *leaving)
{
	return text_format(
		"'%s' is renamed from '%s', of which this host has no data, while '%s' is being removed; "
		"write 'renamed_from: %s' to give it that data, or drop the key to start empty",
		newcomer->spec->name, newcomer->spec->renamed_from, leaving, leaving);
}

char *heritage_doubt_of_newcomer(const struct subject *newcomer)
{
	if (!lacks_predecessor(newcomer->situation, newcomer->wanted))
		return NULL;
	list_each (entry, newcomer->situation->records) {
		struct subject leaving = subject_of(newcomer->situation, newcomer->plan,
						    entry->key);

		if (lacks_heir(&leaving))
			return describe_doubt(newcomer->wanted, leaving.name);
	}
	return NULL;
}

char *heritage_doubt_of_removal(const struct subject *leaving)
{
	if (!lacks_heir(leaving))
		return NULL;
	list_each (entry, &leaving->situation->desired->releases)
		if (lacks_predecessor(leaving->situation, entry->value))
			return describe_doubt(entry->value, leaving->name);
	return NULL;
}
