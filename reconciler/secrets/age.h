/*
 * Runs the programs age and age-keygen. For root they run as a user of their own. Keys and values
 * reach them in anonymous files, and never in an argument or on a disk.
 *
 * In age's words, an identity is a private key and a recipient is its public key.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

/* Gives the text of a new identity file, and its recipient for the caller to free. */
int age_generate(struct buffer *identity, char **recipient, struct error *err);

int age_encrypt(const struct strings *recipients, const struct buffer *plaintext,
		struct buffer *ciphertext, struct error *err);
/* A file that age refuses is FAULT_INPUT. */
int age_decrypt(const struct buffer *identity, const struct buffer *ciphertext,
		struct buffer *plaintext, struct error *err);
