#include "model/record.h"

#include <string.h>

#include "base/digest.h"
#include "base/text.h"
#include "model/image.h"
#include "spec/host/url_pattern.h"

enum { RECORD_VERSION = 1 };

static const char *const phase_names[] = {
	[PHASE_PROVISIONING] = "provisioning",
	[PHASE_READY] = "ready",
	[PHASE_FAILED] = "failed",
	[PHASE_DESTROYING] = "destroying",
	[PHASE_WAITING] = "waiting",
	[PHASE_REMOVED] = "removed",
	[PHASE_HELD] = "held",
	[PHASE_EXPIRED] = "expired",
};

static const char *const restricting_names[] = {
	[RESTRICTING_NOTHING] = "nothing",
	[RESTRICTING_IN_PLACE] = "in-place",
	[RESTRICTING_BY_STOP] = "by-stop",
};

const char *phase_name(enum phase phase)
{
	return phase_names[phase];
}

unsigned ports_get(const struct ports *ports, const char *service)
{
	list_each (port, ports)
		if (text_equal(port->service, service))
			return port->number;
	return 0;
}

void ports_add(struct ports *ports, const char *service, unsigned number)
{
	*list_add(ports) = (struct port){ text_copy(service), number };
}

void ports_release(struct ports *ports)
{
	list_each (port, ports)
		free(port->service);
	free(ports->items);
	*ports = (struct ports){ 0 };
}

void hold_release(struct hold *hold)
{
	free(hold->reason);
	free(hold->confirmed);
	*hold = (struct hold){ 0 };
}

void refusal_release(struct refusal *refusal)
{
	free(refusal->digest);
	free(refusal->revision);
	free(refusal->reason);
	free(refusal->culprit);
	*refusal = (struct refusal){ 0 };
}

struct record *record_copy(const struct record *record)
{
	const struct refusal *refusal = &record->refusal;
	struct record *copy = xalloc(sizeof(*copy));

	*copy = (struct record){
		.name = text_copy(record->name),
		.phase = record->phase,
		.reason = text_copy(record->reason),
		.culprit = text_copy(record->culprit),
		.attempt = record->attempt,
		.established = record->established,
		.was_lasting = record->was_lasting,
		.restricting = record->restricting,
		.suspended = text_copy(record->suspended),
		.incarnation = text_copy(record->incarnation),
		.uid = record->uid,
		.born = record->born,
		.expires = record->expires,
		.expiring = record->expiring,
		.turn = record->turn,
		.key_generation = record->key_generation,
		.release = release_ref(record->release),
		.proven = record->proven,
		.fallback = release_ref(record->fallback),
		.refusal = { text_copy(refusal->digest), text_copy(refusal->revision),
			     text_copy(refusal->reason), text_copy(refusal->culprit),
			     refusal->attempt },
		.hold = { text_copy(record->hold.reason), text_copy(record->hold.confirmed) },
		.kept_until = record->kept_until,
		.removed = record->removed,
		.former_name = text_copy(record->former_name),
		.failures = record->failures,
		.retry_at = record->retry_at,
	};
	list_each (port, &record->ports)
		ports_add(&copy->ports, port->service, port->number);
	clone_copy(&copy->clone, &record->clone);
	snapshots_copy(&copy->snapshots, &record->snapshots);
	pairs_extend(&copy->images, &record->images);
	pairs_extend(&copy->checks, &record->checks);
	strings_extend(&copy->stopped, &record->stopped);
	return copy;
}

void record_free(struct record *record)
{
	if (!record)
		return;
	free(record->name);
	free(record->reason);
	free(record->culprit);
	free(record->suspended);
	free(record->incarnation);
	ports_release(&record->ports);
	clone_release(&record->clone);
	snapshots_release(&record->snapshots);
	release_free(record->release);
	release_free(record->fallback);
	refusal_release(&record->refusal);
	hold_release(&record->hold);
	free(record->former_name);
	pairs_release(&record->images);
	pairs_release(&record->checks);
	strings_release(&record->stopped);
	free(record);
}

unsigned record_port(const struct record *record, const char *service)
{
	const struct service *spec = stack_service(record->release->spec, service);

	if (!spec || !spec->publish.on)
		return 0;
	return spec->publish.port ? spec->publish.port : ports_get(&record->ports, service);
}

char *record_url(const struct record *record, const char *service)
{
	unsigned port = record_port(record, service);

	if (!port)
		return NULL;

	const char *pattern = record->release->terms.url;
	char *url = pattern ? url_expand(pattern, record->name, service) : NULL;

	return url ? url : text_format("http://127.0.0.1:%u", port);
}

const char *record_image(const struct record *record, const struct service *service)
{
	return service && service->image ? pairs_get(&record->images, service->image) : NULL;
}

