#include "node/services/on_failure.h"

#include "base/text.h"
#include "model/layout.h"
#include "node/storage/storage.h"
#include "supervision/exit_marker.h"

/* The prefix makes it follow the data as a job's marker does. No job has a dot in its name. */
static char *marker_name(const struct service *service, unsigned replica)
{
	return text_format(MARKER_OF_JOB "%s.%u", service->name, replica);
}

int on_failure_prepare(const struct order *order, const struct record *record,
		       const struct service *service, unsigned replica, bool again,
		       struct error *err)
{
	if (service->restart != RESTART_ON_FAILURE)
		return 0;

	owned(char) name = marker_name(service, replica);
	owned(char) fingerprint = record_fingerprint(record, service);
	owned(char) present = NULL;

	if (marker_read(order->data_dir, record, name, &present, err) < 0)
		return -1;

	owned(char) next = exit_marker_for_start(again ? NULL : present, fingerprint,
						 order->kind == ACTION_ROLLBACK);

	return text_equal(next, present) ? 0 :
					   marker_write(order->data_dir, record, name, next, err);
}

char *on_failure_marker_path(const char *data_dir, const struct record *record,
			     const struct service *service, unsigned replica)
{
	if (service->restart != RESTART_ON_FAILURE)
		return NULL;

	owned(char) markers = layout_stack_path(data_dir, record->incarnation, STACK_MARKERS);
	owned(char) name = marker_name(service, replica);

	return text_format("%s/%s", markers, name);
}

void on_failure_define(const struct service *service, struct definition *definition)
{
	if (service->restart != RESTART_ON_FAILURE)
		return;
	definition_add(definition, "Restart", "on-failure");
	definition_add(definition, "RemainAfterExit", "yes");
}
