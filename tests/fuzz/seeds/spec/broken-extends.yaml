{name: a, extends: b, children: {max: 1}}
---
{name: b, template: true, extends: a}
---
{name: c, extends: nothing}
---
{name: d, template: true, services: {w: {type: web, after: db}}}
---
{name: e, extends: d}
