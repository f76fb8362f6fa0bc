services:
  a:
    build: {context: x, args: [A]}
    env_file: e
    extends: {file: abc, service: b}
    command: x ${PW} "$A"
    healthcheck: {test: [CMD, $PW]}
    secrets: [s]
    configs: [c]
    links: ["b:c"]
  b: {image: redis}
configs: {c: {file: f}}
PW: "x"
