/* The routes that tell more of one stack than its status does. */
#include "routes/handlers.h"
#include "status/grant_list.h"
#include "status/usage_history.h"

int get_grants(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	const struct record *record = ledger_record(parts->ledger, call->parameter);

	if (status_check_name(&parts->status, call->parameter, err) < 0)
		return -1;
	reply_result(&call->reply, json_pack("{so}", "grants", grant_list(&parts->status, record)));
	return 0;
}

int get_usage(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	const struct record *record = ledger_record(parts->ledger, call->parameter);

	if (status_check_name(&parts->status, call->parameter, err) < 0)
		return -1;
	reply_result(&call->reply, usage_history_report(parts->usage_history, record));
	return 0;
}
