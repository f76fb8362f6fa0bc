#include "forge/client/pages.h"

#include <string.h>

#include "base/text.h"

enum { PAGES_MAX = 200 };

/* A page is {items, next, total, etag}. */
static json_t *page_of(const struct forge *forge, const struct paging *paging,
		       const struct call *call)
{
	owned(char) next = http_next_query(pairs_get(&call->reply.headers, "link"));
	const char *etag = pairs_get(&call->reply.headers, "etag");
	const char *counted = pairs_get(&call->reply.headers, "x-total-count");
	json_t *items = json_array();
	uint64_t total = 0;

	if (counted && !pairs_get(&call->reply.headers, "link"))
		text_to_number(counted, INT32_MAX, &total);
	json_each (item, call->result)
		json_array_append_new(items,
				      paging->reduce ? paging->reduce(item) : json_incref(item));
	/* A full last page can gain a successor while it, and so its ETag, stays the same. */
	if (!next && json_array_size(items) >= forge->operations->dialect->page_size)
		etag = NULL;
	return json_pack("{so so sI so}", "items", items, "next", json_text(next), "total",
			 (json_int_t)total, "etag", json_text(etag));
}

static int read_page(struct forge *forge, const struct paging *paging, const char *path,
		     json_t **page, struct error *err)
{
	json_t *cached = json_object_get(paging->cached, path);
	scoped(call) call = { .path = path, .etag = json_get_text(cached, "etag") };

	if (call_make(forge, &call, err) < 0)
		return -1;
	if (call.reply.status == HTTP_NOT_MODIFIED)
		*page = json_incref(cached);
	else if (json_is_array(call.result))
		*page = page_of(forge, paging, &call);
	else
		return error_set(err, FAULT_TRANSIENT, "the forge's answer for %s is not a list",
				 paging->path);
	if (paging->cache && json_get_text(*page, "etag"))
		json_object_set(paging->cache, path, *page);
	return 0;
}

/* Some of Gitea's lists, such as the reviews, have no links and tell only their length. */
static bool is_short_of_total(const json_t *page, const json_t *all)
{
	return json_array_size(json_object_get(page, "items")) > 0 &&
	       (int64_t)json_array_size(all) < json_get_number(page, "total");
}

int pages_read(struct forge *forge, const struct paging *paging, json_t **items, struct error *err)
{
	int stem = (int)strcspn(paging->path, "?");
	owned(char) first = text_format("%s%c%s=%zu", paging->path, paging->path[stem] ? '&' : '?',
					forge->operations->dialect->page_parameter,
					forge->operations->dialect->page_size);
	owned(char) path = text_copy(first);
	owned(json) all = json_array();

	for (int number = 1; number <= PAGES_MAX; number++) {
		owned(json) page = NULL;

		if (read_page(forge, paging, path, &page, err) < 0)
			return -1;
		json_array_extend(all, json_object_get(page, "items"));

		const char *next = json_get_text(page, "next");

		if (!next && !is_short_of_total(page, all)) {
			*items = take(all);
			return 0;
		}
		/*
		 * Only the query of a link is used. So no link leads the token elsewhere, and
		 * a forge may know itself by another address than the one that Paddock has.
		 */
		text_move(&path, next ? text_format("%.*s?%s", stem, paging->path, next) :
					text_format("%s&page=%d", first, number + 1));
	}
	return error_set(err, FAULT_TRANSIENT, "the forge has more than %d pages of %.*s",
			 PAGES_MAX, stem, paging->path);
}
