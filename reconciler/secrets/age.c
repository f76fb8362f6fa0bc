#include "secrets/age.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "worker/privileges.h"

#define ERROR_PREFIX "age: error: "

enum { TIMEOUT_MS = 30 * 1000 };

/* The caller's environment may hold secrets, which the other user must not see. */
static void keep_only_path(struct pairs *env)
{
	for (char **variable = environ; *variable; variable++) {
		owned(char) name = text_slice(*variable, strcspn(*variable, "="));

		if (*name && !text_equal(name, "PATH"))
			pairs_set(env, name, NULL);
	}
}

/* `refusal` gets what age says is wrong with its input, and stays NULL after any other failure. */
static int run(struct process *process, const struct buffer *input, struct buffer *output,
	       char **refusal, struct error *err)
{
	scoped(buffer) errors = { 0 };

	keep_only_path(&process->env);
	process->user = geteuid() == 0 ? USER_AGE : 0;
	process->directory = "/";
	process->errors = &errors;

	int result = process_feed(process, buffer_text(input), input->size, TIMEOUT_MS, output,
				  err);
	const char *cause = text_after(buffer_text(&errors), ERROR_PREFIX);

	process->errors = NULL;
	if (cause && refusal)
		*refusal = text_slice(cause, strcspn(cause, "\n"));
	if (result == 0 || err->kind != FAULT_MISSING)
		return result;
	err->kind = FAULT_TRANSIENT;
	return error_hint(err, "install Debian's package 'age'");
}

int age_generate(struct buffer *identity, char **recipient, struct error *err)
{
	scoped(process) keygen = { 0 };
	scoped(buffer) public = { 0 };

	strings_add(&keygen.argv, "age-keygen");
	if (run(&keygen, &(struct buffer){ 0 }, identity, NULL, err) < 0)
		return -1;
	strings_add(&keygen.argv, "-y");
	if (run(&keygen, identity, &public, NULL, err) < 0)
		return -1;
	*recipient = buffer_take(&public);
	text_trim_end(*recipient);
	return 0;
}

int age_encrypt(const struct strings *recipients, const struct buffer *plaintext,
		struct buffer *ciphertext, struct error *err)
{
	scoped(process) age = { 0 };
	owned(char) refusal = NULL;

	strings_add_many(&age.argv, "age", "--encrypt");
	list_each (recipient, recipients)
		strings_add_many(&age.argv, "--recipient", *recipient);
	if (run(&age, plaintext, ciphertext, &refusal, err) == 0)
		return 0;
	return refusal ? error_set(err, FAULT_INPUT, "age failed: %s", refusal) : -1;
}

int age_decrypt(const struct buffer *identity, const struct buffer *ciphertext,
		struct buffer *plaintext, struct error *err)
{
	owned_fd key = process_input(buffer_text(identity), identity->size);
	scoped(process) age = { .kept_fd = key };
	owned(char) refusal = NULL;

	if (key < 0)
		return error_errno(err, "cannot run 'age'");
	strings_add_many(&age.argv, "age", "--decrypt", "--identity");
	strings_addf(&age.argv, "/proc/self/fd/%d", key);
	if (run(&age, ciphertext, plaintext, &refusal, err) == 0)
		return 0;
	/* The refusal is not passed on, since it can quote either file. */
	return refusal ?
		       error_set(err, FAULT_INPUT,
				 "it does not decrypt, so the text or the host's key is damaged") :
		       -1;
}
