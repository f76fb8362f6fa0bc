#include "node/services/user_task.h"

#include "model/lookup.h"
#include "node/storage/storage.h"

int user_task_prepare(const char *data_dir, const json_t *record,
		      const struct exec_command *command, struct user_task *task, struct error *err)
{
	const struct service *service = NULL;

	if (record_from_json(record, &task->record, err) < 0)
		return -1;
	if (command->service && !(service = lookup_service(task->record, command->service, err)))
		return -1;
	task->source = storage_source_path(data_dir, task->record, service);
	task->request = (struct task_request){
		.record = task->record,
		.service = service,
		.argv = &command->argv,
		.env = &command->env,
		.cwd = command->cwd,
		.source = task->source,
		.root = command->root,
	};
	return 0;
}

int user_task_from_json(const json_t *arguments, struct user_task *task, struct error *err)
{
	if (exec_command_from_json(json_object_get(arguments, "command"), &task->parsed, err) < 0 ||
	    user_task_prepare(json_get_text(arguments, "data_dir"),
			      json_object_get(arguments, "record"), &task->parsed, task, err) < 0)
		return -1;
	task->request.timeout_s = json_get_number(arguments, "timeout_s");
	return 0;
}

void user_task_release(struct user_task *task)
{
	record_free(task->record);
	free(task->source);
	exec_command_release(&task->parsed);
}