bool record_lacks_pin(const struct record *record, const char *reference, bool retry)
{
	if (!pairs_get(&record->images, reference))
		return true;
	return retry && !record->proven &&
	       !(record->fallback && stack_uses_image(record->fallback->spec, reference));
}

char *record_fingerprint(const struct record *record, const struct service *service)
{
	owned(char) plain = release_fingerprint(record->release, service);
	const char *digest = record_image(record, service);
	owned(char) both = digest ? text_format("%s %s", plain, digest) : NULL;

	return both ? digest_text(both) : take(plain);
}

bool record_is_stopped(const struct record *record, const char *service, unsigned replica)
{
	owned(char) instance = record->stopped.count ? text_format("%s/%u", service, replica) :
						       NULL;

	return instance && strings_contain(&record->stopped, instance);
}

char *record_key(const struct record *record)
{
	if (!record->removed)
		return text_copy(record->name);
	return text_format("%s--%s", record->name, record->incarnation);
}

size_t record_key_name_length(const char *key)
{
	const char *dashes = strstr(key, "--");

	/* A name may end in a dash of its own. */
	return dashes ? (size_t)(dashes - key) + (dashes[2] == '-') : strlen(key);
}

bool record_is_version_of(const struct record *record, const struct release *release)
{
	return text_equal(record->release->spec->parent, release->spec->parent) &&
	       origin_equal(&record->release->terms.origin, &release->terms.origin);
}

bool record_is_live(const struct record *record)
{
	return !record->removed && record->phase != PHASE_WAITING && record->phase != PHASE_EXPIRED;
}

bool record_is_rolling_back(const struct record *record)
{
	return record->proven && record->fallback;
}

json_t *span_to_json(struct span span)
{
	if (!span.started_us)
		return json_null();
	return json_pack("{sI sI}", "started_us", (json_int_t)span.started_us, "ended_us",
			 (json_int_t)span.ended_us);
}

static struct span span_from_json(const json_t *json)
{
	return (struct span){ json_get_number(json, "started_us"),
			      json_get_number(json, "ended_us") };
}

static json_t *refusal_to_json(const struct refusal *refusal)
{
	if (!refusal->digest)
		return json_null();
	return json_pack("{ss so so so so}", "digest", refusal->digest, "revision",
			 json_text(refusal->revision), "reason", json_text(refusal->reason),
			 "culprit", json_text(refusal->culprit), "attempt",
			 span_to_json(refusal->attempt));
}

json_t *record_to_json(const struct record *record)
{
	json_t *json = json_object(), *ports = json_object();

	list_each (port, &record->ports)
		json_object_set_new(ports, port->service, json_integer(port->number));
	json_object_set_new(json, "version", json_integer(RECORD_VERSION));
	json_object_set_new(json, "name", json_text(record->name));
	json_object_set_new(json, "phase", json_text(phase_name(record->phase)));
	json_object_set_new(json, "reason", json_text(record->reason));
	json_object_set_new(json, "culprit", json_text(record->culprit));
	json_object_set_new(json, "attempt", span_to_json(record->attempt));
	json_object_set_new(json, "established", json_boolean(record->established));
	json_object_set_new(json, "was_lasting", json_boolean(record->was_lasting));
	json_object_set_new(json, "restricting", json_text(restricting_names[record->restricting]));
	json_object_set_new(json, "suspended", json_text(record->suspended));
	json_object_set_new(json, "incarnation", json_text(record->incarnation));
	json_object_set_new(json, "uid", json_integer(record->uid));
	json_object_set_new(json, "ports", ports);
	json_object_set_new(json, "clone", clone_to_json(&record->clone));
	json_object_set_new(json, "images", json_from_pairs(&record->images));
	json_object_set_new(json, "born", json_moment(record->born));
	json_object_set_new(json, "expires", json_moment(record->expires));
	json_object_set_new(json, "expiring", json_boolean(record->expiring));
	json_object_set_new(json, "turn", json_integer((json_int_t)record->turn));
	json_object_set_new(json, "key_generation", json_integer(record->key_generation));
	json_object_set_new(json, "snapshots", snapshots_to_json(&record->snapshots));
	json_object_set_new(json, "hold", json_text(record->hold.reason));
	json_object_set_new(json, "confirmed", json_text(record->hold.confirmed));
	json_object_set_new(json, "kept_until", json_moment(record->kept_until));
	json_object_set_new(json, "removed", json_boolean(record->removed));
	json_object_set_new(json, "former_name", json_text(record->former_name));
	json_object_set_new(json, "stopped", json_from_strings(&record->stopped));
	json_object_set_new(json, "failures", json_integer(record->failures));
	json_object_set_new(json, "retry_at", json_moment(record->retry_at));
	json_object_set_new(json, "checks", json_from_pairs(&record->checks));
	json_object_set_new(json, "proven", json_boolean(record->proven));
	json_object_set_new(json, "release", release_to_json(record->release));
	json_object_set_new(json, "fallback", release_to_json(record->fallback));
	json_object_set_new(json, "refusal", refusal_to_json(&record->refusal));
	return json;
}

