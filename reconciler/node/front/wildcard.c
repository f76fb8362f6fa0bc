#include "node/front/wildcard.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/file.h"
#include "spec/host/url_pattern.h"

enum { FILE_MAX = 1 << 20 };

DEFINE_OWNED_AS(bio, BIO, BIO_free)
DEFINE_OWNED_AS(certificate, X509, X509_free)
DEFINE_OWNED_AS(private_key, EVP_PKEY, EVP_PKEY_free)

static BIO *open_text(const struct buffer *text)
{
	return BIO_new_mem_buf(buffer_text(text), (int)text->size);
}

static int check(const struct tls_config *files, const char *pattern, struct wildcard *wildcard,
		 struct error *err)
{
	owned(bio) chain = open_text(&wildcard->chain);
	owned(bio) key_text = open_text(&wildcard->key);
	owned(certificate) certificate = PEM_read_bio_X509(chain, NULL, NULL, NULL);
	/* Given no passphrase, OpenSSL would ask a terminal for one. */
	owned(private_key) key = PEM_read_bio_PrivateKey(key_text, NULL, NULL, (char[]){ "" });
	owned(char) name = url_pattern_wildcard(pattern);

	if (!certificate)
		return error_set(err, FAULT_INPUT, "'%s' has no certificate in PEM",
				 files->cert_file);
	if (!key)
		return error_set(err, FAULT_INPUT, "'%s' has no unencrypted private key in PEM",
				 files->key_file);
	if (X509_check_private_key(certificate, key) != 1)
		return error_set(err, FAULT_INPUT, "'%s' is not the key of '%s'", files->key_file,
				 files->cert_file);
	if (X509_check_host(certificate, name, 0,
			    X509_CHECK_FLAG_NO_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT,
			    NULL) != 1)
		return error_set(err, FAULT_INPUT, "'%s' is not for '%s'", files->cert_file, name);
	wildcard->is_usable = true;
	if (X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0)
		return error_set(err, FAULT_INPUT, "'%s' has expired", files->cert_file);
	return 0;
}

int wildcard_load(const struct tls_config *files, const char *pattern, struct wildcard *wildcard,
		  struct error *err)
{
	if (file_read(files->cert_file, FILE_MAX, &wildcard->chain, err) == 0 &&
	    file_read(files->key_file, FILE_MAX, &wildcard->key, err) == 0 &&
	    check(files, pattern, wildcard, err) == 0)
		return 0;
	error_wrap(err, "the front's wildcard certificate is not in order");
	return error_hint(err, "replace its files; they are read again within a minute");
}

void wildcard_release(struct wildcard *wildcard)
{
	buffer_release(&wildcard->chain);
	buffer_release(&wildcard->key);
}
