#include "helpers/files/response.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "helpers/files/mime.h"
#include "helpers/files/validators.h"

/*
 * The location is encoded from the cleaned path, so it can neither name a host nor end the header.
 */
static void add_location(struct buffer *head, const struct request *request)
{
	buffer_add_text(head, "Location: /");
	for (const char *at = request->path; *at; at++) {
		if (isalnum((unsigned char)*at) || strchr("/-._~", *at))
			buffer_add(head, at, 1);
		else
			buffer_printf(head, "%%%02X", (unsigned char)*at);
	}
	buffer_printf(head, "%s%s\r\n", *request->path ? "/" : "", request->query);
}

static const char *status_phrase(enum status status)
{
	switch (status) {
	case STATUS_OK:
		return "OK";
	case STATUS_PARTIAL:
		return "Partial Content";
	case STATUS_MOVED:
		return "Moved Permanently";
	case STATUS_NOT_MODIFIED:
		return "Not Modified";
	case STATUS_NOT_FOUND:
		return "Not Found";
	case STATUS_BAD_METHOD:
		return "Method Not Allowed";
	case STATUS_PRECONDITION_FAILED:
		return "Precondition Failed";
	case STATUS_BAD_RANGE:
		return "Range Not Satisfiable";
	case STATUS_TOO_LARGE:
		return "Request Header Fields Too Large";
	case STATUS_UNAVAILABLE:
		return "Service Unavailable";
	case STATUS_BAD_REQUEST:
	case STATUS_INCOMPLETE:
		break;
	}
	return "Bad Request";
}

static void add_date(struct buffer *headers, const char *name, time_t date)
{
	struct tm parts;
	char text[64];

	if (gmtime_r(&date, &parts) && strftime(text, sizeof(text), HTTP_DATE_FORMAT, &parts) > 0)
		buffer_printf(headers, "%s: %s\r\n", name, text);
}

/* Narrows a response from the whole of a file to the range, and returns its status. */
static enum status select_range(const struct range *range, struct response *response,
				struct buffer *headers)
{
	long long size = response->end, first = range->first, last = MIN(range->last, size - 1);

	/* Content-Range cannot describe a part of an empty file. */
	if (range->kind == RANGE_NONE || size == 0)
		return STATUS_OK;
	if (range->kind == RANGE_SUFFIX) {
		first = size - MIN(range->length, size);
		last = size - 1;
	}
	if (first >= size) {
		buffer_printf(headers, "Content-Range: bytes */%lld\r\n", size);
		return STATUS_BAD_RANGE;
	}
	buffer_printf(headers, "Content-Range: bytes %lld-%lld/%lld\r\n", first, last, size);
	response->offset = first;
	response->end = last + 1;
	return STATUS_PARTIAL;
}

/* Applies the request's conditions and its range to a file that was found. */
static enum status select_content(const struct request *request,
				  const struct validators *validators, struct response *response,
				  struct buffer *headers)
{
	enum status status = validators_check(validators, request);

	/* HTTP defines ranges only for GET. */
	if (status == STATUS_OK && !request->head_only &&
	    validators_allow_range(validators, request))
		status = select_range(&request->range, response, headers);
	if (status >= STATUS_BAD_REQUEST)
		return status;
	buffer_printf(headers, "Accept-Ranges: bytes\r\nETag: %s\r\n", validators->etag);
	if (validators->date_is_final)
		add_date(headers, "Last-Modified", validators->modified);
	return status;
}

/* `type` is that of the response's file. Without a file, the body is the status in words. */
static void write_head(const struct request *request, const char *type, const char *headers,
		       struct response *response)
{
	struct buffer *head = &response->head;
	const char *phrase = status_phrase(response->status);
	bool has_file = response->file >= 0;
	bool has_body = response->status != STATUS_NOT_MODIFIED;

	/* A stack's files change with every merge, so a browser must ask again each time. */
	buffer_printf(head,
		      "HTTP/1.1 %d %s\r\n%sCache-Control: no-cache\r\n"
		      "X-Content-Type-Options: nosniff\r\nConnection: close\r\n",
		      response->status, phrase, headers);
	if (has_body)
		buffer_printf(head, "Content-Type: %s\r\nContent-Length: %lld\r\n",
			      has_file ? type : mime_type(".txt"),
			      has_file ? (long long)(response->end - response->offset) :
					 (long long)strlen(phrase) + 1);
	if (response->status == STATUS_MOVED)
		add_location(head, request);
	if (response->status == STATUS_BAD_METHOD)
		buffer_add_text(head, "Allow: GET, HEAD\r\n");
	buffer_add_text(head, "\r\n");
	if (has_body && !has_file && !request->head_only)
		buffer_printf(head, "%s\n", phrase);
}

void response_make(const struct site *site, const struct request *request, enum status status,
		   struct response *response)
{
	scoped(site_file) file = { .fd = -1 };
	scoped(buffer) headers = { 0 };
	/* time() reads the clock that dates files. The more exact ones run a little ahead of it. */
	time_t now = time(NULL);

	add_date(&headers, "Date", now);
	status = site_find(site, request, status, &file);
	response->end = file.info.st_size;
	if (file.depends_on_accept)
		buffer_add_text(&headers, "Vary: Accept\r\n");
	if (status == STATUS_OK) {
		struct validators validators = validators_of(&file.info, now);

		status = select_content(request, &validators, response, &headers);
	}
	if (status == STATUS_OK || status == STATUS_PARTIAL || status == STATUS_NOT_FOUND)
		response->file = fd_take(&file.fd);
	response->status = status;
	write_head(request, file.type, buffer_text(&headers), response);
	if (request->head_only || response->file < 0)
		response->end = response->offset;
}

void response_release(struct response *response)
{
	buffer_release(&response->head);
	fd_close(&response->file);
}
