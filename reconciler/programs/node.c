/* paddock-node: the worker that does, as root, one thing on the machine for the reconciler. */
#include "audit/handlers.h"
#include "audit/page.h"
#include "git/repo.h"
#include "node/apply/apply.h"
#include "node/backup/handlers.h"
#include "node/checkpoint/upkeep.h"
#include "node/detached/attach.h"
#include "node/detached/group.h"
#include "node/detached/ports.h"
#include "node/detached/reading.h"
#include "node/detached/start.h"
#include "node/front/caddy_unit.h"
#include "node/inspect/api_exec.h"
#include "node/inspect/checkout_commits.h"
#include "node/inspect/disk_use.h"
#include "node/inspect/file_access.h"
#include "node/inspect/log_page.h"
#include "node/inspect/patch.h"
#include "node/inspect/port_socket.h"
#include "node/machine/connect.h"
#include "node/turn/edits.h"
#include "node/turn/merge_tree.h"
#include "node/turn/run_diff.h"
#include "node/turn/turn.h"
#include "secrets/encrypted.h"
#include "secrets/host_keys.h"
#include "transcript/page.h"
#include "worker/programs.h"
#include "worker/serve.h"

static int prepare(const json_t *setup, struct error *err)
{
	/* A request may enter the embedded host, where the programs' paths lead elsewhere. */
	programs_open();
	return json_get_flag(setup, "standby") ? repo_start_library(err) : 0;
}

static int carry_out_order(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(order) order = { 0 };
	scoped(outcome) outcome = { 0 };

	if (order_from_json(arguments, &order, err) < 0)
		return -1;
	apply(&order, worker_report_progress, &outcome);
	*result = outcome_to_json(&outcome);
	return 0;
}

int main(void)
{
	static const struct worker_handler handlers[] = {
		{ CONNECT_REQUEST, connect_handle },
		{ CADDY_REQUEST, caddy_unit_handle },
		{ "exec", api_exec_handle },
		{ "exec-stream", api_exec_stream_handle },
		{ "detach", detached_start_handle },
		{ "attach", detached_attach_handle },
		{ "detached-output", detached_read_handle },
		{ "detached-clear", detached_clear_handle },
		{ "detached-ports", detached_ports_handle },
		{ "diff", patch_handle },
		{ "files", file_access_handle },
		{ "checkout-commits", checkout_commits_handle },
		{ "logs", log_page_handle },
		{ "transcript", transcript_page_handle },
		{ "port-socket", port_socket_handle },
		{ "audit", audit_page_handle },
		{ "verdict", audit_verify_handle },
		{ "turn", turn_handle },
		{ "turn-edits", turn_edits_handle },
		{ "run-diff", run_diff_handle },
		{ "merge-tree", merge_tree_handle },
		{ "disk-use", disk_use_handle },
		{ "upkeep", upkeep_handle },
		{ "send-backup", backup_send_handle },
		{ "fetch-backup", backup_fetch_handle },
		{ "list-backups", backup_list_handle },
		{ "generate-key", host_key_generate_handle },
		{ "reencrypt", encrypted_reencrypt_handle },
		/* Any other kind is the name of an action. */
		{ NULL, carry_out_order },
	};

	return worker_serve(&(struct worker_service){ prepare, handlers });
}
