#include "model/snapshot.h"

#include "base/text.h"

static const struct codec_field snapshot_fields[] = {
	{ "id", &codec_hex, offsetof(struct snapshot, id), CODEC_REQUIRED },
	{ "taken_at", &codec_moment, offsetof(struct snapshot, taken_at) },
	{ "state", &codec_state_choice, offsetof(struct snapshot, state) },
	{ 0 },
};

static const struct codec codec_snapshot = { CODEC_STRUCT(snapshot, snapshot_fields) };
static const struct codec codec_snapshot_list = { CODEC_LIST(&codec_snapshot) };

static bool has_no_snapshots(const void *slot)
{
	const struct snapshots *snapshots = slot;

	return snapshots->count == 0 && snapshots->failures == 0;
}

static const struct codec_field snapshots_fields[] = {
	{ "kept", &codec_snapshot_list, offsetof(struct snapshots, items) },
	{ "failure", &codec_text, offsetof(struct snapshots, failure) },
	{ "failures", &codec_unsigned, offsetof(struct snapshots, failures) },
	{ "retry_at", &codec_moment, offsetof(struct snapshots, retry_at) },
	{ 0 },
};

const struct codec codec_snapshots = { CODEC_STRUCT(snapshots, snapshots_fields),
				       .is_null = has_no_snapshots };

static bool began_empty(const void *clone)
{
	return !((const struct clone *)clone)->snapshot;
}

static const struct codec_field clone_fields[] = {
	{ "snapshot", &codec_hex, offsetof(struct clone, snapshot), CODEC_REQUIRED },
	{ "incarnation", &codec_hex, offsetof(struct clone, incarnation), CODEC_REQUIRED },
	{ "uid", &codec_uid, offsetof(struct clone, uid), CODEC_REQUIRED },
	{ "taken_at", &codec_moment, offsetof(struct clone, taken_at) },
	{ "state", &codec_state_choice, offsetof(struct clone, state), CODEC_OMIT_EMPTY },
	{ 0 },
};

const struct codec codec_clone = { CODEC_STRUCT(clone, clone_fields), .is_null = began_empty };

void snapshots_add(struct snapshots *snapshots, const char *id, int64_t taken_at,
		   const struct state_choice *state)
{
	struct snapshot *snapshot = list_add(snapshots);

	snapshot->id = text_copy(id);
	snapshot->taken_at = taken_at;
	state_choice_copy(&snapshot->state, state);
}

void snapshots_remove(struct snapshots *snapshots, const char *id)
{
	size_t kept = 0;

	list_each (snapshot, snapshots) {
		if (text_equal(snapshot->id, id))
			codec_release(&codec_snapshot, snapshot);
		else
			snapshots->items[kept++] = *snapshot;
	}
	snapshots->count = kept;
}

const struct snapshot *snapshots_fresh(const struct snapshots *snapshots,
				       const struct state_choice *state, int64_t now)
{
	if (snapshots->count == 0)
		return NULL;

	const struct snapshot *newest = &snapshots->items[snapshots->count - 1];
	bool fresh = now < newest->taken_at + SNAPSHOT_FRESH_S;

	return fresh && state_choice_equal(&newest->state, state) ? newest : NULL;
}

void snapshots_retire(struct snapshots *snapshots)
{
	/* No child asks for an empty choice of state, so snapshots_fresh() skips these. */
	list_each (snapshot, snapshots) {
		snapshot->state.all = false;
		strings_release(&snapshot->state.directories);
	}
}

void snapshots_release(struct snapshots *snapshots)
{
	codec_release(&codec_snapshots, snapshots);
}

void clone_copy(struct clone *copy, const struct clone *clone)
{
	codec_copy(&codec_clone, copy, clone);
}

void clone_release(struct clone *clone)
{
	codec_release(&codec_clone, clone);
}
