#include "status/pull_report.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/release_head.h"

void pull_report_free(struct pull_report *report)
{
	free(report->head);
	free(report->basis);
	free(report->merge);
	comment_release(&report->comment);
	free(report->wanted.text);
	free(report->wanted.status);
	free(report->sent.text);
	free(report->sent.status);
	free(report);
}

bool pull_report_needs_merge(const struct pull_report *report)
{
	return report->number && !report->open && !report->knows_merge;
}

bool pull_report_needs_comment(const struct pull_report *report)
{
	return !text_equal(report->wanted.text, report->sent.text);
}

bool pull_report_needs_status(const struct pull_report *report)
{
	return report->wanted.status && !text_equal(report->wanted.status, report->sent.status);
}

void pull_report_update_digests(struct pull_report *report)
{
	const struct comment *comment = &report->comment;
	owned(char) status = comment->state ? text_format("%s %s %s %s", report->head,
							  comment->state, comment->description,
							  comment->url ? comment->url : "") :
					      NULL;

	text_move(&report->wanted.text, comment->text ? digest_text(comment->text) : NULL);
	text_move(&report->wanted.status, status ? digest_text(status) : NULL);
}

static json_t *unstarted(const char *name, enum phase phase, const char *reason)
{
	return json_pack("{ss ss so}", "name", name, "phase", phase_name(phase), "reason",
			 json_text(reason));
}

static json_t *observe_preview(const struct status_sources *sources, const struct review *review,
			       const struct release *wanted)
{
	const char *name = wanted->spec->name;
	const struct record *record = ledger_record(sources->ledger, name);
	const struct release *declared = map_get(&tracker_desired(sources->tracker)->releases,
						 name);

	if (declared && !origin_equal(&declared->terms.origin, &wanted->terms.origin))
		return unstarted(name, PHASE_FAILED, "another stack has this name");

	json_t *preview = status_stack(sources, name);

	if (!preview)
		return unstarted(name, PHASE_PROVISIONING, NULL);
	if (!record || !record_is_live(record))
		return preview;

	/* Contents are compared, since a push that leaves a stack as it is does not update it. */
	bool differs = !release_equal(record->release, wanted);
	/* Where the head cannot be used, the proposal holds the release that runs already. */
	bool kept = !text_equal(release_head(wanted), review->pull.head);

	/* Waking and repairing take a moment and change nothing, so they are worth no write. */
	if (record->state == RECORD_READY &&
	    text_equal(json_get_text(preview, "phase"), phase_name(PHASE_PROVISIONING)))
		json_object_set_new(preview, "phase", json_text(phase_name(PHASE_READY)));
	if (differs && !text_equal(record->failed_update.digest, wanted->digest))
		json_object_set_new(preview, "outdated", json_true());
	else if (differs || kept)
		json_object_set_new(preview, "runs_earlier", json_true());
	return preview;
}

void pull_report_compose(const struct status_sources *sources, const struct review *review,
			 bool owns_status, struct pull_report *report)
{
	owned(char) basis = text_format("%s %s %d %d %s", review->pull.head, review->main,
					review->pull.may_run, owns_status,
					review->failure ? review->failure : "");

	if (review->proposal.previews.count == 0 && text_equal(basis, report->basis))
		return;

	owned(json) previews = json_array();
	const struct comment_facts facts = {
		.host = sources->setup->settings.host,
		.pull = &review->pull,
		.proposal = &review->proposal,
		.plan = review->plan,
		.failure = review->failure,
		.previews = previews,
		/* The address of `listen` is often one that only the host can reach. */
		.links_console = sources->setup->config->console.url != NULL,
	};

	list_each (entry, &review->proposal.previews)
		json_array_append_new(previews, observe_preview(sources, review, entry->value));
	comment_release(&report->comment);
	comment_compose(&facts, &report->comment);
	if (!owns_status) {
		report->comment.state = NULL;
		text_set(&report->sent.status, NULL);
	}
	text_set(&report->head, review->pull.head);
	text_move(&report->basis, take(basis));
	pull_report_update_digests(report);
}
