#include "ledger/packer.h"

#include "base/log.h"
#include "worker/subprocess.h"

enum { OPERATIONS_PER_PACK = 128, PACK_TIMEOUT_MS = 30 * 60 * 1000 };

struct packer {
	struct loop *loop;
	const struct setup *setup;
	const struct ledger *ledger;
	struct subprocess *git;
	uint64_t round; /* counted from the operations' numbers, so that no restart delays it */
};

static void on_packed(const struct subprocess_end *end, void *context)
{
	struct packer *packer = context;
	scoped(error) err = { 0 };

	packer->git = NULL;
	if (!end->ok)
		log_warning("cannot pack the local repository: git %s", end->how);
	if (repo_forget_old_packs(ledger_repo(packer->ledger), &err) < 0)
		log_error(&err);
}

void packer_pass(struct packer *packer)
{
	uint64_t round = ledger_last_operation(packer->ledger) / OPERATIONS_PER_PACK;
	const struct subprocess_options options = { .timeout_ms = PACK_TIMEOUT_MS,
						    .ended = on_packed,
						    .context = packer };
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	if (packer->git || round == packer->round)
		return;
	packer->round = round;
	remote_pack_command(&packer->setup->remote, &command);
	if (subprocess_start(loop_events(packer->loop), &command, &options, &packer->git, &err) < 0)
		log_error(&err);
}

struct packer *packer_new(struct loop *loop, const struct setup *setup, const struct ledger *ledger)
{
	struct packer *packer = xalloc(sizeof(*packer));

	*packer = (struct packer){ loop, setup, ledger };
	packer->round = ledger_last_operation(packer->ledger) / OPERATIONS_PER_PACK;
	return packer;
}

void packer_free(struct packer *packer)
{
	subprocess_free(packer->git);
	free(packer);
}
