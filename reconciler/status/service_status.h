/* What `status` shows of a stack's services. */
#pragma once

#include "model/record.h"
#include "plan/situation.h"

json_t *service_status(const struct situation *situation, const struct record *record,
		       const struct service *service);
/*
 * Why the service makes its stack unusable, for the caller to free; or NULL. systemd and the
 * launcher keep restarting such a service, so its record does not show that.
 */
char *service_status_trouble(const json_t *status);
