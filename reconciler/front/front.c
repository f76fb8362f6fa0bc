#include "front/front.h"

#include "base/text.h"
#include "desired/tracker.h"
#include "front/opened_stacks.h"
#include "front/site_files.h"
#include "front/site_inputs.h"
#include "loop/alarm.h"
#include "node/node.h"

enum { RETRY_MS = 2000 };

struct front {
	struct loop *loop;
	const struct setup *setup;
	const struct ledger *ledger;
	struct node *node;
	const struct tracker *tracker;

	struct map sites; /* name -> struct site */
	struct site_inputs inputs;
	struct site_files files;
	bool is_loaded;	      /* the files of the last reconciler have been read */
	bool is_due;	      /* the files must be written, even if no input has changed */
	struct error failure; /* of the last attempt at that */
	struct alarm retry;
};

static void on_retry(void *context)
{
	struct front *front = context;

	front->is_due = true;
	loop_wake(front->loop);
}

struct front *front_new(struct loop *loop, const struct setup *setup, const struct ledger *ledger,
			struct node *node, const struct tracker *tracker)
{
	struct front *front = xalloc(sizeof(*front));

	*front = (struct front){ loop, setup, ledger, node, tracker, .is_due = true };
	alarm_init(&front->retry, loop_events(loop), on_retry, front);
	return front;
}

void front_free(struct front *front)
{
	alarm_release(&front->retry);
	error_release(&front->failure);
	site_files_release(&front->files);
	site_inputs_release(&front->inputs);
	map_release_with(&front->sites, site_free);
	free(front);
}

static int update_sites(struct front *front, const struct site_sources *sources, struct error *err)
{
	struct map sites = { 0 };

	if (!sources->config->front.on)
		return site_files_remove_all(front->setup->data_dir, err);
	if (!front->is_loaded && site_files_load(&front->files, front->setup->data_dir,
						 sources->config, &front->sites, err) < 0)
		return -1;
	front->is_loaded = true;
	if (!sources->config->front.on)
		opened_stacks_warn(&front->sites, sources->records);
	sites_collect(sources, &sites);
	map_release_with(&front->sites, site_free);
	front->sites = sites;
	return site_files_write(&front->files, &front->sites, err);
}

static void update(struct front *front, const struct site_sources *sources)
{
	front->is_due = false;
	error_release(&front->failure);
	if (update_sites(front, sources, &front->failure) < 0) {
		error_fill_context(&front->failure, "cannot bring the front's sites up to date");
		alarm_set(&front->retry, RETRY_MS);
	}
	/* After a reboot, Caddy must not start on files that let in more than is allowed now. */
	if (!sources->config->front.on ||
	    (front->is_loaded && !site_files_are_stale(&front->files, &front->sites)))
		node_keep_front(front->node);
}

static void report(const struct front *front)
{
	const struct error *failure = front->failure.text ? &front->failure :
							    node_front_failure(front->node);
	scoped(error) copy = { 0 };

	if (failure)
		copy = (struct error){ failure->kind, text_copy(failure->text),
				       .hint = text_copy(failure->hint) };
	loop_set_trouble(front->loop, TROUBLE_FRONT, failure ? &copy : NULL);
}

void front_pass(struct front *front)
{
	const struct site_sources sources = {
		.config = front->setup->config,
		.records = ledger_records(front->ledger),
		.desired = tracker_desired(front->tracker),
		.awaits_git = tracker_awaits_first_fetch(front->tracker),
		.previous = &front->sites,
	};
	bool changed = sources.config->front.on && site_inputs_note(&front->inputs, &sources);

	if (changed || front->is_due)
		update(front, &sources);
	report(front);
}

/* A site whose file could not be written is left out, since Caddy may lead its name elsewhere. */
const struct site *front_site(const struct front *front, const char *name)
{
	const struct site *site = front && name ? map_get(&front->sites, name) : NULL;

	return site && site_files_have(&front->files, site) ? site : NULL;
}

void front_sites_of(const struct front *front, const char *stack, struct map *sites)
{
	if (!front)
		return;
	list_each (entry, &front->sites) {
		const struct site *site = entry->value;

		if (text_equal(site->stack, stack) && site_files_have(&front->files, site))
			map_put(sites, entry->key, entry->value);
	}
}
