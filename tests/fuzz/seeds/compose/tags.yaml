name: ${N:-tags}
services:
  a: {image: a, ports: [80], profiles: ["${P}"], command: "a --key $K 2>b"}
  b: {extends: a, ports: !override [81], command: !reset null}
