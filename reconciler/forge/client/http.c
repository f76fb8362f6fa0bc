#include "forge/client/http.h"

#include <curl/curl.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "forge/client/sanitizer.h"

enum { CONNECT_TIMEOUT_S = 10, TIMEOUT_S = 30, BODY_MAX = 32 << 20, HEADERS_MAX = 200 };
enum { CA_BUNDLE_MAX = 16 << 20 };

/* Empty unless http_load_ca_bundle() has read it. */
static struct buffer ca_bundle;

struct http {
	CURL *handle;
};

/* Where the body of a reply goes. */
struct download {
	struct buffer *body;
	struct sanitizer *sanitizer;
};

void http_load_ca_bundle(void)
{
	const char *path = curl_version_info(CURLVERSION_NOW)->cainfo;
	scoped(error) ignored = { 0 };

	/* After a failure libcurl tries the file itself, and explains it if TLS is needed. */
	if (path && file_read(path, CA_BUNDLE_MAX, &ca_bundle, &ignored) < 0)
		buffer_release(&ca_bundle);
}

int http_open(struct http **out, struct error *err)
{
	CURL *handle = curl_easy_init();

	if (!handle)
		return error_set(err, FAULT_TRANSIENT, "cannot start libcurl");
	*out = xalloc(sizeof(**out));
	(*out)->handle = handle;
	return 0;
}

void http_free(struct http *http)
{
	if (http)
		curl_easy_cleanup(http->handle);
	free(http);
}

/* Here and below, taking fewer bytes than were offered ends the transfer. */
static size_t on_body(char *bytes, size_t one UNUSED, size_t size, void *context)
{
	const struct download *download = context;

	sanitizer_add(download->sanitizer, bytes, size, download->body);
	return download->body->size <= BODY_MAX ? size : 0;
}

static size_t on_header(char *bytes, size_t one UNUSED, size_t size, void *context)
{
	struct http_reply *reply = context;
	owned(char) name = text_slice(bytes, size);
	char *value = strchr(name, ':');

	if (!value)
		return size;
	*value++ = '\0';
	value += strspn(value, " \t");
	text_trim_end(value);
	text_lower(name);

	const char *earlier = pairs_get(&reply->headers, name);
	owned(char) all = earlier ? text_format("%s, %s", earlier, value) : text_copy(value);

	pairs_set(&reply->headers, name, all);
	return reply->headers.count <= HEADERS_MAX ? size : 0;
}

/* libcurl only reads its list of headers, so one array can hold the links. */
static struct curl_slist *link_headers(const struct strings *headers)
{
	struct curl_slist *links = xalloc((headers->count + 1) * sizeof(*links));

	links[0].data = "User-Agent: paddock/" PADDOCK_VERSION;
	for (size_t i = 0; i < headers->count; i++) {
		links[i].next = &links[i + 1];
		links[i + 1].data = headers->items[i];
	}
	return links;
}

static void prepare(struct http *http, const struct http_request *request, struct http_reply *reply)
{
	CURL *handle = http->handle;
	struct curl_blob bundle = { (void *)buffer_text(&ca_bundle), ca_bundle.size,
				    CURL_BLOB_NOCOPY };

	curl_easy_setopt(handle, CURLOPT_URL, request->url);
	curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
	if (request->body)
		curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
	/* A proxy from the environment would read a plain request, token and all. */
	if (!text_after(request->url, "https://"))
		curl_easy_setopt(handle, CURLOPT_PROXY, "");
	curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
	curl_easy_setopt(handle, CURLOPT_TIMEOUT, (long)TIMEOUT_S);
	curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
	if (bundle.len > 0)
		curl_easy_setopt(handle, CURLOPT_CAINFO_BLOB, &bundle);
	curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(handle, CURLOPT_HEADERDATA, reply);
}

int http_send(struct http *http, const struct http_request *request, struct http_reply *reply,
	      struct error *err)
{
	struct curl_slist *headers = link_headers(request->headers);
	char detail[CURL_ERROR_SIZE] = "";
	char *redirect = NULL;
	scoped(sanitizer) sanitizer = { 0 };
	struct download download = { &reply->body, &sanitizer };

	http_reply_release(reply);
	prepare(http, request, reply);
	curl_easy_setopt(http->handle, CURLOPT_WRITEDATA, &download);
	curl_easy_setopt(http->handle, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(http->handle, CURLOPT_ERRORBUFFER, detail);

	CURLcode code = curl_easy_perform(http->handle);

	sanitizer_finish(&sanitizer, &reply->body);
	curl_easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &reply->status);
	curl_easy_getinfo(http->handle, CURLINFO_REDIRECT_URL, &redirect);
	reply->redirect = text_copy(redirect);
	curl_easy_reset(http->handle);
	free(headers);
	if (code == CURLE_WRITE_ERROR)
		return error_set(err, FAULT_TRANSIENT, "the reply is too large");
	if (code != CURLE_OK)
		return error_set(err, FAULT_TRANSIENT, "%s",
				 *detail && !request->url_is_secret ? detail :
								      curl_easy_strerror(code));
	return 0;
}

void http_reply_release(struct http_reply *reply)
{
	pairs_release(&reply->headers);
	buffer_release(&reply->body);
	free(reply->redirect);
	*reply = (struct http_reply){ 0 };
}

char *http_next_query(const char *link)
{
	scoped(strings) entries = { 0 };

	strings_split(&entries, link ? link : "", "<");
	list_each (entry, &entries) {
		const char *end = strchr(*entry, '>');

		if (!end || (!strstr(end, "rel=\"next\"") && !strstr(end, "rel=next")))
			continue;

		const char *mark = memchr(*entry, '?', (size_t)(end - *entry));

		return mark ? text_slice(mark + 1, (size_t)(end - mark - 1)) : text_copy("");
	}
	return NULL;
}
