#include "cli/client/curl_connection.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include "base/text.h"

enum { CONNECT_TIMEOUT_S = 10, TIME_LIMIT_S = 30 };

static struct {
	CURL *(*init)(void);
	CURLcode (*setopt)(CURL *, CURLoption, ...);
	CURLcode (*perform)(CURL *);
	CURLcode (*getinfo)(CURL *, CURLINFO, ...);
	CURLcode (*recv)(CURL *, void *, size_t, size_t *);
	CURLcode (*send)(CURL *, const void *, size_t, size_t *);
	void (*cleanup)(CURL *);
	struct curl_slist *(*list_append)(struct curl_slist *, const char *);
	void (*list_free)(struct curl_slist *);
} library;

int curl_connection_prepare(struct error *err)
{
	if (library.init)
		return 0;

	void *loaded = dlopen("libcurl.so.4", RTLD_NOW);

	if (!loaded) {
		error_set(err, FAULT_TRANSIENT, "cannot load libcurl: %s", dlerror());
		return error_hint(err, "install libcurl4");
	}
	/* Every libcurl with that major version since 2008 has all of these. */
	library.init = dlsym(loaded, "curl_easy_init");
	library.setopt = dlsym(loaded, "curl_easy_setopt");
	library.perform = dlsym(loaded, "curl_easy_perform");
	library.getinfo = dlsym(loaded, "curl_easy_getinfo");
	library.recv = dlsym(loaded, "curl_easy_recv");
	library.send = dlsym(loaded, "curl_easy_send");
	library.cleanup = dlsym(loaded, "curl_easy_cleanup");
	library.list_append = dlsym(loaded, "curl_slist_append");
	library.list_free = dlsym(loaded, "curl_slist_free_all");
	return 0;
}

static int new_handle(const char *url, CURL **out, struct error *err)
{
	const char *ca_file = getenv("PADDOCK_CA_FILE");

	if (curl_connection_prepare(err) < 0)
		return -1;

	CURL *curl = library.init();

	if (!curl)
		return error_set(err, FAULT_TRANSIENT, "libcurl does not start");
	library.setopt(curl, CURLOPT_URL, url);
	library.setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
	library.setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	/* A proxy from the environment would read a plain request, token and all. */
	if (!text_after(url, "https://"))
		library.setopt(curl, CURLOPT_NOPROXY, "*");
	if (ca_file)
		library.setopt(curl, CURLOPT_CAINFO, ca_file);
	*out = curl;
	return 0;
}

static int perform(CURL *curl, struct error *err)
{
	char cause[CURL_ERROR_SIZE] = "";

	library.setopt(curl, CURLOPT_ERRORBUFFER, cause);

	CURLcode code = library.perform(curl);

	library.setopt(curl, CURLOPT_ERRORBUFFER, NULL);
	if (code != CURLE_OK)
		return error_set(err, FAULT_TRANSIENT, "%s", *cause ? cause : "no connection");
	return 0;
}

/* A request under way. */
struct transfer {
	const struct curl_request *request;
	struct buffer *body;
};

static size_t on_body(char *bytes, size_t unit UNUSED, size_t size, void *context)
{
	const struct transfer *transfer = context;

	if (transfer->body->size + size > transfer->request->reply_max)
		return 0;
	buffer_add(transfer->body, bytes, size);
	return size;
}

static int on_progress(void *context, curl_off_t to_receive UNUSED, curl_off_t received UNUSED,
		       curl_off_t to_send UNUSED, curl_off_t sent UNUSED)
{
	const struct transfer *transfer = context;

	transfer->request->waiting(transfer->request->context);
	return 0;
}

int curl_connection_ask(const struct curl_request *request, long *status, struct buffer *body,
			struct error *err)
{
	struct transfer transfer = { request, body };
	struct curl_slist *headers = NULL;
	CURL *curl = NULL;

	if (new_handle(request->url, &curl, err) < 0)
		return -1;
	list_each (header, request->headers)
		if (!(headers = library.list_append(headers, *header)))
			out_of_memory();
	library.setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	library.setopt(curl, CURLOPT_HTTPHEADER, headers);
	library.setopt(curl, CURLOPT_USERAGENT, "paddock/" PADDOCK_VERSION);
	library.setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
	if (request->body)
		library.setopt(curl, CURLOPT_POSTFIELDS, request->body);
	library.setopt(curl, CURLOPT_TIMEOUT, request->has_time_limit ? (long)TIME_LIMIT_S : 0L);
	library.setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	library.setopt(curl, CURLOPT_WRITEDATA, &transfer);
	library.setopt(curl, CURLOPT_NOPROGRESS, (long)!request->waiting);
	library.setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	library.setopt(curl, CURLOPT_XFERINFODATA, &transfer);

	int result = perform(curl, err);

	library.getinfo(curl, CURLINFO_RESPONSE_CODE, status);
	library.cleanup(curl);
	library.list_free(headers);
	return result;
}

static ssize_t as_system_call(CURLcode code, size_t size)
{
	errno = code == CURLE_AGAIN ? EAGAIN : ECONNRESET;
	return code == CURLE_OK ? (ssize_t)size : -1;
}

static ssize_t receive(void *curl, void *bytes, size_t size)
{
	size_t got = 0;
	CURLcode code = library.recv(curl, bytes, size, &got);

	return as_system_call(code, got);
}

static ssize_t send_some(void *curl, const void *bytes, size_t size)
{
	size_t sent = 0;
	CURLcode code = library.send(curl, bytes, size, &sent);

	return as_system_call(code, sent);
}

int curl_connection_open(const char *url, struct carrier *carrier, struct error *err)
{
	curl_socket_t fd = -1;
	CURL *curl = NULL;

	if (new_handle(url, &curl, err) < 0)
		return -1;
	library.setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	/* Only this version has upgrades, and TLS would otherwise offer a later one. */
	library.setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	if (perform(curl, err) < 0) {
		library.cleanup(curl);
		return -1;
	}
	library.getinfo(curl, CURLINFO_ACTIVESOCKET, &fd);
	*carrier = (struct carrier){ fd, receive, send_some, curl };
	return 0;
}

void curl_connection_close(struct carrier *carrier)
{
	library.cleanup(carrier->context);
	*carrier = (struct carrier){ .fd = -1 };
}
