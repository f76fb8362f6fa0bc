/*
 * The tree is built from libyaml's events, because its own loader has no limits,
 * lets aliases form cycles, and accepts a key twice.
 */
#include "spec/yaml/parser.h"

#include <string.h>

#include "base/text.h"
#include "spec/yaml/encoding.h"
#include "spec/yaml/limits.h"
#include "spec/yaml/syntax.h"

/* What a tree amounts to with every alias written out. */
struct extent {
	size_t nodes, bytes;
	unsigned depth;
};

struct anchor {
	struct yaml_node *node;
	struct extent extent;
};

struct parser {
	yaml_parser_t yaml;
	yaml_event_t event; /* the current one */
	const char *text;
	struct cursor cursor;	 /* in the text, no further than the end of the current event */
	const char *const *tags; /* that the caller gives a meaning to */
	struct report *report;
	struct map anchors; /* name -> struct anchor, for the current document */
	struct extent total;
};

static int parse_node(struct parser *parser, unsigned depth, struct yaml_node **out);

static void anchor_free(struct anchor *anchor)
{
	if (anchor)
		yaml_node_free(anchor->node);
	free(anchor);
}

static void parser_release(struct parser *parser)
{
	yaml_event_delete(&parser->event);
	yaml_parser_delete(&parser->yaml);
	map_release_with(&parser->anchors, anchor_free);
}

static int advance(struct parser *parser)
{
	yaml_event_delete(&parser->event);
	if (yaml_parser_parse(&parser->yaml, &parser->event))
		return 0;
	return syntax_report(&parser->yaml, parser->text, parser->report);
}

static int refuse_excess(struct parser *parser, int limit, const char *what)
{
	return report_at(parser->report, position_of(parser->event.start_mark),
			 "the file passes the limit of %d %s", limit, what);
}

/* Counts something that is found `depth` levels down. */
static int account(struct parser *parser, unsigned depth, struct extent extent)
{
	struct extent *total = &parser->total;

	total->nodes += extent.nodes;
	total->bytes += extent.bytes;
	total->depth = MAX(total->depth, depth + extent.depth);
	if (total->depth > LIMIT_DEPTH)
		return refuse_excess(parser, LIMIT_DEPTH, "levels of nesting");
	if (total->nodes > LIMIT_NODES)
		return refuse_excess(parser, LIMIT_NODES, "keys and values, with aliases expanded");
	if (total->bytes > LIMIT_TEXT_BYTES)
		return refuse_excess(parser, LIMIT_TEXT_BYTES, "bytes, with aliases expanded");
	return 0;
}

/* The name of one of YAML's own tags, such as "str" for !!str. NULL for any other, or none. */
static const char *standard_tag(const yaml_char_t *tag)
{
	return tag ? text_after((const char *)tag, "tag:yaml.org,2002:") : NULL;
}

static const char *callers_tag(const struct parser *parser, const yaml_char_t *tag)
{
	const char *const *known = parser->tags;

	while (*known && !text_equal(*known, (const char *)tag))
		known++;
	return *known;
}

static int check_tag(struct report *report, struct position at, const yaml_char_t *tag)
{
	static const char *const harmless[] = { "str",	"int",	 "float", "bool", "timestamp",
						"null", "merge", "seq",	  "map" };
	const char *standard = standard_tag(tag);

	if (!tag || text_index(standard, harmless, ARRAY_SIZE(harmless)) >= 0)
		return 0;
	if (standard) {
		report_at(report, at, "YAML tag '!!%.60s' is not supported", standard);
		return report_hint(report, "remove it, and write plain text, a list or a mapping");
	}
	report_at(report, at, "YAML tag '%.60s' is not supported", (const char *)tag);
	return report_hint(report, "quote text that starts with '!', or remove the tag");
}

