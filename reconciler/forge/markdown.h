/* Markdown in which foreign text stays text, and which stays within a size. */
#pragma once

#include "base/buffer.h"
#include "base/strings.h"

/* One line of at most `limit` bytes, cut between characters and ended with "..." if need be. */
char *markdown_shorten(const char *text, size_t limit);
/* Foreign text as part of a line in a fenced block: it can end no fence and open no comment. */
char *markdown_inert(const char *text);
/* The same as a code span, in which a forge sees no mention, link or HTML. */
char *markdown_code(const char *text);
/* Foreign text of any number of lines, unchanged, in a fenced block that it cannot end. */
char *markdown_block(const char *text);

struct section {
	const char *title;
	const char *fence; /* the language of a fenced block around the lines, or NULL */
	size_t room;	   /* in bytes, for the lines */
};

/* Adds as many of the lines as fit, and says how many did not. No lines, no section. */
void markdown_section(struct buffer *text, struct section section, const struct strings *lines);
