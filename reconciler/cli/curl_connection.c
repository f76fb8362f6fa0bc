#include "cli/curl_connection.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include "base/text.h"

enum { CONNECT_TIMEOUT_S = 10 };

/* Linking libcurl would slow the start of every command, so it is loaded for a stream only. */
static struct {
	CURL *(*init)(void);
	CURLcode (*setopt)(CURL *, CURLoption, ...);
	CURLcode (*perform)(CURL *);
	CURLcode (*getinfo)(CURL *, CURLINFO, ...);
	CURLcode (*recv)(CURL *, void *, size_t, size_t *);
	CURLcode (*send)(CURL *, const void *, size_t, size_t *);
	void (*cleanup)(CURL *);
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
	return 0;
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
	const char *ca_file = getenv("PADDOCK_CA_FILE");
	char cause[CURL_ERROR_SIZE] = "";
	curl_socket_t fd = -1;

	if (curl_connection_prepare(err) < 0)
		return -1;

	CURL *curl = library.init();

	if (!curl)
		return error_set(err, FAULT_TRANSIENT, "libcurl does not start");
	library.setopt(curl, CURLOPT_URL, url);
	library.setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	library.setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
	library.setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	/* Only this version has upgrades, and TLS would otherwise offer a later one. */
	library.setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	library.setopt(curl, CURLOPT_ERRORBUFFER, cause);
	/* A proxy from the environment would read a plain request, token and all. */
	if (!text_after(url, "https://"))
		library.setopt(curl, CURLOPT_NOPROXY, "*");
	if (ca_file)
		library.setopt(curl, CURLOPT_CAINFO, ca_file);

	CURLcode code = library.perform(curl);

	library.setopt(curl, CURLOPT_ERRORBUFFER, NULL);
	if (code != CURLE_OK || library.getinfo(curl, CURLINFO_ACTIVESOCKET, &fd) != CURLE_OK) {
		library.cleanup(curl);
		return error_set(err, FAULT_TRANSIENT, "%s", *cause ? cause : "no connection");
	}
	*carrier = (struct carrier){ fd, receive, send_some, curl };
	return 0;
}

void curl_connection_close(struct carrier *carrier)
{
	library.cleanup(carrier->context);
	*carrier = (struct carrier){ .fd = -1 };
}
