#include "routes/front/codes.h"

#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/random.h"
#include "base/text.h"

enum {
	CODE_BYTES = 32,
	LIFETIME_MS = 60 * 1000,
	/* The first is for one session or share, so that its holder cannot end others' codes. */
	CODES_EACH = 32,
	CODES_MAX = 4096,
};

void site_entry_free(struct site_entry *entry)
{
	if (!entry)
		return;
	grounds_release(&entry->grounds);
	free(entry->incarnation);
	strings_release(&entry->stops);
	free(entry->path);
	free(entry);
}

/* Returns the code's entry. */
static struct site_entry *remove_code(struct codes *codes, struct code *code)
{
	struct site_entry *entry = code->entry;
	size_t later = (size_t)(codes->items + --codes->count - code);

	free(code->hash);
	memmove(code, code + 1, later * sizeof(*code));
	return entry;
}

void codes_release(struct codes *codes)
{
	list_each (code, codes) {
		free(code->hash);
		site_entry_free(code->entry);
	}
	free(codes->items);
}

static void drop_expired(struct codes *codes)
{
	while (codes->count > 0 && clock_left_ms(codes->items[0].deadline_ms) == 0)
		site_entry_free(remove_code(codes, codes->items));
}

static void make_room(struct codes *codes, const struct grounds *grounds)
{
	struct code *oldest = NULL;
	size_t count = 0;

	drop_expired(codes);
	list_each (code, codes)
		if (text_equal(code->entry->grounds.id, grounds->id) && count++ == 0)
			oldest = code;
	if (count >= CODES_EACH)
		site_entry_free(remove_code(codes, oldest));
	else if (codes->count >= CODES_MAX)
		site_entry_free(remove_code(codes, codes->items));
}

char *codes_issue(struct codes *codes, struct site_entry *entry)
{
	char *code = random_hex(CODE_BYTES);

	make_room(codes, &entry->grounds);
	*list_add(codes) = (struct code){ digest_text(code), clock_monotonic_ms() + LIFETIME_MS,
					  entry };
	return code;
}

struct site_entry *codes_redeem(struct codes *codes, const char *code, const char *site)
{
	owned(char) hash = digest_text(code);

	drop_expired(codes);
	list_each (each, codes)
		if (text_equal(each->hash, hash) && text_equal(each->entry->stops.items[0], site))
			return remove_code(codes, each);
	return NULL;
}
