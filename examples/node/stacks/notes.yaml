# A Node application with a build step. Each pull request that changes it gets a preview.
source: app
build:
  command: npm ci && npm run build
  # It has no dependencies. Once it does, name your registry:
  # egress: [packages.example.com:443]
services:
  web:
    type: web
    command: [node, server.js]
    port: 8000
    ready: {http: /}
verify:
  page: curl -fsS http://web:8000/ | grep '<h1>'
children:
  max: 10
  max_ttl: 8h
  capacity: {cpu: 2, memory: 4G, tasks: 4096, disk: 10G}
