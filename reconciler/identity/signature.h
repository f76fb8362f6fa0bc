/*
 * Signatures as Git makes them with `gpg.format=ssh`: OpenSSH's SSHSIG format, in the
 * namespace "git", over SHA-512. Text that a function hands out is the caller's to free.
 */
#pragma once

#include "identity/key.h"

#define SIGNATURE_ALGORITHM "ssh-ed25519"

/* Gives the signature as text between BEGIN and END lines (its armour), without a final newline. */
int signature_make(const struct key *key, const void *message, size_t size, char **armour,
		   struct error *err);
/* Accepts only what signature_make() gives with that key. Anything else is FAULT_INPUT. */
int signature_check(const struct public_key *signer, const void *message, size_t size,
		    const char *armour, struct error *err);
/* Gives the key that the armour names, unchecked. False unless it has signature_make()'s form. */
bool signature_claimed_signer(const char *armour, struct public_key *signer);

/* "ssh-ed25519 AAAA...", as in a .pub file. */
char *signature_public_text(const struct public_key *signer);
/* Finds such a key in one line of a .pub or an allowed-signers file. A comment has none. */
bool signature_read_public(const char *line, struct public_key *signer);
/* A line for Git's `gpg.ssh.allowedSignersFile`, without a newline. */
char *signature_allowed_signer(const struct public_key *signer, const char *principal);
