#include "base/head_tail.h"

#include "base/json_bytes.h"

void head_tail_add(struct head_tail *kept, const void *bytes, size_t size)
{
	size_t for_head = MIN(size, HEAD_TAIL_EACH - kept->head.size);
	size_t for_tail = MIN(size - for_head, (size_t)HEAD_TAIL_EACH);

	if (size == 0)
		return;
	kept->size += size;
	buffer_add(&kept->head, bytes, for_head);
	buffer_add(&kept->tail, (const char *)bytes + size - for_tail, for_tail);
	if (kept->tail.size > HEAD_TAIL_EACH)
		buffer_consume(&kept->tail, kept->tail.size - HEAD_TAIL_EACH);
}

void head_tail_release(struct head_tail *kept)
{
	buffer_release(&kept->head);
	buffer_release(&kept->tail);
}

json_t *head_tail_to_json(const struct head_tail *kept)
{
	json_t *json = json_pack("{sI}", "size", (json_int_t)kept->size);

	json_set_bytes(json, "head", &kept->head);
	json_set_bytes(json, "tail", &kept->tail);
	return json;
}

json_t *head_tail_of(const struct buffer *bytes)
{
	scoped(head_tail) kept = { 0 };

	head_tail_add(&kept, bytes->data, bytes->size);
	return head_tail_to_json(&kept);
}
