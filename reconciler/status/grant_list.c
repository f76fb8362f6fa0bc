#include "status/grant_list.h"

#include "base/text.h"
#include "plan/allowance.h"
#include "spec/stack/audience.h"
#include "spec/stack/build.h"
#include "spec/stack/ports.h"
#include "spec/stack/secrets.h"

static void add(json_t *grants, const char *kind, const char *format, ...) PRINTF_LIKE(3);

static void add(json_t *grants, const char *kind, const char *format, ...)
{
	owned(char) value = TEXT_FROM_ARGUMENTS(format);

	json_array_append_new(grants,
			      json_pack("{ss so}", "kind", kind, "value", json_text(value)));
}

static void add_network(json_t *grants, const struct stack *spec)
{
	scoped(strings) build_egress = { 0 };

	stack_build_egress(spec, &build_egress);
	list_each (target, &spec->egress)
		add(grants, "egress", "%s", *target);
	list_each (target, &build_egress)
		add(grants, "build_egress", "%s", *target);
	list_each (link, &spec->links)
		add(grants, "link", "%s to %s", link->name, link->to);
	list_each (gateway, &spec->gateways)
		add(grants, "gateway", "%s to %s", gateway->name, gateway->url);
}

static void add_credentials(json_t *grants, const struct stack *spec)
{
	list_each (secret, &spec->secrets)
		add(grants, "secret", "%s (%s)", secret->name, secret_kind_name(secret->kind));
	list_each (permission, &spec->github)
		add(grants, "github", "%s: %s", permission->key, permission->value);
}

static void add_host(json_t *grants, const struct stack *spec)
{
	list_each (service, &spec->services) {
		if (service->root)
			add(grants, "root", "service %s", service->name);
		if (service_has_dockerfile(service))
			add(grants, "root", "the build of service %s", service->name);
	}
	list_each (name, &spec->etc)
		add(grants, "etc", "/etc/%s", *name);
	if (spec->control)
		add(grants, "control", "its own status, logs, services and checks");
}

/* These two are in no record. They are looked up in the parent's spec whenever they are used. */
static void add_allowed(json_t *grants, const struct status_sources *sources,
			const struct record *record)
{
	const struct situation situation = scheduler_situation(sources->scheduler);
	const struct allowance allowance = allowance_of(&situation, record);
	scoped(error) refusal = { 0 };

	if (!allowance.children)
		return;
	if (allowance_check_root(&allowance, record->release, NULL, &refusal) == 0)
		add(grants, "root", "any command");
	if (allowance.children->propose && record->release->terms.checkout)
		add(grants, "propose", "the commits of its checkout");
}

/* What it was cloned with, which it has whatever the parent would give a new child. */
static void add_state(json_t *grants, const struct record *record)
{
	const struct clone *clone = &record->clone;
	const struct state_choice *state = state_choice_is_empty(&clone->state) ?
						   &record->release->terms.state :
						   &clone->state;
	const char *parent = record->release->spec->parent;

	if (!clone->snapshot || !parent)
		return;
	if (state->all)
		add(grants, "state", "all of /state of %s", parent);
	list_each (directory, &state->directories)
		add(grants, "state", "/state/%s of %s", *directory, parent);
}

static void add_front(json_t *grants, const struct stack *spec)
{
	list_each (service, &spec->services)
		list_each (domain, &service->domains)
			add(grants, "domain", "%s", *domain);
	if (stack_publishes(spec) && !stack_is_private(spec))
		add(grants, "public", "anyone may open its URLs");
}

json_t *grant_list(const struct status_sources *sources, const struct record *record)
{
	json_t *grants = json_array();

	if (!record || !record_is_live(record))
		return grants;

	const struct release *release = record->release;

	add_network(grants, release->spec);
	add_credentials(grants, release->spec);
	add_host(grants, release->spec);
	add_allowed(grants, sources, record);
	add_state(grants, record);
	if (sources->setup->config->front.on)
		add_front(grants, release->spec);
	return grants;
}
