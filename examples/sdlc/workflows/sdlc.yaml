# paddock workflow run sdlc --task 'Make the total count quantities'
#
# The four personas are SCRIPTS: agent.sh needs no model, and knows this one fix. For real work,
# put an agent's command line in its place, as examples/codex does.
stack:
  parent: staging
  ttl: 2h
  verify:
    # Fails on the main branch. It is written here, where no persona can change it.
    total: test "$(curl -fsS http://shop:8000/)" = 1100
autonomy_budget: 1
merge_strategy: auto-merge
signoff: [qa, devops]
max_turns: 20
personas:
  - {name: pm, command: ./agent.sh, prompt: prompts/pm.md}
  - {name: developer, command: ./agent.sh, prompt: prompts/developer.md}
  - {name: qa, command: ./agent.sh, prompt: prompts/qa.md}
  - {name: devops, command: ./agent.sh, prompt: prompts/devops.md}
