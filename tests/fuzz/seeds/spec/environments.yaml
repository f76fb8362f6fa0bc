name: base
template: true
source: {repo: api, ref: main}
env: [MODE=base, DEBUG=1]
capacity: {memory: 1G}
services:
  mail: {command: mail}
  web: {type: web, command: serve, after: [mail]}
children: {max: 3, defaults: {env: {MODE: preview}}}
---
name: served
template: true
extends: base
services: {web: {port: 8000}}
---
name: staging
extends: served
---
name: production
extends: staging
source: {ref: v1.4.2}
env: {DEBUG: null}
services: {mail: null}
children: null
slices: 2
---
name: trial
parent: staging
