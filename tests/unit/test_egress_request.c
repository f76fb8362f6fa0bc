#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A helper's sources are in no library. */
#include "helpers/egress/destination.c"
#include "helpers/egress/request.c"

#define GET "GET http://a.example/ HTTP/1.1\r\n"

static void a_request_loses_what_was_meant_for_the_proxy(void **state UNUSED)
{
	static const char text[] =
		"POST HTTP://A.example.:80?q HTTP/1.1\r\nhost: a.example\r\n"
		"Proxy-Authorization: x\r\nConnection: x-hop, content-length\r\n"
		"X-Hop: 1\r\nUpgrade: h2c\r\nContent-Length: 2\r\nAccept:  */* \r\n\r\nhi";
	scoped(buffer) forward = { 0 };
	struct request request;

	assert_null(request_parse(text, head_size(text, strlen(text)), &request, &forward));
	assert_string_equal(buffer_text(&forward),
			    "POST /?q HTTP/1.1\r\nHost: a.example\r\n"
			    "Content-Length: 2\r\nAccept: */*\r\nConnection: close\r\n\r\n");
	assert_int_equal(body_take(&request.body, "hiGET", 5), 2);
}

static void unclear_requests_are_refused(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "GET / HTTP/1.1\r\n", "this is a proxy" },
		{ "GET https://a.example/ HTTP/1.1\r\n", "this is a proxy" },
		{ "GET http://a.example@b.example/ HTTP/1.1\r\n", "destination" },
		{ "CONNECT a.example HTTP/1.1\r\n", "destination" },
		{ "GET http://a.example/ HTTP/2\r\n", "not HTTP/1" },
		{ GET "Host: b.example\r\n", "disagrees" },
		{ GET "Host: a.example:81\r\n", "disagrees" },
		{ GET "Host: b.example\r\nHost: a.example\r\n", "disagrees" },
		{ GET "Host : b.example\r\n", "malformed" },
		{ GET "A: b\r\n c: d\r\n", "malformed" },
		{ GET "A: b\rHost: c\r\n", "malformed" },
		{ GET "Content-Length: -1\r\n", "length" },
		{ GET "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n", "length" },
		{ GET "Transfer-Encoding: gzip\r\n", "length" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format("%s\r\n", cases[i][0]);
		scoped(buffer) forward = { 0 };
		struct request request;
		const char *fault = request_parse(text, strlen(text), &request, &forward);

		if (!fault || !strstr(fault, cases[i][1]))
			fail_msg("not refused as expected: %s", text);
	}
}

static void a_chunked_body_ends_wherever_it_is_split(void **state UNUSED)
{
	static const char text[] = "A;x=1\r\n0\r\n\r\n0\r\n\r\n\r\n1\r\na\r\n0\r\nT: v\r\n\r\n" GET;

	for (size_t split = 0; split < sizeof(text); split++) {
		struct body body = { .state = BODY_CHUNK_SIZE };
		size_t taken = body_take(&body, text, split);

		taken += body_take(&body, text + split, strlen(text) - split);
		assert_string_equal(text + taken, GET);
	}
}

static void an_answer_ends_the_connection(void **state UNUSED)
{
	static const char text[] = "HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nA: b\r\n\r\n";
	scoped(buffer) forward = { 0 };

	assert_int_equal(request_forward_answer("SSH-2.0\n\n", 9, &forward), 0);
	assert_int_equal(request_forward_answer(text, strlen(text), &forward), 200);
	assert_string_equal(buffer_text(&forward),
			    "HTTP/1.1 200 OK\r\nA: b\r\nConnection: close\r\n\r\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_loses_what_was_meant_for_the_proxy),
		cmocka_unit_test(unclear_requests_are_refused),
		cmocka_unit_test(a_chunked_body_ends_wherever_it_is_split),
		cmocka_unit_test(an_answer_ends_the_connection),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
