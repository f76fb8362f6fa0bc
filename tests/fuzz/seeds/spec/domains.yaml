name: shop
access: team
children: {access: public}
services:
  api: {type: web, command: serve, port: 8000, domains: [Shop.example.com, www.example.com]}
  site: {type: static, source: site, port: 8001, domains: xn--bcher-kva.example}
---
name: staging
extends: shop
access: public
services:
  api: {domains: [staging.example.com]}
  site: {domains: null}
---
name: rival
services:
  api: {type: web, command: serve, port: 8000, domains: [staging.example.com]}
---
{name: open, parent: shop}
---
{name: closed, parent: shop, access: team}
