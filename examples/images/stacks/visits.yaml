# A visit counter made of two images, so the host needs neither Redis nor a web server.
# Each pull request that changes it gets a preview, which starts from a copy of the count.
services:
  counter:
    type: store
    image: redis:7
    command: [--appendonly, "yes", --appendfsync, always]   # arguments of the image's entrypoint
    port: 6379
    ready: {command: redis-cli ping | grep PONG}
    mounts: {/data: state/counter}
  web:
    type: web
    image: busybox:1.36
    source: site
    command: [httpd, -f, -p, "80", -h, /www]
    port: 80
    mounts: {/www: src}
    after: [counter]
children:
  max: 10
  max_ttl: 8h
  capacity: {cpu: 2, memory: 4G, tasks: 4096, disk: 10G}
  state: [counter]
