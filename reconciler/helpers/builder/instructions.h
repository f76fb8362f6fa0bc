/* Splits a Dockerfile into its instructions, and replaces the variables in their words. */
#pragma once

#include "base/map.h"
#include "base/strings.h"

enum { DOCKERFILE_MAX = 1 << 20 };

struct instructions {
	struct instruction {
		unsigned line;	      /* on which it starts */
		size_t offset;	      /* in the text, of the end of the instruction before it */
		struct strings words; /* without their quotes; the first is the keyword */
	} * items;
	size_t count;
};

/* It leaves out comments and here-documents. What is malformed is left for buildah to report. */
void instructions_parse(const char *text, struct instructions *into);
void instructions_release(struct instructions *instructions);

bool instruction_is(const struct instruction *instruction, const char *keyword);

/* Replaces $NAME, ${NAME}, ${NAME:-WORD} and ${NAME:+WORD}. The caller frees the result. */
char *word_expand(const char *word, const struct pairs *values);