static int read_ports(json_t *json, struct ports *ports, struct error *err)
{
	const char *service = NULL;
	json_t *number = NULL;

	json_object_foreach (json, service, number) {
		if (json_integer_value(number) < 1 || json_integer_value(number) > UINT16_MAX)
			return error_set(err, FAULT_INPUT, "the port of '%s' is not valid",
					 service);
		ports_add(ports, service, (unsigned)json_integer_value(number));
	}
	return 0;
}

/* These end up in paths and units that root acts on, so they are checked even in our own files. */
static int read_identity(const json_t *json, struct record *record, struct error *err)
{
	const char *incarnation = json_get_text(json, "incarnation");
	int64_t uid = json_get_number(json, "uid");

	if (!text_is_hex(incarnation))
		return error_set(err, FAULT_INPUT, "its incarnation is not hexadecimal");
	if (uid < 1 || uid > INT32_MAX)
		return error_set(err, FAULT_INPUT, "its user id is not valid");
	if (!record->release ||
	    !text_equal(json_get_text(json, "name"), record->release->spec->name))
		return error_set(err, FAULT_INPUT, "it has no spec of its own name");
	json_get_pairs(json, "images", &record->images);
	list_each (pin, &record->images)
		if (!image_is_digest(pin->value))
			return error_set(err, FAULT_INPUT, "the digest of an image is not valid");
	record->name = text_copy(record->release->spec->name);
	record->incarnation = text_copy(incarnation);
	record->uid = (uid_t)uid;
	return read_ports(json_object_get(json, "ports"), &record->ports, err);
}

int record_from_json(const json_t *json, struct record **out, struct error *err)
{
	int phase = text_index(json_get_text(json, "phase"), phase_names, ARRAY_SIZE(phase_names));
	int restricting = text_index(json_get_text(json, "restricting"), restricting_names,
				     ARRAY_SIZE(restricting_names));
	const json_t *refusal = json_object_get(json, "refusal");
	owned(record) record = xalloc(sizeof(*record));

	if (json_check_version(json, RECORD_VERSION, err) < 0 ||
	    release_from_json(json_object_get(json, "release"), &record->release, err) < 0 ||
	    release_from_json(json_object_get(json, "fallback"), &record->fallback, err) < 0 ||
	    read_identity(json, record, err) < 0 ||
	    clone_from_json(json_object_get(json, "clone"), &record->clone, err) < 0 ||
	    snapshots_from_json(json_object_get(json, "snapshots"), &record->snapshots, err) < 0)
		return -1;
	if (phase < 0 || phase == PHASE_HELD)
		return error_set(err, FAULT_INPUT, "its phase is unknown");
	record->phase = (enum phase)phase;
	record->reason = text_copy(json_get_text(json, "reason"));
	record->culprit = text_copy(json_get_text(json, "culprit"));
	record->born = json_get_moment(json, "born");
	record->expires = json_get_moment(json, "expires");
	record->expiring = json_get_flag(json, "expiring");
	record->turn = (uint64_t)json_get_number(json, "turn");
	record->key_generation = (unsigned)json_get_number(json, "key_generation");
	record->hold.reason = text_copy(json_get_text(json, "hold"));
	record->hold.confirmed = text_copy(json_get_text(json, "confirmed"));
	record->kept_until = json_get_moment(json, "kept_until");
	record->removed = json_get_flag(json, "removed");
	record->former_name = text_copy(json_get_text(json, "former_name"));
	record->proven = json_get_flag(json, "proven");
	record->failures = (unsigned)json_get_number(json, "failures");
	record->retry_at = json_get_moment(json, "retry_at");
	record->refusal = (struct refusal){
		.digest = text_copy(json_get_text(refusal, "digest")),
		.revision = text_copy(json_get_text(refusal, "revision")),
		.reason = text_copy(json_get_text(refusal, "reason")),
		.culprit = text_copy(json_get_text(refusal, "culprit")),
		.attempt = span_from_json(json_object_get(refusal, "attempt")),
	};
	record->attempt = span_from_json(json_object_get(json, "attempt"));
	record->restricting = restricting < 0 ? RESTRICTING_NOTHING : (enum restricting)restricting;
	record->suspended = text_copy(json_get_text(json, "suspended"));
	/* A record may lack these two, which then follow from its releases. */
	record->established = json_object_get(json, "established") ?
				      json_get_flag(json, "established") :
				      record->proven || record->fallback || record->removed;
	record->was_lasting = json_get_flag(json, "was_lasting") ||
			      stack_is_lasting(record->release->spec) ||
			      (record->fallback && stack_is_lasting(record->fallback->spec));
	json_get_pairs(json, "checks", &record->checks);
	json_get_strings(json, "stopped", &record->stopped);
	*out = take(record);
	return 0;
}