/* Refuses what a word processor or a web page leaves behind, which would pass as text. */
static int check_scalar(struct report *report, const struct yaml_node *node, size_t length)
{
	if (strlen(node->text) != length)
		return report_at(report, node->at, "text cannot hold a NUL character");
	if (!node->plain)
		return 0;
	if (encoding_has_typographic_quote(node->text, text_character_length(node->text))) {
		report_at(report, node->at, "a typographic quote does not quote in YAML");
		return report_hint(report, "replace it with a straight one: \" or '");
	}
	if (text_after(node->text, NO_BREAK_SPACE) || text_ends_with(node->text, NO_BREAK_SPACE) ||
	    strstr(node->text, ":" NO_BREAK_SPACE) || text_after(node->text, "-" NO_BREAK_SPACE)) {
		report_at(report, node->at, "a no-break space (U+00A0) is no space to YAML");
		return report_hint(report, "replace it with a plain space");
	}
	return 0;
}

/* Whether the text has a quote of that kind which no later one closes. */
static bool leaves_quote_open(const char *text, size_t size, char quote)
{
	bool open = false;

	for (size_t i = 0; i < size; i++)
		open ^= text[i] == quote;
	return open;
}

/* Text without quotes around it can be valid, and still not be what its author sees. */
static void warn_of_plain_text(struct parser *parser, const struct yaml_node *node)
{
	const char *after = encoding_seek(&parser->cursor, position_of(parser->event.end_mark));
	const char *comment = after + strspn(after, " \t");
	size_t length = *comment == '#' ? strcspn(comment, "\r\n") : 0;

	for (const char *quote = "\"'"; *quote; quote++)
		if (leaves_quote_open(node->text, strlen(node->text), *quote) &&
		    leaves_quote_open(comment, length, *quote))
			report_warning(
				parser->report, node->at,
				"' #' starts a comment and cuts this text short, in spite of "
				"the quotes within it",
				"quote all of the text, or put it on the line after '|'");
	if (strstr(node->text, NO_BREAK_SPACE))
		report_warning(
			parser->report, node->at,
			"this text holds a no-break space (U+00A0), which separates no words",
			"replace it with a plain space, or quote the text if it is meant");
}

static int parse_scalar(struct parser *parser, unsigned depth, struct yaml_node *node)
{
	const yaml_event_t *event = &parser->event;
	const char *tag = standard_tag(event->data.scalar.tag);
	size_t length = event->data.scalar.length;
	bool unquoted = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

	node->text = text_slice((const char *)event->data.scalar.value, length);
	/* These two tags spell out what `null` and `<<` mean without one. */
	node->plain = (unquoted && (!event->data.scalar.tag || node->tag)) ||
		      text_equal(tag, "null") || text_equal(tag, "merge");
	if (check_scalar(parser->report, node, length) < 0)
		node->kind = YAML_NODE_REFUSED;
	else if (unquoted && length > 0)
		warn_of_plain_text(parser, node);
	return account(parser, depth, (struct extent){ .bytes = length });
}

static int parse_list(struct parser *parser, unsigned depth, struct yaml_node *list)
{
	while (advance(parser) == 0) {
		if (parser->event.type == YAML_SEQUENCE_END_EVENT)
			return 0;
		if (parse_node(parser, depth + 1, list_add(&list->list)) < 0)
			break;
	}
	return -1;
}

static void add_member(struct report *report, struct yaml_node *mapping,
		       const struct yaml_node *key, struct yaml_node *value)
{
	const struct member *first = key->text ? map_get(&mapping->members, key->text) : NULL;

	if (key->kind == YAML_NODE_REFUSED)
		return;
	if (key->kind != YAML_NODE_SCALAR) {
		report_at(report, key->at, "a key must be text");
		report_hint(report, "quote text that starts with '{' or '['");
	} else if (first) {
		report_at(report, key->at, "key '%s' appears twice, on lines %u and %u", key->text,
			  first->at.line, key->at.line);
	} else {
		yaml_node_put(mapping, key->text, key->at, value);
	}
}

