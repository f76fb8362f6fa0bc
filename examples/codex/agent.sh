#!/bin/sh
# Runs the Codex CLI as a persona. It has no key and no network: its model is behind a gateway.
set -eu

mkdir -p "$HOME/.codex"
cat >"$HOME/.codex/config.toml" <<END
model_provider = "paddock"
# The stack is the sandbox, and nobody is there to ask.
sandbox_mode = "danger-full-access"
approval_policy = "never"
# None of these could be reached.
check_for_update_on_startup = false
web_search = "disabled"
analytics = {enabled = false}
feedback = {enabled = false}
otel = {exporter = "none", metrics_exporter = "none"}
features = {apps = false, plugins = false}

[model_providers.paddock]
name = "Paddock's gateway"
base_url = "$PADDOCK_GATEWAY_LLM"
wire_api = "responses"
END

{
	cat "$PADDOCK_PROMPT" "$PADDOCK_NOTES"
	printf '\nThe task: %s\nThe checks: %s\n' "$PADDOCK_TASK" "$PADDOCK_VERIFY"
} | codex exec --output-last-message "$PADDOCK_NOTE" -
