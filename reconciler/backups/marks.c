#include "backups/marks.h"

#include <string.h>

#include "base/digest.h"
#include "base/text.h"

#define HOST_HISTORY "backups"
#define REPOSITORY "backup-repository"

void marks_get_host_history(const struct ledger *ledger, struct backup_history *history)
{
	const char *mark = ledger_mark(ledger, HOST_HISTORY);
	scoped(error) ignored = { 0 };
	owned(json) json = NULL;

	if (mark && json_parse(mark, strlen(mark), &json, &ignored) == 0)
		codec_read(&codec_backup_history, json, history, &ignored);
}

void marks_set_host_history(struct ledger *ledger, const struct backup_history *history)
{
	owned(json) json = codec_write(&codec_backup_history, history);
	owned(char) mark = json_is_object(json) ? json_canonical(json) : NULL;

	if (mark)
		ledger_set_mark(ledger, HOST_HISTORY, mark);
	else
		ledger_remove_mark(ledger, HOST_HISTORY);
}

/* Marks are pushed, so not even the digest may cover a password in the address. */
static char *digest_of(const struct backup_config *config)
{
	const char *host = strrchr(config->repository, '@');

	return digest_text(host ? host : config->repository);
}

bool marks_know_repository(const struct ledger *ledger, const struct backup_config *config)
{
	owned(char) digest = digest_of(config);

	return text_equal(ledger_mark(ledger, REPOSITORY), digest);
}

void marks_note_repository(struct ledger *ledger, const struct backup_config *config)
{
	owned(char) digest = digest_of(config);

	ledger_set_mark(ledger, REPOSITORY, digest);
}