/* What `<<` does: a key that the mapping has, or got from an earlier merge, stays. */
static int merge(struct parser *parser, struct yaml_node *mapping, const struct yaml_node *from)
{
	if (from->kind == YAML_NODE_SCALAR)
		report_at(parser->report, from->at, "'<<' takes a mapping or a list of mappings");
	list_each (item, &from->list)
		if (merge(parser, mapping, *item) < 0)
			return -1;
	list_each (entry, &from->members) {
		const struct member *member = entry->value;

		if (!map_get(&mapping->members, entry->key))
			yaml_node_put(mapping, entry->key, member->at, member->value);
		if (mapping->members.count > LIMIT_KEYS)
			return refuse_excess(parser, LIMIT_KEYS, "keys in one mapping");
	}
	return 0;
}

static int parse_mapping(struct parser *parser, unsigned depth, struct yaml_node *mapping)
{
	owned(yaml_node) merges = yaml_node_new(YAML_NODE_LIST, mapping->at);

	while (advance(parser) == 0) {
		owned(yaml_node) key = NULL;
		owned(yaml_node) value = NULL;

		if (parser->event.type == YAML_MAPPING_END_EVENT)
			return merge(parser, mapping, merges);
		if (mapping->members.count == LIMIT_KEYS)
			return refuse_excess(parser, LIMIT_KEYS, "keys in one mapping");
		if (parse_node(parser, depth + 1, &key) < 0 || advance(parser) < 0 ||
		    parse_node(parser, depth + 1, &value) < 0)
			break;
		if (key->plain && text_equal(key->text, "<<"))
			*list_add(&merges->list) = take(value);
		else
			add_member(parser->report, mapping, key, value);
	}
	return -1;
}

static int parse_alias(struct parser *parser, unsigned depth, struct yaml_node **out)
{
	const char *name = (const char *)parser->event.data.alias.anchor;
	const struct anchor *anchor = map_get(&parser->anchors, name);
	struct position at = position_of(parser->event.start_mark);

	if (anchor) {
		*out = yaml_node_ref(anchor->node);
		return account(parser, depth, anchor->extent);
	}
	*out = yaml_node_new(YAML_NODE_REFUSED, at);
	report_at(parser->report, at, "alias '*%s' has no anchor", name);
	report_hint(parser->report, "'&%s' must end before it, in the same document", name);
	return account(parser, depth, (struct extent){ .nodes = 1 });
}

/* An anchor is known only once its node has ended, so no alias can lead into a cycle. */
static int remember_anchor(struct parser *parser, const char *name, struct yaml_node *node,
			   struct extent extent)
{
	struct anchor *anchor = xalloc(sizeof(*anchor));

	*anchor = (struct anchor){ .node = yaml_node_ref(node), .extent = extent };
	anchor_free(map_put(&parser->anchors, name, anchor));
	if (parser->anchors.count > LIMIT_KEYS)
		return refuse_excess(parser, LIMIT_KEYS, "anchors in one document");
	return 0;
}

/* How the current event, which is no alias, opens a node. */
struct opening {
	enum yaml_node_kind kind;
	int (*parse)(struct parser *parser, unsigned depth, struct yaml_node *node);
	const yaml_char_t *anchor, *tag;
};

static struct opening opening_of(const yaml_event_t *event)
{
	if (event->type == YAML_SEQUENCE_START_EVENT)
		return (struct opening){ YAML_NODE_LIST, parse_list,
					 event->data.sequence_start.anchor,
					 event->data.sequence_start.tag };
	if (event->type == YAML_MAPPING_START_EVENT)
		return (struct opening){ YAML_NODE_MAPPING, parse_mapping,
					 event->data.mapping_start.anchor,
					 event->data.mapping_start.tag };
	return (struct opening){ YAML_NODE_SCALAR, parse_scalar, event->data.scalar.anchor,
				 event->data.scalar.tag };
}

