#include "routes/tcp.h"

#include <netdb.h>
#include <netinet/in.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum { PEM_MAX = 1 << 20 };

DEFINE_OWNED_AS(addrinfo, struct addrinfo, freeaddrinfo)
DEFINE_OWNED_AS(bio, BIO, BIO_free)
DEFINE_OWNED_AS(certificate, X509, X509_free)
DEFINE_OWNED_AS(private_key, EVP_PKEY, EVP_PKEY_free)

/* This names the file at fault, whereas the HTTP library would only fail to start. */
static int check_pair(const struct tls_config *files, const struct tcp *tcp, struct error *err)
{
	owned(bio) certificate_text = BIO_new_mem_buf(buffer_text(&tcp->certificate), -1);
	owned(bio) key_text = BIO_new_mem_buf(buffer_text(&tcp->key), -1);
	/* With a passphrase given, OpenSSL asks no terminal for one. */
	owned(certificate) certificate = PEM_read_bio_X509(certificate_text, NULL, NULL, "");
	owned(private_key) key = PEM_read_bio_PrivateKey(key_text, NULL, NULL, "");

	if (!certificate)
		return error_set(err, FAULT_INPUT, "'%s' is not a certificate in PEM",
				 files->cert_file);
	if (!key || X509_check_private_key(certificate, key) != 1)
		return error_set(err, FAULT_INPUT, "'%s' is not the unencrypted key of '%s'",
				 files->key_file, files->cert_file);
	return 0;
}

static int read_tls(const struct config *config, struct tcp *tcp, struct error *err)
{
	const struct tls_config *files = &config->tls;

	if (!files->cert_file && !files->key_file)
		return 0;
	if (!files->cert_file || !files->key_file || !config->listen)
		return error_set(err, FAULT_INPUT,
				 "'tls' needs 'cert_file', 'key_file' and 'listen'");
	if (file_read(files->cert_file, PEM_MAX, &tcp->certificate, err) < 0 ||
	    file_read(files->key_file, PEM_MAX, &tcp->key, err) < 0)
		return -1;
	return check_pair(files, tcp, err);
}

static bool is_loopback(const struct addrinfo *address)
{
	const struct sockaddr_in *v4 = (const void *)address->ai_addr;
	const struct sockaddr_in6 *v6 = (const void *)address->ai_addr;

	if (address->ai_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
	return ntohl(v4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static int parse(const char *text, struct addrinfo **out, struct error *err)
{
	static const struct addrinfo numeric = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
						 .ai_socktype = SOCK_STREAM };
	const char *start = text + (*text == '[');
	const char *colon = strrchr(text, ':');
	owned(char) host = text_slice(start, strcspn(start, *text == '[' ? "]" : ":"));

	if (!colon || getaddrinfo(host, colon + 1, &numeric, out) != 0)
		return error_set(err, FAULT_INPUT, "'%s' is not an IP address and a port", text);
	return 0;
}

static int check_address(const struct config *config, struct error *err)
{
	owned(addrinfo) parsed = NULL;

	if (parse(config->listen, &parsed, err) < 0)
		return -1;
	if (is_loopback(parsed) || config->tls.cert_file || config->plain_http)
		return 0;
	error_set(err, FAULT_INPUT, "cannot listen on %s, which is beyond loopback, without TLS",
		  config->listen);
	return error_hint(err, "set 'tls', or listen on 127.0.0.1 behind a reverse proxy; "
			       "'plain_http: true' lets keys cross the network unencrypted");
}

static int open_listener(const char *address, int *listener, struct error *err)
{
	owned(addrinfo) parsed = NULL;

	if (parse(address, &parsed, err) < 0)
		return -1;

	owned_fd fd = socket(parsed->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, parsed->ai_addr, parsed->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return error_errno(err, "cannot listen on %s", address);
	*listener = fd_take(&fd);
	return 0;
}

int tcp_check(const struct config *config, struct error *err)
{
	scoped(tcp) tcp = { .listener = -1 };

	if (read_tls(config, &tcp, err) < 0)
		return -1;
	return config->listen ? check_address(config, err) : 0;
}

int tcp_open(const struct config *config, struct tcp *tcp, struct error *err)
{
	if (read_tls(config, tcp, err) < 0)
		return -1;
	return open_listener(config->listen, &tcp->listener, err);
}

void tcp_release(struct tcp *tcp)
{
	fd_close(&tcp->listener);
	buffer_release(&tcp->certificate);
	buffer_release(&tcp->key);
}
