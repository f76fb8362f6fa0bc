/* All that the egress proxy reads: requests, bodies, answers, destinations and rules. */
#include "fuzz.h"

#include "helpers/egress/request.h"
#include "helpers/egress/rules.h"
#include "net/head.h"

static void check_destination(const struct destination *destination)
{
	owned(char) spelling = destination_format(destination, 0);
	struct destination again;

	assert(destination_parse(spelling, 0, &again));
	assert(destination_same_host(destination, &again) && again.port == destination->port);
	if (!destination->name[0])
		rules_forbid(&(struct rules){ 0 }, &destination->address, destination->port, false);
}

/* Where a body ends does not depend on the pieces in which it arrives. */
static void check_body(struct body body, const char *bytes, size_t size)
{
	struct body piecewise = body;
	size_t taken = 0;

	for (size_t at = 0; at < size; at++)
		taken += body_take(&piecewise, bytes + at, 1);
	assert(body_take(&body, bytes, size) == taken);
}

static bool is_one_head(const struct buffer *bytes)
{
	return head_size(bytes->data, bytes->size) == bytes->size;
}

static void check_message(const char *bytes, size_t size)
{
	size_t head = head_size(bytes, size);
	scoped(buffer) to_server = { 0 };
	scoped(buffer) to_client = { 0 };
	struct request request;

	if (head == 0)
		return;
	if (request_forward_answer(bytes, head, &to_client) > 0)
		assert(is_one_head(&to_client));
	if (request_parse(bytes, head, &request, &to_server))
		return;
	assert(request.tunnel ? to_server.size == 0 : is_one_head(&to_server));
	check_destination(&request.destination);
	check_body(request.body, bytes + head, size - head);
}

static void fuzz(const char *bytes, size_t size, const char *text)
{
	scoped(rules) rules = { 0 };
	scoped(error) err = { 0 };
	struct destination destination;

	check_message(bytes, size);
	if (destination_parse(text, 0, &destination))
		check_destination(&destination);
	if (rules_parse(text, &rules, &err) < 0)
		return;
	list_each (rule, &rules)
		assert(rule->kind != RULE_HOST || rules_allow(&rules, &rule->destination));
}
