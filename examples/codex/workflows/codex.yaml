# paddock workflow run codex --task 'Fix the typo in the heading'
#
# The persona is the Codex CLI. Stacks see the host's /usr, so install it there first:
#   sudo npm install --global @openai/codex@0.177.4
stack:
  parent: staging
  ttl: 2h
  verify:
    heading: curl -fsS http://site:8000/ | grep -q Hello
merge_strategy: manual
max_turns: 4
personas:
  - {name: developer, command: ./agent.sh, prompt: prompts/developer.md}
