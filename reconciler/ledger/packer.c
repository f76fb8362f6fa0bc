#include "ledger/packer.h"

#include "base/log.h"
#include "worker/subprocess.h"

enum { OPERATIONS_PER_PACK = 128, PACK_TIMEOUT_MS = 30 * 60 * 1000 };

struct packer {
	struct daemon *daemon;
	struct subprocess *child;
	uint64_t round; /* by the operations' numbers, so that restarts do not put it off */
};

static void on_packed(const struct subprocess_end *end, void *context)
{
	struct packer *packer = context;
	scoped(error) err = { 0 };

	packer->child = NULL;
	if (!end->ok)
		log_warning("cannot pack the local repository: git %s", end->how);
	if (repo_forget_old_packs(ledger_repo(packer->daemon->ledger), &err) < 0)
		log_error(&err);
}

void packer_pass(struct packer *packer)
{
	struct daemon *daemon = packer->daemon;
	uint64_t round = ledger_last_operation(daemon->ledger) / OPERATIONS_PER_PACK;
	const struct subprocess_options options = { .timeout_ms = PACK_TIMEOUT_MS,
						    .ended = on_packed,
						    .context = packer };
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	if (packer->child || round == packer->round)
		return;
	packer->round = round;
	remote_pack_command(&daemon->setup->remote, &command);
	if (subprocess_start(loop_events(daemon->loop), &command, &options, &packer->child, &err) <
	    0)
		log_error(&err);
}

struct packer *packer_new(struct daemon *daemon)
{
	struct packer *packer = xalloc(sizeof(*packer));

	packer->daemon = daemon;
	packer->round = ledger_last_operation(daemon->ledger) / OPERATIONS_PER_PACK;
	return packer;
}

void packer_free(struct packer *packer)
{
	subprocess_free(packer->child);
	free(packer);
}
