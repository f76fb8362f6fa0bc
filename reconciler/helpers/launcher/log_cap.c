#include "helpers/launcher/log_cap.h"

#include "base/clock.h"
#include "base/text.h"

#define NOTICE "paddock: over the log cap; "

/* Costs are in bytes. A line costs the journal far more than its text. */
enum { LINE_COST = 100, HELD_COST_MAX = 32 << 10 };
enum { LASTING_CREDIT = 8 << 20, LASTING_PERIOD_MS = 30000 };
enum { TEMPORARY_CREDIT = 1 << 20, TEMPORARY_PERIOD_MS = 10000 };
enum { LASTING_REPEATED_CREDIT = 1 << 20, TEMPORARY_REPEATED_CREDIT = 64 << 10 };
/* A line that has begun to pass may run up this much debt to reach its end. */
enum { DEBT_MAX = 64 << 10 };
/* What is held passes once nothing has been dropped for a moment, and at the latest after this. */
enum { CALM_MS = 250, HOLD_MAX_MS = 10000 };
/*
 * Dropped output costs a quarter. So a command that is slightly over the cap loses little, and
 * an endless flood logs only what is held, instead of filling the journal that all stacks share.
 */
enum { DROPPED_COST_DIVISOR = 4 };

/* The journal ends a line at NUL too. */
static bool ends_line(char byte)
{
	return byte == '\n' || byte == '\0';
}

static int cost_of(char byte)
{
	return ends_line(byte) ? LINE_COST : 1;
}

void log_cap_init(struct log_cap *cap, struct log_cap_options options)
{
	int64_t most = options.temporary ? TEMPORARY_CREDIT : LASTING_CREDIT;
	int64_t repeated = options.temporary ? TEMPORARY_REPEATED_CREDIT : LASTING_REPEATED_CREDIT;

	*cap = (struct log_cap){
		.max_credit = most,
		.period_ms = options.temporary ? TEMPORARY_PERIOD_MS : LASTING_PERIOD_MS,
		.credit = options.repeated ? repeated : most,
		.credited_ms = clock_monotonic_ms(),
	};
}

static void regain_credit(struct log_cap *cap, int64_t now_ms)
{
	int64_t gained = (now_ms - cap->credited_ms) * cap->max_credit / cap->period_ms;

	cap->credit = MIN(cap->credit + gained, cap->max_credit);
	cap->credited_ms = now_ms;
}

/* Returns how many of the bytes the credit has paid for. */
static size_t pass(struct log_cap *cap, const char *bytes, size_t size, struct buffer *passed)
{
	size_t count = 0;

	for (; count < size && cap->credit > (cap->mid_line ? -DEBT_MAX : 0); count++) {
		cap->credit -= cost_of(bytes[count]);
		cap->mid_line = !ends_line(bytes[count]);
	}
	buffer_add(passed, bytes, count);
	return count;
}

static void add_notice(struct log_cap *cap, const char *text, struct buffer *passed)
{
	buffer_printf(passed, "%s" NOTICE "%s\n", cap->mid_line ? "\n" : "", text);
	cap->mid_line = false;
}

/* How many of the held bytes must go: whole lines, except that the last one is only shortened. */
static size_t excess_of(const struct log_cap *cap)
{
	const struct buffer *held = &cap->held;
	int64_t cost = cap->held_cost;
	size_t count = 0;

	while (cost > HELD_COST_MAX)
		cost -= cost_of(held->data[count++]);
	for (size_t end = count; end > 0 && end < held->size; end++)
		if (ends_line(held->data[end - 1]))
			return end;
	return count;
}

static void drop_oldest(struct log_cap *cap, size_t count)
{
	int64_t cost = 0;

	for (size_t i = 0; i < count; i++) {
		cost += cost_of(cap->held.data[i]);
		cap->dropped_lines += ends_line(cap->held.data[i]);
	}
	buffer_consume(&cap->held, count);
	cap->held_cost -= cost;
	cap->dropped_bytes += (int64_t)count;
	if (cap->credit > 0)
		cap->credit = MAX(cap->credit - cost / DROPPED_COST_DIVISOR, 0);
}

void log_cap_add(struct log_cap *cap, const char *bytes, size_t size, struct buffer *passed)
{
	int64_t now_ms = clock_monotonic_ms();
	size_t paid = 0;

	regain_credit(cap, now_ms);
	if (cap->held.size == 0) {
		paid = pass(cap, bytes, size, passed);
		cap->held_since_ms = now_ms;
		cap->due_ms = now_ms + CALM_MS;
	}
	buffer_add(&cap->held, bytes + paid, size - paid);
	for (size_t i = paid; i < size; i++)
		cap->held_cost += cost_of(bytes[i]);

	size_t excess = excess_of(cap);

	if (excess == 0)
		return;
	/* The gap is marked at once, in case the relay is killed before it can count the lines. */
	if (cap->dropped_bytes == 0)
		add_notice(cap, "only the last lines are kept until the output slows down", passed);
	drop_oldest(cap, excess);
	cap->due_ms = MIN(now_ms + CALM_MS, cap->held_since_ms + HOLD_MAX_MS);
}

int log_cap_wait_ms(const struct log_cap *cap)
{
	return cap->held.size > 0 ? clock_left_ms(cap->due_ms) : -1;
}

void log_cap_flush(struct log_cap *cap, struct buffer *passed)
{
	if (cap->held.size == 0)
		return;
	if (cap->dropped_bytes > 0) {
		owned(char) count = text_format("dropped here: %lld line%s, %lld bytes",
						(long long)cap->dropped_lines,
						plural((size_t)cap->dropped_lines),
						(long long)cap->dropped_bytes);

		add_notice(cap, count, passed);
		cap->gaps++;
	}
	buffer_add(passed, cap->held.data, cap->held.size);
	cap->mid_line = !ends_line(cap->held.data[cap->held.size - 1]);
	cap->credit = MAX(cap->credit - cap->held_cost, -HELD_COST_MAX);
	cap->held_cost = cap->dropped_lines = cap->dropped_bytes = 0;
	buffer_release(&cap->held);
}

void log_cap_finish(struct log_cap *cap, struct buffer *passed)
{
	log_cap_flush(cap, passed);

	owned(char) count = text_format("the output above has %zu marked gap%s", cap->gaps,
					plural(cap->gaps));

	if (cap->gaps > 0)
		add_notice(cap, count, passed);
}

void log_cap_release(struct log_cap *cap)
{
	buffer_release(&cap->held);
}