/* Refuses the nodes that libyaml reads otherwise than YAML 1.2 does, with no error of its own. */
static int check_opening(struct parser *parser, struct position at, const char *anchor)
{
	const yaml_event_t *event = &parser->event;
	const char *written = encoding_seek(&parser->cursor, at);
	const char *after_anchor = anchor && *written == '&' ? text_after(written + 1, anchor) :
							       NULL;

	/* It takes "&a:b c" for the anchor "a" on the text ":b c". */
	if (after_anchor && !strchr(" \t\r\n,]}", *after_anchor)) {
		report_at(parser->report, at,
			  "an anchor's name takes only a-z, A-Z, 0-9, '-' and '_'");
		return report_hint(parser->report, "rename it, or quote text that starts with '&'");
	}
	/* It takes "[?a]" for a list of one mapping with the key "a". */
	if (event->type == YAML_MAPPING_START_EVENT &&
	    event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE && *written == '?' &&
	    !strchr(" \t\r\n", written[1])) {
		report_at(parser->report, at,
			  "within [ ] or { }, text that starts with '?' needs quotes");
		return report_hint(parser->report, "quote it");
	}
	return 0;
}

/* Reads the node that the current event opens. The caller frees *out even on failure. */
static int parse_node(struct parser *parser, unsigned depth, struct yaml_node **out)
{
	if (parser->event.type == YAML_ALIAS_EVENT)
		return parse_alias(parser, depth, out);

	struct opening opening = opening_of(&parser->event);
	struct yaml_node *node = yaml_node_new(opening.kind, position_of(parser->event.start_mark));
	owned(char) anchor = text_copy((const char *)opening.anchor);
	struct extent before = parser->total, *total = &parser->total;

	*out = node;
	node->tag = callers_tag(parser, opening.tag);
	if ((!node->tag && check_tag(parser->report, node->at, opening.tag) < 0) ||
	    check_opening(parser, node->at, anchor) < 0)
		node->kind = YAML_NODE_REFUSED;
	total->depth = 0;
	if (account(parser, depth, (struct extent){ .nodes = 1, .depth = 1 }) < 0 ||
	    opening.parse(parser, depth, node) < 0)
		return -1;

	struct extent own = { total->nodes - before.nodes, total->bytes - before.bytes,
			      total->depth - depth };

	total->depth = MAX(total->depth, before.depth);
	return anchor ? remember_anchor(parser, anchor, node, own) : 0;
}

static int parse_documents(struct parser *parser, struct trees *trees)
{
	while (advance(parser) == 0) {
		owned(yaml_node) root = NULL;
		size_t problems = parser->report->count;

		if (parser->event.type == YAML_STREAM_END_EVENT)
			return 0;
		if (parser->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		map_release_with(&parser->anchors, anchor_free);
		if (advance(parser) < 0 || parse_node(parser, 0, &root) < 0)
			break;
		if (yaml_node_is_null(root))
			continue;
		if (trees->count == LIMIT_DOCUMENTS)
			return refuse_excess(parser, LIMIT_DOCUMENTS, "documents");
		*list_add(trees) = (struct tree){ take(root), parser->report->count > problems };
	}
	return -1;
}

int trees_parse(const char *bytes, size_t size, struct trees *trees, struct report *report)
{
	return trees_parse_tagged(bytes, size, (const char *const[]){ NULL }, trees, report);
}

int trees_parse_tagged(const char *bytes, size_t size, const char *const *tags, struct trees *trees,
		       struct report *report)
{
	if (size > LIMIT_FILE_BYTES)
		return report_at(report, (struct position){ 1, 1 },
				 "the file passes the limit of %d bytes", LIMIT_FILE_BYTES);

	owned(char) text = encoding_decode(bytes, size, report);

	if (!text)
		return -1;

	scoped(parser) parser = {
		.text = text, .cursor = encoding_cursor(text), .tags = tags, .report = report
	};

	if (!yaml_parser_initialize(&parser.yaml))
		out_of_memory();
	yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, strlen(text));
	if (parse_documents(&parser, trees) == 0)
		return 0;
	trees_release(trees);
	return -1;
}

void trees_release(struct trees *trees)
{
	list_each (tree, trees)
		yaml_node_free(tree->root);
	free(trees->items);
	*trees = (struct trees){ 0 };
}
