#include "scheduler/detached/table.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "loop/alarm.h"
#include "scheduler/detached/recording.h"
#include "scheduler/detached/withdrawal.h"

enum {
	RUNNING_EACH = 16, /* in one stack */
	RUNNING_MAX = 512,
	ENDED_EACH = 16,
	ENDED_KEPT_S = 24 * 60 * 60,
	RETRY_S = 1,
};

struct command_table {
	struct command_parts parts;
	struct detached_commands all; /* oldest first */
	struct alarm due;
	int64_t due_at; /* during a pass: the earliest moment at which another is needed, or 0 */
};

static int64_t number_of(const struct detached_command *command)
{
	return json_get_number(command->start, "number");
}

static bool is_of(const struct detached_command *command, const struct record *record)
{
	return text_equal(detached_command_text(command, "incarnation"), record->incarnation);
}

static void remove_directory(const char *directory)
{
	scoped(error) err = { 0 };

	if (tree_remove(directory, &err) < 0)
		log_error(&err);
}

static void forget(struct command_table *table, struct detached_command *command)
{
	size_t kept = 0;

	list_each (other, &table->all)
		if (*other != command)
			table->all.items[kept++] = *other;
	table->all.count = kept;
	remove_directory(command->directory);
	detached_command_free(command);
}

static void pass_again_at(struct command_table *table, int64_t moment)
{
	if (moment && (!table->due_at || moment < table->due_at))
		table->due_at = moment;
}

static int on_ended(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
		    void *table)
{
	command_table_pass(table);
	return 0;
}

/*
 * A stack's transcript is closed when its executor replies, which may be before the next pass. So
 * the end of a command is recorded at once, and before any other event.
 */
static int watch(struct command_table *table, struct detached_command *command, struct error *err)
{
	if (command->ending)
		return 0;

	int code = sd_event_add_io(loop_events(table->parts.loop), &command->ending,
				   command->control, 0, on_ended, table);

	if (code < 0)
		return error_code(err, code, "cannot follow command %s", command->id);
	sd_event_source_set_priority(command->ending, SD_EVENT_PRIORITY_IMPORTANT);
	return 0;
}

/* The request is repeated until the command has ended, since a frozen supervisor takes none. */
static int look_after(struct command_table *table, struct detached_command *command,
		      struct error *err)
{
	if (detached_command_observe(command, err) < 0)
		return -1;
	if (command->state != COMMAND_RUNNING)
		return 0;

	owned(char) cause = withdrawal_cause(&table->parts, command);

	pass_again_at(table,
		      cause ? clock_now() + RETRY_S : withdrawal_due(&table->parts, command));
	if (cause && detached_command_ask(command, DETACHED_KILL, 0, cause, err) < 0)
		return -1;
	return watch(table, command, err);
}

static size_t count_ended_later(const struct command_table *table,
				const struct detached_command *command, const struct record *record)
{
	size_t count = 0;

	list_each (item, &table->all) {
		const struct detached_command *other = *item;

		if (other->state == COMMAND_ENDED && is_of(other, record))
			count += other->end.moment == command->end.moment ?
					 number_of(other) > number_of(command) :
					 other->end.moment > command->end.moment;
	}
	return count;
}

static void forget_old(struct command_table *table)
{
	for (size_t i = table->all.count; i-- > 0;) {
		struct detached_command *command = table->all.items[i];

		if (command->state != COMMAND_ENDED)
			continue;

		const struct record *record = withdrawal_find_record(&table->parts, command);
		int64_t until = command->end.moment + ENDED_KEPT_S;

		if (record && clock_now() < until &&
		    count_ended_later(table, command, record) < ENDED_EACH)
			pass_again_at(table, until);
		else
			forget(table, command);
	}
}

void command_table_pass(struct command_table *table)
{
	struct ledger *ledger = table->parts.ledger;
	scoped(error) ignored = { 0 };
	bool has_recorded = false;

	table->due_at = 0;
	list_each (command, &table->all) {
		scoped(error) err = { 0 };

		if (look_after(table, *command, &err) < 0) {
			log_error(&err);
			pass_again_at(table, clock_now() + RETRY_S);
		}
		if ((*command)->state == COMMAND_ENDED)
			has_recorded |= recording_add_end(ledger, *command);
	}
	/* The scheduler reports a trail that cannot be written. */
	if (has_recorded) {
		ledger_flush(ledger, &ignored);
		loop_wake(table->parts.loop);
	}
	/* A directory stays until the end is durable, so that a crash cannot lose that. */
	if (!ledger_is_dirty(ledger))
		forget_old(table);
	else if (table->all.count > 0)
		pass_again_at(table, clock_now() + RETRY_S);
	if (table->due_at)
		alarm_set(&table->due, MAX(table->due_at - clock_now(), 0) * 1000);
}

static int check_room(const struct command_table *table, const struct record *record,
		      struct error *err)
{
	size_t all = 0, own = 0;

