# A shop with one bug: its total ignores quantities. workflows/sdlc.yaml has it fixed.
source: app
services:
  shop: {type: web, command: [python3, shop.py], port: 8000}
verify:
  answers: curl -fsS http://shop:8000/
children:
  max_ttl: 4h
  capacity: {cpu: 2, memory: 4G, tasks: 4096, disk: 10G}
