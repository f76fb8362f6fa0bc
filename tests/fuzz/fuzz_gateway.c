/* The input's first line is both a request's target and a secret. The rest is a reply to mask. */
#include "fuzz.h"

#include <curl/curl.h>

#include "helpers/gateway/mask.h"
#include "helpers/gateway/target.h"
#include "spec/stack/gateways.h"

#define HOST "api.example.com"
#define PATH "/v1"

static bool part_starts_with(CURLU *url, CURLUPart which, const char *start, const char *next)
{
	char *part = NULL;

	curl_url_get(url, which, &part, 0);

	const char *rest = text_after(part, start);
	bool matches = rest && strchr(next, *rest);

	curl_free(part);
	return matches;
}

/* libcurl's parser of URLs, which resolves dots, finds an accepted target below the gateway's. */
static void check_target(const char *text)
{
	scoped(target) target = { 0 };
	scoped(error) err = { 0 };

	if (target_parse(text, &target, &err) < 0)
		return;

	owned(char) joined = text_format("https://" HOST PATH "%s", target.rest);
	CURLU *url = curl_url();

	assert(!strpbrk(target.gateway, "./"));
	assert(curl_url_set(url, CURLUPART_URL, joined, 0) == CURLUE_OK);
	assert(part_starts_with(url, CURLUPART_HOST, HOST, ""));
	assert(part_starts_with(url, CURLUPART_PATH, PATH, "/"));
	curl_url_cleanup(url);
}

/* In pieces of any size, a reply keeps its length and loses every spelling of the secret. */
static void check_mask(const char *secret, const char *bytes, size_t size, size_t piece)
{
	scoped(mask) mask = { 0 };
	scoped(buffer) out = { 0 };

	mask_init(&mask, secret);
	for (size_t at = 0; at < size; at += piece) {
		mask_feed(&mask, bytes + at, MIN(piece, size - at), &out);
		assert(mask.held.size < mask.longest);
		assert(bytes[MIN(at + piece, size) - 1] != '\n' || mask.held.size == 0);
	}
	mask_finish(&mask, &out);
	assert(out.size == size);
	for (size_t at = 0; at < size; at++)
		assert(out.data[at] == bytes[at] || out.data[at] == '*');
	list_each (spelling, &mask.spellings)
		assert(!memmem(buffer_text(&out), size, *spelling, strlen(*spelling)));
}

static void fuzz(const char *bytes, size_t size, const char *text)
{
	size_t length = strcspn(text, "\n");
	owned(char) line = text_slice(text, length);
	scoped(error) err = { 0 };

	check_target(line);
	/* The mask's own asterisks could spell a secret that has some. */
	if (gateway_check_value(line, &err) < 0 || strchr(line, '*'))
		return;
	for (size_t piece = 1; piece <= size; piece *= 3)
		check_mask(line, bytes + length, size - length, piece);
}