	list_each (command, &table->all) {
		all += (*command)->state != COMMAND_ENDED;
		own += (*command)->state != COMMAND_ENDED && is_of(*command, record);
	}
	if (own >= RUNNING_EACH)
		error_set(err, FAULT_INPUT, "stack '%s' already runs %d detached commands",
			  record->name, RUNNING_EACH);
	else if (all >= RUNNING_MAX)
		error_set(err, FAULT_TRANSIENT, "this host already runs %d detached commands",
			  RUNNING_MAX);
	else
		return 0;
	return error_hint(err, "'paddock ps %s' lists the stack's, and 'paddock kill' ends one",
			  record->name);
}

int command_table_add(struct command_table *table, const struct record *record, json_t *start,
		      struct detached_command **out, struct error *err)
{
	const struct detached_commands *all = &table->all;
	int64_t last = all->count > 0 ? number_of(all->items[all->count - 1]) : 0;
	scoped(strings) secrets = { 0 };
	owned(json) taken = start;

	if (check_room(table, record, err) < 0)
		return -1;
	node_list_secrets(table->parts.node, record, &secrets);
	json_object_update_new(start,
			       json_pack("{ss ss so so so sI}", "stack", record->name,
					 "incarnation", record->incarnation, "revision",
					 json_text(record->release->revision), "secrets",
					 json_from_strings(&secrets), "started",
					 json_moment(clock_now()), "number", (json_int_t)last + 1));
	if (detached_command_make(table->parts.data_dir, take(taken), out, err) < 0)
		return -1;
	*list_add(&table->all) = *out;
	recording_expect_end(table->parts.ledger, *out);
	return 0;
}

void command_table_cancel(struct command_table *table, struct detached_command *command)
{
	recording_cancel(table->parts.ledger, command);
	forget(table, command);
}

/* A worker that has failed, or was killed, may still have left a supervisor behind. */
void command_table_started(struct command_table *table, struct detached_command *command,
			   const struct error *failure)
{
	scoped(error) ignored = { 0 };

	command->state = COMMAND_RUNNING;
	detached_command_observe(command, &ignored);
	loop_wake(table->parts.loop);
	if (!failure)
		return;

	owned(char) cause = text_format("its start failed: %.200s", failure->text);

	detached_command_ask(command, DETACHED_KILL, 0, cause, &ignored);
	if (command->state == COMMAND_ENDED && command->end.exit_status < 0) {
		text_set(&command->end.cause, cause);
		detached_write_end(command->directory, &command->end, &ignored);
	}
}

void command_table_list(const struct command_table *table, const struct record *record,
			struct detached_commands *list)
{
	list_each (command, &table->all)
		if ((*command)->state != COMMAND_STARTING && is_of(*command, record))
			*list_add(list) = *command;
}

void detached_commands_release(struct detached_commands *list)
{
	free(list->items);
	*list = (struct detached_commands){ 0 };
}

int command_table_find(const struct command_table *table, const struct record *record,
		       const char *id, struct detached_command **out, struct error *err)
{
	scoped(detached_commands) own = { 0 };

	command_table_list(table, record, &own);
	list_each (command, &own) {
		if (text_equal((*command)->id, id)) {
			*out = *command;
			return 0;
		}
	}
	error_set(err, FAULT_MISSING, "stack '%s' has no command '%.60s'", record->name, id);
	return error_hint(err, "'paddock ps %s' lists them", record->name);
}

static int compare_numbers(const void *a, const void *b)
{
	int64_t first = number_of(*(struct detached_command *const *)a);
	int64_t second = number_of(*(struct detached_command *const *)b);

	return (first > second) - (first < second);
}

static void load(struct command_table *table, const char *id)
{
	owned(char) directory = detached_directory(table->parts.data_dir, id);
	struct detached_command *command = NULL;
	scoped(error) err = { 0 };

	if (detached_command_load(table->parts.data_dir, id, &command, &err) == 0)
		*list_add(&table->all) = command;
	else if (err.kind == FAULT_MISSING)
		remove_directory(directory);
	else
		log_error(&err);
}

static void on_due(void *loop)
{
	loop_wake(loop);
}

struct command_table *command_table_new(const struct command_parts *parts)
{
	struct command_table *table = xalloc(sizeof(*table));
	owned(char) directory = detached_directory(parts->data_dir, "");
	scoped(strings) ids = { 0 };
	scoped(error) err = { 0 };

	table->parts = *parts;
	alarm_init(&table->due, loop_events(parts->loop), on_due, parts->loop);
	if (directory_list(directory, &ids, &err) < 0)
		log_error(&err);
	list_each (id, &ids)
		load(table, *id);
	if (table->all.count > 0)
		qsort(table->all.items, table->all.count, sizeof(*table->all.items),
		      compare_numbers);
	return table;
}

void command_table_free(struct command_table *table)
{
	list_each (command, &table->all)
		detached_command_free(*command);
	detached_commands_release(&table->all);
	alarm_release(&table->due);
	free(table);
}
