/*
 * The handlers that routes/routes.c names, with a file for each topic. A handler runs only once the
 * caller has the route's access. It checks the body, and leaves the work to another part.
 */
#pragma once

#include "routes/call.h"

/* host.c */
route_handler get_health, post_sync, post_sweep, post_plan, post_confirm;

/* stacks.c */
route_handler get_status, get_record, post_action, post_service;

/* details.c */
route_handler get_grants, get_usage;

/* events/feed.c */
route_handler get_events;

/* checkpoints.c */
route_handler get_checkpoints, post_checkpoint, delete_checkpoint, post_restore, post_reset,
	post_migrate;

/* forks.c */
route_handler post_fork;

/* backups.c */
route_handler get_backups, post_backup, post_backup_restore;

/* requests.c */
route_handler post_stack, delete_stack;

/* tokens.c */
route_handler post_token, post_token_verify;

/* root_exec.c */
route_handler post_root_exec, post_root_exec_end;

/* inside.c */
route_handler post_exec, get_diff;

/* detached.c */
route_handler post_command, get_commands;

/* detached_command.c */
route_handler get_command_output, post_command_attach, post_command_kill;

/* forwards.c */
route_handler post_forward;

/* files.c */
route_handler post_files_read, post_files_write, post_files_edit, post_files_list;
route_handler post_files_search, post_files_archive;

/* logs.c */
route_handler get_logs;

/* audit.c */
route_handler get_audit, get_audit_key, get_audit_verify;

/* keys.c */
route_handler post_install, get_keys, post_key, delete_key;

/* sign_in.c */
route_handler get_sign_in, post_sign_in_link, post_session, get_session, delete_session,
	get_sessions, delete_sessions;

/* secrets.c */
route_handler post_secret;

/* secret_keys.c */
route_handler get_secrets, get_secret_recipient, post_secret_rotate, post_secret_reencrypt,
	post_secret_retire;

/* metrics.c */
route_handler get_metrics;

/* webhook.c */
route_handler post_webhook;

/* mcp_servers.c */
route_handler post_mcp;

/* runs.c */
route_handler post_run, get_runs, get_run, get_run_diff, post_run_stop, post_turn_try,
	post_turn_commits;
