openapi: 3.0.3
info:
  title: Paddock
  version: "1"
  description: |
    The reconciler's API, on `api.sock` in the data directory and on the `listen` address.
    Each operation's `x-access` says who may call it:

    - `root`: only root on the socket, with no token
    - `admin`: also an administrator's key
    - `owner`: also the key that requested the stack in the path
    - `developer`: also a developer's key, if that stack is a preview of one of its parents
    - `inside`: also that stack itself, if it has `control: true`
    - `viewer`: also a viewer's key that covers the stack
    - `key`: root or any key, within what the key allows
    - `known`: those, or any stack with `control: true`
    - `signed`: whoever has the webhook secret
    - `open`: anyone

    A person's session may call only the operations that have `x-people`, which is the least role:
    `viewer`, `developer` or `admin`. With `developer`, the stack in the path must be a preview,
    unless the person is an admin.
security:
  - token: []

paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Says that the loop answers.
      x-access: open
      security: []
      responses:
        "200":
          description: It does.
          content:
            application/json:
              schema: {type: object, required: [ok], properties: {ok: {type: boolean}}}
        default: {$ref: "#/components/responses/Refusal"}

  /mcp:
    post:
      operationId: postMcp
      summary: Takes one message of the Model Context Protocol, over its Streamable HTTP transport.
      description: >
        The Bearer token may also be the API key itself, and root needs one of the two as well.
        A message that breaks the protocol's rules gets a JSON-RPC error with 400, 403 or 404.
        GET and DELETE get 405. docs/mcp.md has the tools and the headers.
      x-access: key
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [jsonrpc, method]
              properties:
                jsonrpc: {type: string, enum: ["2.0"]}
                id: {oneOf: [{type: string}, {type: integer}]}
                method: {type: string}
                params: {type: object}
      responses:
        "200":
          description: The JSON-RPC response, or events with progress that end with it.
          content:
            application/json:
              schema: {type: object}
            text/event-stream:
              schema: {type: string}
        "202": {description: "It was a notification, or has been cancelled."}
        default: {$ref: "#/components/responses/Refusal"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Gives metrics in Prometheus's text format.
      x-access: admin
      responses:
        "200":
          description: The metrics.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/front/check:
    get:
      operationId: checkVisit
      summary: Tells the front whether a visitor's request may go on to its stack.
      description: >
        Caddy sends the visitor's headers, and sets X-Forwarded-Host, X-Forwarded-Method and
        X-Forwarded-Uri. The query is ignored. docs/access.md has the rules and the pages.
      x-access: open
      security: []
      responses:
        "204": {description: It may.}
        default:
          description: What the visitor gets in its place, such as a redirect or a page.
          content:
            text/html:
              schema: {type: string}
            text/plain:
              schema: {type: string}

  /v1/passes:
    post:
      operationId: postPass
      summary: Gives a person the URL at which their browser gets the passes for a stack's sites.
      description: Only a session gets one. The URL works once, within a minute.
      x-access: admin
      x-people: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [site]
              properties:
                site: {type: string, description: "The host name, in lower case."}
                path: {type: string, default: /, description: Where on the site to arrive.}
      responses:
        "200":
          description: Where to send the browser.
          content:
            application/json:
              schema:
                type: object
                required: [url, stack]
                properties:
                  url: {type: string}
                  stack: {type: string}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/install:
    post:
      operationId: install
      summary: Trades an API key for a Bearer token.
      x-access: open
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [key]
              properties:
                key: {type: string}
                ttl: {type: string, default: 15m, description: From 1s to 1h.}
      responses:
        "200":
          description: The token, and what its key may do.
          content:
            application/json:
              schema:
                type: object
                required: [token, expires, key]
                properties:
                  token: {type: string}
                  expires: {type: string, format: date-time}
                  key: {$ref: "#/components/schemas/Key"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/webhook:
    post:
      operationId: deliverWebhook
      summary: Makes the reconciler fetch now.
      x-access: signed
      security:
        - signature: []
      requestBody:
        description: Anything, up to 25 MiB.
        content:
          "*/*": {}
      responses:
        "200":
          description: Whether it will fetch; a push to an audit branch is passed over.
          content:
            application/json:
              schema: {type: object, required: [fetch], properties: {fetch: {type: boolean}}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/events:
    get:
      operationId: streamEvents
      summary: Gives the status that the caller may see, and then each change to it.
      description: |
        Server-sent events, each with one line of JSON as its data. docs/api.md has the limits.

        - `status`: a Status, as `GET /v1/stacks` gives it. It comes first, and only once.
        - `stack`: a Stack that is new or has changed.
        - `gone`: `{name}` of a stack that has ended, or that the caller may no longer see.
        - `host`: the Status without `stacks`, when that has changed.
        - `trail`: `{tip}`, when the audit trail has grown. Only for those who may read it.
        - `end`: `{error}`, why the stream ends.

        Each stack's `capacity` and `storage` are null. A line with only a colon keeps the
        connection open.
      x-access: key
      x-people: viewer
      responses:
        "200":
          description: The events, until the caller's key or session ends or the reconciler stops.
          content:
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks:
    get:
      operationId: listStacks
      summary: Gives the status of every stack that the caller may see.
      x-access: known
      x-people: viewer
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: requestStack
      summary: Requests a temporary stack.
      description: >
        It needs `spec` or `parent`; without both, a key that has just one parent gets that.
        The answer comes once the stack is ready, has failed, has
        expired, or must wait its turn; `phase` says which. A request that is withdrawn meanwhile
        gives 409. A key may request only children of its parents.
      x-access: key
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                spec: {type: string, description: One stack in YAML. The members below override it.}
                file: {type: string, description: What errors call the spec.}
                parent: {type: string}
                name: {type: string, description: "By default, a new one."}
                ttl: {type: string}
                ref: {type: string, description: The main repository's branch or commit with its sources.}
                secrets:
                  type: object
                  additionalProperties: {type: string}
                  description: Values by name, for this request and its forks. They never enter Git.
                checkout: {type: boolean, default: false, description: Gives it a clone with history at /repo.}
                wait: {type: boolean, default: true, description: False answers once it is recorded.}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getStack
      summary: Gives the status with this one stack.
      x-access: viewer
      x-people: viewer
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: withdrawStack
      summary: Erases a requested stack, with all slices of its request.
      description: >
        In the answer, `erased` names the stacks that are gone, and `stacks` holds those that could
        not be removed.
      x-access: owner
      x-people: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                all:
                  type: boolean
                  default: true
                  description: False refuses if the stack is one of several slices.
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/usage:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getUsage
      summary: Gives what the stack has used in the last half hour, oldest first.
      description: >-
        The last sample is taken for this request. The others are kept in memory for this
        incarnation, so they begin anew with the reconciler. A host without a console keeps only
        samples that were asked for. A stack that is not on the machine has none. An amount that is
        unknown is null, and the caps are in the stack's `capacity`.
      x-access: viewer
      x-people: viewer
      responses:
        "200":
          description: The samples.
          content:
            application/json:
              schema:
                type: object
                required: [interval, samples]
                properties:
                  interval: {type: integer, description: The least seconds between two that are kept.}
                  samples:
                    type: array
                    items:
                      type: object
                      required: [time, cpu, memory, tasks, disk]
                      properties:
                        time: {type: string, format: date-time}
                        cpu:
                          type: number
                          nullable: true
                          description: >-
                            Cores, like the cap, on average since the sample before. Null in the
                            first.
                        memory: {type: integer, nullable: true, description: Bytes.}
                        tasks: {type: integer, nullable: true, description: Processes and threads.}
                        disk:
                          type: integer
                          nullable: true
                          description: Bytes. For a plain directory, as a status last measured it.
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/grants:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getGrants
      summary: Gives what the stack has been granted now, which may be less than its spec asks for.
      description: A stack that is not on the machine has nothing. No secret's value is shown.
      x-access: developer
      x-people: viewer
      responses:
        "200":
          description: The grants.
          content:
            application/json:
              schema:
                type: object
                required: [grants]
                properties:
                  grants:
                    type: array
                    items:
                      type: object
                      required: [kind, value]
                      properties:
                        kind:
                          type: string
                          enum: [egress, build_egress, link, gateway, secret, github, root, etc,
                                 control, propose, state, domain, public]
                        value: {type: string, description: "For people to read, such as API_KEY (host)."}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/logs:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getLogs
      summary: Gives a page of logs, oldest first.
      description: >-
        A page ends after `limit` lines or 1 MiB. To follow, keep asking with `after`. For the
        host's `keep_logs` after a stack has ended, the key that requested it may still ask.
      x-access: viewer
      x-people: viewer
      parameters:
        - {name: service, in: query, schema: {type: string}, description: Or a label like db/init.}
        - {name: after, in: query, schema: {type: string}, description: An earlier page's `next`.}
        - name: last
          in: query
          schema: {type: integer, minimum: 1}
          description: Start with the last that many lines that match. Not with `after`.
        - name: since
          in: query
          schema: {type: string}
          description: >-
            Leave out earlier lines. As in 2030-01-02T15:04:05Z, a date in UTC, or a duration ago
            such as 2h. Neither this nor `until` goes with `since_us` or `until_us`.
        - name: until
          in: query
          schema: {type: string}
          description: Leave out lines after this second or this day.
        - name: grep
          in: query
          schema: {type: string, maxLength: 1000}
          description: >-
            Only lines whose text matches this extended regular expression. An invalid one is a
            400, and a search that takes more than 5 s of processor time a 409.
        - name: since_us
          in: query
          schema: {type: integer, minimum: 1}
          description: Leave out lines before this many microseconds since 1970.
        - name: until_us
          in: query
          schema: {type: integer, minimum: 1}
          description: >-
            Leave out later lines. With a stack's `culprit` as `service` and its `attempt` as
            `since_us` and `until_us`, this gives the lines of that failure: those of the service
            count from its last start, and other replicas are left out.
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [lines, next, more, ended]
                properties:
                  lines:
                    type: array
                    items:
                      type: object
                      required: [time, time_us, label, text]
                      properties:
                        time: {type: string, format: date-time}
                        time_us: {type: integer}
                        label: {type: string}
                        text: {type: string}
                  next: {type: string, nullable: true, description: Null until there is a line.}
                  more: {type: boolean, description: Further lines are there already.}
                  ended:
                    type: string
                    format: date-time
                    nullable: true
                    description: When the stack ended. Null for a present one.
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/transcript:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getTranscript
      summary: Gives a page of what was run, read and written in the stack, oldest first.
      description: >-
        Each answer checks the whole transcript against the audit trail. A page ends after `limit`
        entries, or with the one that reaches 1 MiB. For the host's `keep_logs` after a stack has
        ended, the key that requested it may still ask. docs/transcripts.md has the members that
        each kind of entry adds.
      x-access: owner
      x-people: developer
      parameters:
        - name: id
          in: query
          schema: {type: integer, minimum: 1}
          description: Which transcript of that name. The default is the caller's newest.
        - {name: after, in: query, schema: {type: integer, minimum: 1}, description: An earlier page's `next`.}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [id, stack, began, ended, entries, next, digest, intact, problem,
                           committed, dropped, lost, others]
                properties:
                  id: {type: integer}
                  stack: {type: string}
                  began: {type: string, format: date-time}
                  ended: {type: string, format: date-time, nullable: true}
                  entries:
                    type: array
                    items:
                      type: object
                      description: It has `index`, `time`, `operation`, `actor`, `kind` and `result`.
                  next: {type: integer, nullable: true, description: Null on the last page.}
                  digest: {type: string, description: As in the trailer `Paddock-Transcript`.}
                  intact: {type: boolean, description: The stored entries have that digest.}
                  problem: {type: string, nullable: true, description: Why they do not.}
                  committed: {type: boolean, description: False while the trail cannot be written.}
                  dropped: {type: integer, description: How many old entries have been deleted.}
                  lost: {type: integer, description: How many could not be written.}
                  others:
                    type: array
                    description: The caller's other transcripts of stacks with this name.
                    items:
                      type: object
                      required: [id, began, ended]
                      properties:
                        id: {type: integer}
                        began: {type: string, format: date-time}
                        ended: {type: string, format: date-time, nullable: true}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/forward:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: forwardPort
      summary: Connects to a port inside the stack.
      description: >-
        With the headers `Connection: Upgrade` and `Upgrade: paddock-stream` over HTTP/1.1, the
        connection becomes a stream to that port; docs/api.md has its frames. Without them,
        the request is only checked and recorded.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: It has one of the two.
              properties:
                service: {type: string}
                port:
                  type: integer
                  description: A service's, or any on which a process of the stack listens.
      responses:
        "101": {description: The service has accepted the connection.}
        "200":
          description: No upgrade was asked for.
          content:
            application/json:
              schema:
                type: object
                required: [port]
                properties:
                  port: {type: integer, description: The port inside the stack.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/service:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: controlService
      summary: Starts, stops or restarts a service, and waits for that.
      x-access: inside
      x-people: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [verb, service]
              properties:
                verb: {type: string, enum: [start, stop, restart]}
                service: {type: string}
                replica: {type: integer, default: 0, description: From 1; 0 is all.}
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/verify:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: verifyStack
      summary: Runs the stack's checks.
      x-access: inside
      x-people: developer
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/exec:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: exec
      summary: Runs a command in the sandbox, to its end.
      description: >
        There is no shell. With the headers `Connection: Upgrade` and `Upgrade: paddock-stream`
        over HTTP/1.1, the connection becomes a stream of its input, output, signals and exit
        status; docs/api.md has the frames. Hanging up kills the command, and so does the
        revocation or expiry of the key, and withdrawing root from one that runs as root.
        Bytes that are not UTF-8, or hold a NUL, go under the name that ends in `_base64`.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [argv]
              properties:
                argv: {type: array, minItems: 1, items: {type: string}}
                service: {type: string, description: "Use its environment, /src and workdir."}
                root:
                  type: boolean
                  description: >
                    Run it as root inside the stack, as a service with `user: root` does anyway.
                    Either is 403 where the host or the stack's parent does not allow it.
                cwd: {type: string, description: A relative one counts from where it would run.}
                env: {type: object, additionalProperties: {type: string}}
                stdin: {type: string, description: "At most 1 MiB, and not with an upgrade."}
                stdin_base64: {type: string, format: byte}
                timeout:
                  type: string
                  description: >
                    From 1s to 1h, and 10m by default. With an upgrade, up to 365d, and none by
                    default.
                stream:
                  type: boolean
                  description: Refuse the request if no upgrade comes with it, as behind some proxies.
                terminal:
                  type: object
                  description: Only with an upgrade. Set TERM in `env`.
                  required: [rows, columns]
                  properties:
                    rows: {type: integer, minimum: 0, maximum: 65535}
                    columns: {type: integer, minimum: 0, maximum: 65535}
                    separate_stderr: {type: boolean, description: Standard error is a pipe.}
      responses:
        "101": {description: The command has started.}
        "200":
          description: The command has ended, well or not.
          content:
            application/json:
              schema:
                type: object
                required: [exit_status, timed_out, truncated]
                properties:
                  exit_status: {type: integer, description: For a signal it is 128 plus its number.}
                  timed_out: {type: boolean}
                  cause:
                    type: string
                    nullable: true
                    description: Why Paddock or the kernel ended the command, or why it could not start.
                  left_running:
                    type: integer
                    description: How many processes it left behind, which were ended.
                  truncated: {type: boolean, description: A stream was cut after its first 1 MiB.}
                  stdout: {type: string}
                  stdout_base64: {type: string, format: byte}
                  stderr: {type: string}
                  stderr_base64: {type: string, format: byte}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/commands:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: startCommand
      summary: Starts a detached command, which runs on without its caller.
      description: >
        It ends with the stack, or when the key that started it is revoked or expires.
        A stack runs at most 16. A program that cannot be run is refused with 409.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [argv]
              properties:
                argv: {type: array, minItems: 1, items: {type: string}}
                service: {type: string, description: "Use its environment, /src and workdir."}
                root: {type: boolean, description: Run it as root inside the stack.}
                cwd: {type: string, description: A relative one counts from where it would run.}
                env: {type: object, additionalProperties: {type: string}}
                stdin:
                  type: string
                  description: >
                    All of its input, at most 1 MiB. Without it, input comes from whoever attaches.
                stdin_base64: {type: string, format: byte}
                terminal:
                  type: object
                  description: Gives it a terminal of this size, until someone attaches.
                  required: [rows, columns]
                  properties: {rows: {type: integer}, columns: {type: integer}}
                timeout: {type: string, description: From 1s to 30d. Without it there is none.}
      responses:
        "200":
          description: It has been started.
          content:
            application/json:
              schema: {type: object, required: [id], properties: {id: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      operationId: listCommands
      summary: Lists the detached commands, oldest first.
      description: Of those that have ended, the last 16 are listed for a day.
      x-access: developer
      responses:
        "200":
          description: The commands.
          content:
            application/json:
              schema:
                type: object
                required: [commands]
                properties:
                  commands: {type: array, items: {$ref: "#/components/schemas/Command"}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/commands/output:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getCommandOutput
      summary: Gives a part of a detached command's output and errors, in their order.
      description: The last 1 MiB is kept. To follow, keep asking from `next_offset`, with `wait`.
      x-access: developer
      parameters:
        - {name: id, in: query, required: true, schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer, default: 0}, description: In bytes.}
        - {name: limit, in: query, schema: {type: integer, default: 1048576, maximum: 1048576}}
        - name: wait
          in: query
          schema: {type: string}
          description: How long to wait for output past `offset`, or for the end. From 1s to 5m.
      responses:
        "200":
          description: The output, in base64 if it is not UTF-8.
          content:
            application/json:
              schema:
                type: object
                required: [next_offset, dropped, size, state, exit_status]
                properties:
                  output: {type: string}
                  output_base64: {type: string, format: byte}
                  next_offset: {type: integer}
                  dropped: {type: integer, description: The bytes between `offset` and `output`.}
                  size: {type: integer, description: The bytes that it has printed in all.}
                  state: {type: string, enum: [running, ended]}
                  exit_status: {type: integer, nullable: true}
                  cause: {type: string, nullable: true}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/commands/attach:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: attachCommand
      summary: Streams a detached command's output so far and from then on, and takes input.
      description: >
        With `Upgrade: paddock-stream` it has the frames of `exec`. All output comes as standard
        output, and standard error only says how much was dropped. Neither hanging up nor ending
        the input reaches the command. The last frame has `state`, `exit_status` and `cause`.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [id], properties: {id: {type: string}}}
      responses:
        "101": {description: The stream follows.}
        "200":
          description: No upgrade was asked for, so the command is only described.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Command"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/commands/kill:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: killCommand
      summary: Ends a detached command and waits for that, or sends it a signal.
      description: >
        Without `signal`, all of its processes get SIGTERM, and SIGKILL after 10 s. KILL also goes
        to all. Any other signal goes to the command alone, and nothing is waited for.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id]
              properties:
                id: {type: string}
                signal: {type: string, description: "HUP, INT, QUIT, KILL, USR1, USR2 or TERM."}
      responses:
        "200":
          description: The command as it is now. It may have ended before.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Command"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/diff:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getDiff
      summary: Gives what has changed in /src, as a patch of at most 4 MiB.
      x-access: developer
      parameters:
        - name: path
          in: query
          schema: {type: string}
          description: Only this file or directory, named as in the patch.
        - name: format
          in: query
          schema: {type: string, enum: [patch, numstat], default: patch}
          description: With `numstat`, a line for each file, as from `git diff --numstat`.
      responses:
        "200":
          description: The patch, in base64 if it is not UTF-8.
          content:
            application/json:
              schema:
                type: object
                properties:
                  patch: {type: string}
                  patch_base64: {type: string, format: byte}
                  truncated: {type: boolean, description: The lines of `numstat` are cut at 4 MiB.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/files/read:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: readFile
      summary: Gives a regular file, or a part of it.
      description: >
        Text that is cut ends at a whole UTF-8 character, up to three bytes before the limit.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                path_base64: {type: string, format: byte}
                service: {type: string, description: See the files as this service does.}
                root: {type: boolean, description: As for exec.}
                offset: {type: integer, minimum: 0, default: 0, description: In bytes.}
                limit: {type: integer, minimum: 1, maximum: 8388608, default: 1048576}
      responses:
        "200":
          description: The bytes, in base64 if they are not UTF-8 or hold a NUL.
          content:
            application/json:
              schema:
                type: object
                required: [size, truncated]
                properties:
                  content: {type: string}
                  content_base64: {type: string, format: byte}
                  size: {type: integer, description: Of the whole file.}
                  truncated: {type: boolean, description: More follows.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/files/write:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: writeFile
      summary: Makes or replaces a file, and any missing directories.
      description: >
        One of `content` and `content_base64` is required. A file that exists keeps its mode,
        and after a failure its contents.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                path_base64: {type: string, format: byte}
                service: {type: string, description: See the files as this service does.}
                root: {type: boolean, description: As for exec.}
                content: {type: string}
                content_base64: {type: string, format: byte}
      responses:
        "200":
          description: It has been written.
          content:
            application/json:
              schema:
                type: object
                required: [size]
                properties:
                  size: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/files/edit:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: editFile
      summary: Replaces a text in a file of at most 8 MiB.
      description: >
        `old` and `new` are required, each as text or in base64. It is 409 if `old` is not in
        the file, or is there more than once and `all` is not set.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                path_base64: {type: string, format: byte}
                service: {type: string, description: See the files as this service does.}
                root: {type: boolean, description: As for exec.}
                old: {type: string}
                old_base64: {type: string, format: byte}
                new: {type: string}
                new_base64: {type: string, format: byte}
                all: {type: boolean, description: Replace every occurrence.}
      responses:
        "200":
          description: It has been changed.
          content:
            application/json:
              schema:
                type: object
                required: [replaced]
                properties:
                  replaced: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/files/list:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: listFiles
      summary: Lists a directory, level by level.
      description: >
        The path may be left out. It enters no `.git` and follows no link below the path.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                path_base64: {type: string, format: byte}
                service: {type: string, description: See the files as this service does.}
                root: {type: boolean, description: As for exec.}
                depth: {type: integer, minimum: 1, maximum: 100, default: 1}
                limit: {type: integer, minimum: 1, maximum: 10000, default: 1000}
      responses:
        "200":
          description: Each entry's path starts with the one that was given.
          content:
            application/json:
              schema:
                type: object
                required: [entries, truncated, skipped]
                properties:
                  entries:
                    type: array
                    items:
                      type: object
                      required: [type, size]
                      properties:
                        path: {type: string}
                        path_base64: {type: string, format: byte}
                        type: {type: string, enum: [file, directory, symlink, other]}
                        size: {type: integer, description: 0 unless it is a file.}
                  truncated: {type: boolean, description: It stopped at a limit before it had seen everything.}
                  skipped: {type: integer, description: How many files and directories could not be read.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/files/search:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: searchFiles
      summary: Finds the lines that match, in a file or below a directory.
      description: >
        The path may be left out. It leaves out `.git`, binary files and links.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [pattern]
              properties:
                path: {$ref: "#/components/schemas/FilePath"}
                path_base64: {type: string, format: byte}
                service: {type: string, description: See the files as this service does.}
                root: {type: boolean, description: As for exec.}
                pattern: {type: string, description: A regular expression as for `grep -E`.}
                glob: {type: string, description: "Only these files, such as `*.{ts,tsx}` or `src/**/*.py`."}
                limit: {type: integer, minimum: 1, maximum: 10000, default: 100}
      responses:
        "200":
          description: The matches nearest to the top come first.
          content:
            application/json:
              schema:
                type: object
                required: [matches, truncated, skipped]
                properties:
                  matches:
                    type: array
                    items:
                      type: object
                      required: [line, truncated]
                      properties:
                        path: {type: string}
                        path_base64: {type: string, format: byte}
                        line: {type: integer, description: From 1.}
                        text: {type: string}
                        text_base64: {type: string, format: byte}
                        truncated: {type: boolean, description: The line has more than these 500 bytes.}
                  truncated: {type: boolean, description: It stopped at a limit before it had seen everything.}
                  skipped: {type: integer, description: How many files and directories could not be read.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/propose:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: propose
      summary: Pushes the commits of the stack's checkout, and opens or updates their pull request.
      description: >
        The stack must have been requested with `checkout`, and its parent must have
        `children.propose` on the main branch. After a failure, the same call finishes the work.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string, description: One line of at most 160 bytes.}
                body: {type: string, description: At most 16 KiB. It is shown as plain text.}
      responses:
        "200":
          description: What was pushed.
          content:
            application/json:
              schema:
                type: object
                required: [branch, head, commits, uncommitted, uncommittable, number, url, updated]
                properties:
                  branch: {type: string}
                  head: {type: string}
                  commits: {type: integer, description: How many there are since the checkout began.}
                  uncommitted: {type: integer, description: How many changed paths were left out.}
                  uncommittable: {type: integer, description: How many changed LFS files and submodules were left out.}
                  number: {type: integer, nullable: true, description: Null on a host without a forge.}
                  url: {type: string, nullable: true}
                  updated:
                    type: boolean
                    description: The pull request, or without a forge the branch, was there before.
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/files/archive:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: copyFiles
      summary: Streams a tar archive into or out of the stack.
      description: >
        It needs the headers `Connection: Upgrade` and `Upgrade: paddock-stream`. The stream is a
        command's, with the archive as its input or its output; docs/files.md has the rules. The
        stack can make an archive say anything, so do not unpack one with trust.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [direction]
              properties:
                direction: {type: string, enum: [in, out]}
                path: {$ref: "#/components/schemas/FilePath"}
                path_base64: {type: string, format: byte}
                service: {type: string, description: See the files as this service does.}
                root: {type: boolean, description: As for exec.}
                name:
                  type: string
                  default: .
                  description: >
                    For `in`, the archive's one top entry, which is placed as by `cp -r`. With `.`
                    the archive is what the directory `path` is to hold.
                name_base64: {type: string, format: byte}
      responses:
        "101": {description: The copy has begun.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/renew:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: renewStack
      summary: Gives a temporary stack its whole ttl again.
      description: >
        For a stack that has expired, a new, empty one is provisioned after the answer. POST
        /v1/sync with its name waits for that.
      x-access: developer
      x-people: developer
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/restart:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: restartStack
      summary: Replaces every running instance, as an update would.
      x-access: developer
      x-people: developer
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/pause:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: pauseStack
      summary: Keeps Git from updating or removing the stack.
      x-access: admin
      x-people: admin
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/resume:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: resumeStack
      summary: Ends that pause.
      x-access: admin
      x-people: admin
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/rotate:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: rotateRoot
      summary: Replaces the stack's JWT root, and restarts its services.
      x-access: developer
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/tokens:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: mintStackToken
      summary: Signs a JWT with the stack's root. It is no token of this API.
      x-access: developer
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                ttl: {type: string, default: 1h}
                subject: {type: string, description: "By default, who asks."}
      responses:
        "200":
          description: The JWT.
          content:
            application/json:
              schema:
                type: object
                required: [token, expires, claims]
                properties:
                  token: {type: string}
                  expires: {type: string, format: date-time}
                  claims: {type: object}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/tokens/verify:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: verifyStackToken
      summary: Checks a JWT against the stack's root.
      x-access: developer
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [token], properties: {token: {type: string}}}
      responses:
        "200":
          description: Its claims.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/checkpoints:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: listCheckpoints
      summary: Lists the stack's checkpoints, oldest first.
      x-access: developer
      x-people: viewer
      responses:
        "200": {$ref: "#/components/responses/Checkpoints"}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: takeCheckpoint
      summary: Keeps the stack's files as they are now.
      x-access: developer
      x-people: developer
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string, description: "By default, the date and the time."}
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteCheckpoint
      summary: Deletes a checkpoint.
      x-access: developer
      x-people: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/shares:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: listShares
      summary: Lists the stack's shares that are in force, oldest first.
      x-access: admin
      x-people: developer
      responses:
        "200":
          description: The shares, without their links.
          content:
            application/json:
              schema:
                type: object
                required: [shares]
                properties:
                  shares:
                    type: array
                    items:
                      type: object
                      required: [id, actor, created, expires]
                      properties:
                        id: {type: string}
                        actor: {type: string}
                        created: {type: string, format: date-time}
                        expires: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createShare
      summary: Makes a link that lets an outsider into the private stack for a while.
      x-access: admin
      x-people: developer
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                ttl: {type: string, default: 1d, description: From 1s to 7d.}
                service: {type: string, description: The one that the link leads to.}
      responses:
        "200":
          description: The only copy of the link.
          content:
            application/json:
              schema:
                type: object
                required: [id, url, expires]
                properties:
                  id: {type: string}
                  url: {type: string}
                  expires: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: revokeShare
      summary: Ends a share, and the passes that rest on it.
      x-access: admin
      x-people: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id]
              properties:
                id: {type: string}
      responses:
        "200":
          description: It has ended.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/restore:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: restoreStack
      summary: Takes the stack back to a checkpoint. Its present files become one first.
      description: >
        The answer comes once the stack has started again, or has failed to. The first of its
        `operations` is this one.
      x-access: developer
      x-people: developer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/reset:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: resetStack
      summary: Starts a child again from fresh data of its parent, with its own /src.
      description: >
        For an administrator the parent takes a new snapshot. Anyone else gets the one that a new
        child would get, which is up to 15 minutes old.
        The answer comes once the stack has started again, or has failed to. The first of its
        `operations` is this one.
      x-access: developer
      x-people: developer
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/fork:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: forkStack
      summary: Makes new siblings of a child, from its present files.
      description: >
        The answer has the forks, once each is ready or has failed.
      x-access: owner
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string, description: "Several are NAME-1 and so on. By default, new ones."}
                count: {type: integer, default: 1}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/migrate:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: migrateStack
      summary: Stops the stack and moves its files into the pool. It then starts again.
      description: >
        For the kept data of a removed stack, the name is `NAME--INCARNATION`.
      x-access: admin
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/snapshot:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: snapshotStack
      summary: Takes a new snapshot for the children that start from now on.
      x-access: admin
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/erase:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: eraseStack
      summary: Deletes the data that is kept of a removed stack.
      x-access: admin
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/recreate:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: recreateStack
      summary: Makes anew, empty, whatever is missing of a stack's data.
      x-access: admin
      responses:
        "200": {$ref: "#/components/responses/Operation"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/backups:
    get:
      operationId: listBackups
      summary: Lists the backups in the repository, oldest first.
      x-access: admin
      parameters:
        - {name: stack, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Backups"}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: makeBackup
      summary: Backs up a stack, or the host's own keys and records.
      x-access: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                stack: {type: string}
                host: {type: boolean, description: True in place of a stack.}
      responses:
        "200": {$ref: "#/components/responses/Backup"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/backups/restore:
    post:
      operationId: restoreBackup
      summary: Gives a stack the data of a backup. Its present files become a checkpoint first.
      description: >
        The answer comes once the stack has started again, or has failed to. The first of its
        `operations` is this one.
      x-access: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [stack]
              properties:
                stack: {type: string}
                id:
                  type: string
                  description: >
                    By default, the stack's newest. It is required once several incarnations have
                    made backups under that name.
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/sync:
    post:
      operationId: sync
      summary: Fetches, and waits until everything has settled and is pushed.
      description: A key that is not an administrator's must name its own stack, and fetches nothing.
      x-access: key
      x-people: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                stack: {type: string}
                fetch: {type: boolean, default: true}
                retry: {type: boolean, default: false, description: Try again what has failed.}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/sweep:
    post:
      operationId: sweep
      summary: Destroys what has expired, and clears what crashes left.
      x-access: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                dry_run: {type: boolean, default: false}
      responses:
        "200":
          description: A status or, for a dry run, only what would be done.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Status"
                  - type: object
                    required: [operations]
                    properties:
                      operations: {type: array, items: {type: object}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/confirm:
    post:
      operationId: confirm
      summary: Lets removals that are held go ahead.
      x-access: admin
      x-people: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [stacks]
              properties:
                stacks: {type: array, minItems: 1, items: {type: string}}
                revision: {type: string, description: Refuse unless the branch is at this commit.}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/plan:
    post:
      operationId: plan
      summary: Says what a commit would change.
      x-access: admin
      x-people: viewer
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                revision: {type: string, description: "By default, the followed branch."}
      responses:
        "200":
          description: The plan, as `paddock plan --json` prints it.
          content:
            application/json:
              schema:
                type: object
                required: [revision, errors, stacks, unchanged]
                properties:
                  revision: {type: string, nullable: true}
                  errors: {type: array, items: {$ref: "#/components/schemas/Problem"}}
                  stacks: {type: array, items: {type: object}}
                  unchanged: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/audit:
    get:
      operationId: searchAudit
      summary: Gives a page of the audit trail, newest first.
      x-access: admin
      x-people: viewer
      parameters:
        - {name: stack, in: query, schema: {type: string}}
        - {name: actor, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {type: string}}
        - {name: result, in: query, schema: {type: string}, description: "Such as started, ok or failed."}
        - name: order
          in: query
          schema: {type: string, enum: [newest]}
          description: >-
            The order is the same without it. With it, a page also ends once 25,000 commits have been
            looked at. So a rare filter is answered quickly, but a page that has a `next` may be
            short or empty.
        - name: verify
          in: query
          schema: {type: boolean, default: false}
          description: Checks the signature of each entry of the page against the host's key.
        - {name: since, in: query, schema: {type: string}, description: "A time, a date, or 2h ago as 2h."}
        - {name: until, in: query, schema: {type: string}}
        - {name: after, in: query, schema: {type: string}, description: An earlier page's `next`.}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [entries, next]
                properties:
                  entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
                  next: {type: string, nullable: true, description: Null on the last page.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/audit/key:
    get:
      operationId: getAuditKey
      summary: Gives the public key that signs the trail.
      x-access: admin
      x-people: viewer
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema:
                type: object
                required: [principal, key, allowed_signer]
                properties:
                  principal: {type: string}
                  key: {type: string}
                  allowed_signer: {type: string, description: A line for Git's allowed signers.}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/audit/verify:
    get:
      operationId: verifyAudit
      summary: Checks the host's own trail against its own key.
      x-access: admin
      x-people: viewer
      responses:
        "200":
          description: The verdict, as `paddock audit verify --json` prints it.
          content:
            application/json:
              schema:
                type: object
                required: [ok, trails]
                properties:
                  ok: {type: boolean}
                  key_known: {type: boolean}
                  data_dir: {type: string}
                  trails: {type: array, items: {type: object}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/runs:
    get:
      operationId: listRuns
      summary: Lists the runs of workflows that are under way, and the last that ended.
      description: A key gets those that it has started. A viewer's without parents gets all.
      x-access: key
      x-people: viewer
      responses:
        "200":
          description: The runs, without their notes.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: startRun
      summary: Starts a run of a workflow of the main branch.
      description: A key needs the workflow among its `workflows`, or must be an administrator's.
      x-access: key
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [workflow, task]
              properties:
                workflow: {type: string}
                task: {type: string, description: At most 32 KiB.}
      responses:
        "200":
          description: The run, or the first of its `attempts`, once all are recorded.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/runs/{run}:
    parameters: [{name: run, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getRun
      summary: Gives one run, with the notes of its turns.
      x-access: key
      x-people: viewer
      responses:
        "200":
          description: The run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/runs/{run}/diff:
    parameters: [{name: run, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getRunDiff
      summary: Gives what a run has changed, or one of its turns.
      description: >-
        Among keys, it is for administrators and for the one that started the run. What a check has
        merged in from the main branch is left out. It is 404 if the host no longer has the commits.
      x-access: key
      x-people: viewer
      parameters:
        - {name: turn, in: query, schema: {type: integer, minimum: 1}, description: Counts from 1.}
      responses:
        "200":
          description: The difference.
          content:
            application/json:
              schema:
                type: object
                required: [patch, truncated]
                properties:
                  patch:
                    type: string
                    description: >-
                      As `git diff` prints it, for reading. A file that is binary or above 4 MiB is
                      only named, and bytes that are not UTF-8 become U+FFFD.
                  truncated: {type: boolean, description: "It was cut after a line, to fit in 1 MiB."}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/runs/{run}/stop:
    parameters: [{name: run, in: path, required: true, schema: {type: string}}]
    post:
      operationId: stopRun
      summary: Stops a run and the other attempts at its task, and erases their stacks.
      description: A key may stop the runs that it has started.
      x-access: key
      x-people: admin
      responses:
        "200":
          description: The run, once its end is recorded.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/turn/try:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: tryEdits
      summary: Has a run's stack serve the edits of the turn that is under way in it.
      description: >
        The answer comes once the stack has been updated, or has failed to be. During a turn, the
        stack itself may also restart, checkpoint and fork itself, and work in those forks.
      x-access: inside
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/turn/commits:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: countCommits
      summary: Counts the commits of the turn under way against `autonomy_actions`, or refuses.
      description: A hook in the turn's checkout calls this before git moves the branch.
      x-access: inside
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [count]
              properties:
                count: {type: integer, description: How many the turn is about to have in all.}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/keys:
    get:
      operationId: listKeys
      summary: Lists the API keys.
      x-access: admin
      responses:
        "200":
          description: The keys, without their secrets.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createKey
      summary: Makes an API key.
      x-access: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                role: {$ref: "#/components/schemas/Role"}
                admin: {type: boolean, default: false, description: "Short for `role: admin`."}
                parents: {type: array, items: {type: string}}
                workflows: {type: array, items: {type: string}, description: Those that it may start.}
                expires:
                  type: string
                  description: >
                    How long it lasts, such as `30d`. The default, and the most, is as long as the
                    caller's own key.
      responses:
        "200":
          description: The key, with the only copy of its secret.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Key"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/keys/{key}:
    parameters:
      - {name: key, in: path, required: true, schema: {type: string}, description: Its name.}
    delete:
      operationId: revokeKey
      summary: Ends a key, its tokens and the commands that it is running.
      x-access: admin
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/sign-in:
    get:
      operationId: getSignIn
      summary: Says where a browser signs in through the forge.
      x-access: open
      security: []
      responses:
        "200":
          description: Both members are null without `console.oauth`.
          content:
            application/json:
              schema:
                type: object
                required: [forge, authorize_url]
                properties:
                  forge: {type: string, nullable: true, enum: [gitea, github]}
                  authorize_url:
                    type: string
                    nullable: true
                    description: The browser adds `state`, `code_challenge` and `code_challenge_method=S256`.
        default: {$ref: "#/components/responses/Refusal"}

  /v1/sign-in/links:
    post:
      operationId: createSignInLink
      summary: Makes a link that signs one browser in. It and its session end with the caller's key.
      x-access: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                role: {type: string, enum: [viewer, developer, admin], default: admin}
                ttl: {type: string, default: 10m, description: "How long the link works, from 1s to 1h."}
      responses:
        "200":
          description: The link. Its code follows `#link=`.
          content:
            application/json:
              schema:
                type: object
                required: [url, expires]
                properties:
                  url: {type: string}
                  expires: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/sessions:
    post:
      operationId: signIn
      summary: Begins a person's session, with a link's code or with a code from the forge.
      x-access: open
      security: []
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                link: {type: string}
                code: {type: string}
                verifier: {type: string, description: PKCE's verifier for `code`.}
      responses:
        "200":
          description: The session, with its Bearer token.
          content:
            application/json:
              schema:
                type: object
                required: [token, actor, login, role, expires, host, version, has_front]
                properties:
                  token: {type: string}
                  actor: {type: string, description: "`user:LOGIN`, or `link:` and the actor who made the link."}
                  login: {type: string, nullable: true}
                  role: {type: string, enum: [viewer, developer, admin]}
                  expires: {type: string, format: date-time}
                  host: {type: string}
                  version: {type: string}
                  has_front: {type: boolean}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      operationId: listSessions
      summary: Lists the sessions of people.
      x-access: admin
      responses:
        "200":
          description: Those that have not ended, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [sessions]
                properties:
                  sessions:
                    type: array
                    items:
                      type: object
                      required: [actor, login, role, created, expires]
                      properties:
                        actor: {type: string, description: "`user:LOGIN`, or `link:` and the actor who made the link."}
                        login: {type: string, nullable: true}
                        role: {type: string, enum: [viewer, developer, admin]}
                        expires: {type: string, format: date-time}
                        created: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: revokeSessions
      summary: Ends the sessions and the unused links of one actor.
      x-access: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [actor]
              properties:
                actor: {type: string, description: A login alone stands for `user:LOGIN`.}
      responses:
        "200":
          description: How many have ended.
          content:
            application/json:
              schema:
                type: object
                required: [revoked]
                properties:
                  revoked: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/session:
    get:
      operationId: getSession
      summary: Describes the caller's session. Whoever is no person is refused.
      x-access: key
      x-people: viewer
      responses:
        "200":
          description: The session, with the role that it has now.
          content:
            application/json:
              schema:
                type: object
                required: [actor, login, role, expires, host, version, has_front]
                properties:
                  actor: {type: string, description: "`user:LOGIN`, or `link:` and the actor who made the link."}
                  login: {type: string, nullable: true}
                  role: {type: string, enum: [viewer, developer, admin]}
                  expires: {type: string, format: date-time}
                  host: {type: string}
                  version: {type: string}
                  has_front: {type: boolean}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: signOut
      summary: Ends the caller's session. Whoever is no person is refused.
      x-access: key
      x-people: viewer
      responses:
        "200":
          description: It has ended.
          content:
            application/json:
              schema:
                type: object
        default: {$ref: "#/components/responses/Refusal"}

  /v1/secrets:
    get:
      operationId: listSecrets
      summary: Lists the host's keys for secrets, and the key that each encrypted secret needs.
      x-access: admin
      responses:
        "200":
          description: Public keys and names, without any value.
          content:
            application/json:
              schema:
                type: object
                required: [recipient, old_recipients, secrets]
                properties:
                  recipient: {type: string, nullable: true}
                  old_recipients: {type: array, items: {type: string}}
                  secrets:
                    type: array
                    items:
                      type: object
                      required: [stack, name, children, key]
                      properties:
                        stack: {type: string}
                        name: {type: string}
                        children: {type: boolean, description: It is in `children.defaults`.}
                        key: {type: string, enum: [current, old, none]}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: setSecret
      summary: Writes a host secret's file, and restarts the services that use it if it is new.
      x-access: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [stack, name]
              properties:
                stack: {type: string}
                name: {type: string}
                children: {type: boolean, default: false}
                value: {type: string}
                value_base64: {type: string, description: In place of `value`.}
      responses:
        "200":
          description: The file is written, and each stack that was ready runs with the value.
          content:
            application/json:
              schema:
                type: object
                required: [path, used_by, refreshed]
                properties:
                  path: {type: string}
                  used_by: {type: array, items: {type: string}}
                  refreshed:
                    type: array
                    items: {type: string}
                    description: The stacks to which the value is new.
        default: {$ref: "#/components/responses/Refusal"}

  /v1/secrets/recipient:
    get:
      operationId: getSecretRecipient
      summary: Gives the host's public key for secrets. The first call makes the key.
      x-access: admin
      responses:
        "200":
          description: The current key.
          content:
            application/json:
              schema: {type: object, required: [recipient], properties: {recipient: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/secrets/rotate:
    post:
      operationId: rotateSecretKey
      summary: Makes a new key for secrets. The old ones go on decrypting.
      x-access: admin
      responses:
        "200":
          description: The new key.
          content:
            application/json:
              schema: {type: object, required: [recipient], properties: {recipient: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/secrets/reencrypt:
    post:
      operationId: reencryptSecret
      summary: Encrypts the value of a line for the current key, in place of the host's old ones.
      x-access: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [line], properties: {line: {type: string}}}
      responses:
        "200":
          description: The new line, for the same stack, name and other hosts.
          content:
            application/json:
              schema: {type: object, required: [line], properties: {line: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/secrets/retire:
    post:
      operationId: retireSecretKeys
      summary: Deletes the old keys for secrets, unless a secret still needs one.
      x-access: admin
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {force: {type: boolean, default: false}}}
      responses:
        "200":
          description: The keys that were deleted.
          content:
            application/json:
              schema:
                type: object
                required: [retired]
                properties:
                  retired: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/record:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    get:
      operationId: getRecord
      summary: Gives the stack's record, with which root's command line reaches it directly.
      x-access: root
      responses:
        "200":
          description: The record, as on the audit branch.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/stacks/{stack}/sessions:
    parameters: [{$ref: "#/components/parameters/Stack"}]
    post:
      operationId: beginSession
      summary: Records the start of a command that root's command line runs itself.
      x-access: root
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [program, arguments]
              properties:
                program: {type: string}
                arguments: {type: string, description: Their SHA-256.}
                service: {type: string}
                root: {type: boolean, description: As for exec.}
                transcript: {type: object, description: "The command, as exec takes it."}
      responses:
        "200":
          description: The start is committed.
          content:
            application/json:
              schema:
                type: object
                required: [operation, record]
                properties:
                  operation: {type: integer}
                  record: {type: object}
        default: {$ref: "#/components/responses/Refusal"}

  /v1/operations/{operation}:
    parameters:
      - {name: operation, in: path, required: true, schema: {type: integer}}
    post:
      operationId: endSession
      summary: Records the end of such a command.
      x-access: root
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                exit_status: {type: integer}
                error: {type: string, description: Why it could not be run.}
                transcript: {type: object, description: The first and last bytes of its streams.}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Refusal"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From POST /v1/install.}
    signature:
      type: apiKey
      in: header
      name: X-Hub-Signature-256
      description: sha256= and the HMAC of the body under the webhook secret, in hexadecimal.

  parameters:
    Stack: {name: stack, in: path, required: true, schema: {type: string}}

  responses:
    Done:
      description: Done.
      content:
        application/json:
          schema: {type: object, properties: {}}
    Status:
      description: The status. Only an administrator is told of the host and of others' stacks.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Status"}
    Operation:
      description: The action has ended; `result` says how.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Operation"}
    Checkpoints:
      description: The checkpoints.
      content:
        application/json:
          schema:
            type: object
            required: [checkpoints]
            properties:
              checkpoints:
                type: array
                items:
                  type: object
                  required: [name, taken_at, revision, automatic]
                  properties:
                    name: {type: string}
                    taken_at: {type: string, format: date-time}
                    revision: {type: string, description: The commit that ran on the data.}
                    automatic: {type: boolean, description: "`checkpoints.keep` applies to it."}
    Backup:
      description: The backup is in the repository.
      content:
        application/json:
          schema:
            type: object
            required: [operation, stack, summary]
            properties:
              operation: {type: integer}
              stack: {type: string, nullable: true}
              summary: {type: string}
    Backups:
      description: The backups.
      content:
        application/json:
          schema:
            type: object
            required: [backups]
            properties:
              backups:
                type: array
                items:
                  type: object
                  required: [id, stack, host, taken_at, revision, incarnation]
                  properties:
                    id: {type: string}
                    stack: {type: string, nullable: true, description: Null for a host's own files.}
                    host: {type: string, nullable: true}
                    taken_at: {type: string, format: date-time, nullable: true}
                    revision: {type: string, nullable: true}
                    incarnation: {type: string, nullable: true}
    Refusal:
      description: >
        400 malformed, 401 no valid token, 403 not allowed, 404 no such thing, 409 refused as
        things stand, 413 too large, 503 try again.
      content:
        application/json:
          schema:
            type: object
            required: [error, place, hint]
            properties:
              error: {type: string}
              place: {type: string, nullable: true, description: "FILE:LINE:COLUMN"}
              hint: {type: string, nullable: true}

  schemas:
    FilePath:
      type: string
      description: >
        A path inside the sandbox. A relative one counts from where `exec` would run. One that is
        not UTF-8 goes under `path_base64`.
    Status:
      type: object
      required: [stacks]
      properties:
        stacks: {type: array, items: {$ref: "#/components/schemas/Stack"}}
        revision: {type: string, nullable: true}
        errors: {type: array, items: {$ref: "#/components/schemas/Problem"}}
        operations:
          description: Those that ended while the caller waited.
          type: array
          items: {$ref: "#/components/schemas/Operation"}
        erased:
          description: The stacks that a withdrawal has erased.
          type: array
          items: {type: string}
        repo: {type: string}
        repo_url: {type: string, nullable: true, description: The repository's page on the forge.}
        branch: {type: string, nullable: true}
        repos:
          description: The host's other repositories.
          type: array
          items:
            type: object
            required: [name, url, fetched_at, error]
            properties:
              name: {type: string}
              url: {type: string, description: Without credentials.}
              fetched_at: {type: string, nullable: true, description: Its last fetch that succeeded.}
              error: {type: string, nullable: true}
              hint: {type: string, nullable: true}
        host: {type: string}
        runtime: {type: string, nullable: true}
        audit:
          type: object
          properties:
            branch: {type: string}
            tip: {type: string, nullable: true}
            backlog: {type: integer}
        removed:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              incarnation: {type: string}
              storage: {type: string, enum: [files, pool]}
              kept_until: {type: string, format: date-time, nullable: true}
        unrecorded: {type: array, items: {type: string}}
        storage:
          type: object
          properties:
            kind: {type: string, enum: [files, pool], description: Where new stacks go.}
            advice: {type: string, description: What the other kind would gain.}
            files: {$ref: "#/components/schemas/Space"}
            pool: {$ref: "#/components/schemas/Space"}
        backup: {$ref: "#/components/schemas/BackupState"}

    Space:
      description: In bytes.
      type: object
      nullable: true
      properties:
        size: {type: integer}
        free: {type: integer}
        headroom: {type: integer, description: What temporary stacks leave free in the pool.}

    BackupState:
      description: Null without a schedule, until a backup has been tried.
      type: object
      nullable: true
      properties:
        succeeded_at: {type: string, format: date-time, nullable: true}
        failure: {type: string, nullable: true, description: Why the last one failed.}
        next_at: {type: string, format: date-time, nullable: true}
        overdue: {type: boolean}

    Stack:
      type: object
      required: [name, phase, services]
      properties:
        name: {type: string}
        phase:
          type: string
          enum: [provisioning, ready, sleeping, failed, waiting, held, expired, destroying]
        reason: {type: string, nullable: true}
        revision: {type: string}
        commits:
          description: The commit of each source in another repository, by REPO@REF.
          type: object
          additionalProperties: {type: string}
        parent: {type: string, nullable: true}
        origin: {type: string, enum: [main, pull_request, request], description: What declares it.}
        temporary: {type: boolean, description: It has a `ttl` or a parent.}
        file:
          type: string
          nullable: true
          description: >-
            The spec that declares it, in the main repository. For a request that is its parent's
            or, if it has none, the request's own on the audit branch.
        file_url:
          type: string
          nullable: true
          description: >-
            That file on the forge: on its branch or, for a preview, at the commit that it was read
            from. Null without a forge, and for a key that is not an administrator's.
        pull_request_url: {type: string, nullable: true, description: Null in the same cases.}
        title:
          type: string
          nullable: true
          description: The pull request's, as one line of at most 300 bytes. Anyone may have written it.
        fork_of: {type: string, nullable: true, description: The stack whose files a fork began with.}
        requested_by: {type: string, nullable: true, description: The actor who requested it.}
        run: {type: string, nullable: true, description: The id of the run that it belongs to.}
        access:
          type: string
          nullable: true
          enum: [public, team]
          description: Whom the front lets in. Null without a front.
        console_url: {type: string, nullable: true, description: Its page in the console.}
        pull_request: {type: integer, nullable: true}
        branch: {type: string, nullable: true}
        repo:
          type: string
          nullable: true
          description: Which of the host's repos a preview's pull request is on. Null is the main one.
        head: {type: string, nullable: true, description: The pull request's commit that a preview has.}
        expires: {type: string, format: date-time, nullable: true}
        snapshot_at: {type: string, format: date-time, nullable: true}
        incarnation: {type: string, nullable: true}
        culprit: {type: string, nullable: true, description: The label of the logs that show why.}
        attempt:
          description: The span of the action whose failure `reason` tells of.
          type: object
          nullable: true
          required: [started_us, ended_us]
          properties:
            started_us: {type: integer, description: Microseconds since 1970.}
            ended_us: {type: integer}
        activity: {type: string, nullable: true}
        paused: {type: boolean}
        checkout: {type: boolean, description: It has a clone at /repo.}
        capacity:
          type: object
          nullable: true
          additionalProperties:
            type: object
            properties:
              used: {type: number, nullable: true}
              cap: {type: number, nullable: true}
        storage: {type: string, nullable: true, description: files or pool.}
        checkpoints: {type: integer, description: How many it has.}
        backup: {$ref: "#/components/schemas/BackupState"}
        checks: {$ref: "#/components/schemas/Checks"}
        services: {type: array, items: {$ref: "#/components/schemas/Service"}}
        links:
          type: array
          items:
            type: object
            required: [name, to, port, open]
            properties:
              name: {type: string}
              to: {type: string, description: STACK/SERVICE.}
              port: {type: integer, description: Inside this stack.}
              open: {type: boolean, description: Both ends of the link listen.}
        gateways:
          type: array
          description: Absent until the stack is on the machine.
          items:
            type: object
            required: [name, url, address, requests, max_requests]
            properties:
              name: {type: string}
              url: {type: string, description: Where it leads.}
              address: {type: string, description: Its URL inside this stack.}
              requests: {type: integer, nullable: true, description: Null if the count is unreadable.}
              max_requests: {type: integer, nullable: true}

    Service:
      type: object
      required: [name, type, state, pids, units, url]
      properties:
        name: {type: string}
        type: {type: string, enum: [worker, web, store, job, cron, static]}
        state: {$ref: "#/components/schemas/State"}
        pids: {type: array, items: {type: integer}}
        units: {type: array, items: {type: string}}
        reason: {type: string, nullable: true, description: Why it is unhealthy.}
        port: {type: integer, nullable: true, description: Inside the stack.}
        url: {type: string, nullable: true}
        local_url: {type: string, nullable: true, description: On the host's loopback.}
        allow: {type: array, items: {type: string}, description: The stacks that may link to it.}
        after: {type: array, items: {type: string}, description: The services that it starts after.}
        domains: {type: array, items: {type: string}, description: Its own host names at the front.}
        ports:
          description: Its further ports.
          type: array
          items:
            type: object
            required: [name, port, url, local_url]
            properties:
              name: {type: string}
              port: {type: integer, description: Inside the stack.}
              url: {type: string, nullable: true}
              local_url: {type: string, nullable: true, description: On the host's loopback.}
        restarts: {type: integer}
        failed_runs: {type: integer, description: Of a cron service.}
        last_run:
          description: The last run of a cron service that has ended.
          type: object
          nullable: true
          required: [started, ended, result, exit_status]
          properties:
            started: {type: string, format: date-time}
            ended: {type: string, format: date-time, nullable: true}
            result: {type: string, enum: [ok, failed, timeout, interrupted]}
            exit_status: {type: integer, nullable: true}
        instances:
          type: array
          items:
            type: object
            properties:
              replica: {type: integer}
              state: {$ref: "#/components/schemas/State"}
              pid: {type: integer, nullable: true}
              restarts: {type: integer}
              held: {type: boolean}

    State:
      type: string
      enum: [running, starting, stopping, stopped, restarting, crash-looping, unhealthy, failed, done,
             scheduled]

    Checks:
      description: For each check that has run, ok or why not.
      type: object
      additionalProperties: {type: string}

    Operation:
      type: object
      required: [operation, action, stack, result]
      properties:
        operation: {type: integer}
        action: {type: string}
        stack: {type: string}
        started_us: {type: integer, description: Fit for `since_us` of the logs.}
        result: {type: string, enum: [ok, failed, interrupted]}
        summary: {type: string, nullable: true}
        culprit: {type: string, nullable: true}
        passing: {type: boolean, description: Only with a failure. Trying again may work.}
        checkpoint: {type: string, description: The name of the one that it took.}
        checks: {$ref: "#/components/schemas/Checks"}

    Command:
      type: object
      required: [id, argv, state, detached, actor, started, ended, exit_status, cause, ports]
      properties:
        id: {type: string}
        argv: {type: array, items: {type: string}}
        service: {type: string, nullable: true}
        root: {type: boolean}
        terminal: {type: boolean}
        detached: {type: boolean}
        actor: {type: string}
        state: {type: string, enum: [running, ended]}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time, nullable: true}
        exit_status:
          type: integer
          nullable: true
          description: Null while it runs, and if it was lost or stopped without one.
        cause: {type: string, nullable: true, description: "What ended it, or ended with it."}
        ports: {type: array, items: {type: integer}, description: The TCP ports it listens on.}

    Problem:
      type: object
      required: [file, line, column, message]
      properties:
        kind: {type: string}
        file: {type: string, nullable: true}
        line: {type: integer, nullable: true}
        column: {type: integer, nullable: true}
        message: {type: string}
        hint: {type: string, nullable: true}

    Role: {type: string, enum: [viewer, agent, developer, admin], default: agent}

    Key:
      type: object
      required: [name, id, role, admin, parents, workflows, created, expires]
      properties:
        name: {type: string}
        id: {type: string, description: Tells it from an earlier key of that name.}
        role: {$ref: "#/components/schemas/Role"}
        admin: {type: boolean}
        parents: {type: array, items: {type: string}}
        workflows: {type: array, items: {type: string}}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time, nullable: true}
        key: {type: string, description: "The secret, only when it has just been made."}

    Run:
      type: object
      required: [id, workflow, task, phase, stack, branch, basis, head, turns]
      properties:
        version: {type: integer}
        id: {type: string}
        workflow: {type: string}
        file: {type: string}
        task: {type: string}
        actor: {type: string}
        started: {type: string, format: date-time}
        phase: {type: string, enum: [running, merged, review, unchanged, stopped]}
        activity: {type: string, nullable: true}
        reason: {type: string, nullable: true, description: Why it ended as it did.}
        stack: {type: string}
        incarnation: {type: string, nullable: true}
        branch: {type: string}
        basis: {type: string, description: The commit of the main branch that it began from.}
        head: {type: string}
        pull_request: {type: integer, nullable: true}
        pull_request_url:
          type: string
          nullable: true
          description: Null without a forge, and for a key that is not an administrator's.
        transcripts:
          description: >-
            Only from `GET /v1/runs/{run}`: those of its stacks that the caller may read, with the
            `id` that `GET /v1/stacks/{stack}/transcript` takes. They outlast the stacks.
          type: array
          items:
            type: object
            required: [stack, id, began, ended]
            properties:
              stack: {type: string}
              id: {type: integer}
              began: {type: string, format: date-time}
              ended: {type: string, format: date-time, nullable: true}
        guarded: {type: array, items: {type: string}, description: Paths left for a person.}
        group: {type: string, description: "With `stack.slices`, the id of the first attempt."}
        attempts: {type: array, items: {type: string}, description: The ids of all of them.}
        landing: {type: integer, description: "While it is signed off, its place in the line."}
        gave_up_stack: {type: boolean, description: It did so to make room for a check.}
        checks:
          type: array
          description: Each `verify` of its merge, in a new stack on fresh data.
          items:
            type: object
            required: [stack, main, commit, after_turn, result]
            properties:
              stack: {type: string}
              main: {type: string, description: The commit of the main branch that it holds for.}
              commit: {type: string, description: The merge result that was checked.}
              after_turn: {type: integer}
              result: {type: string, enum: [pending, passed, failed, dropped]}
              reason: {type: string, nullable: true}
        turns:
          type: array
          items:
            type: object
            required: [persona, verdict, head, commits]
            properties:
              persona: {type: string}
              verdict: {type: string, enum: [approve, reject, continue, refused]}
              head: {type: string, description: The commit that the verdict is about.}
              commits: {type: integer}
              refusal: {type: string, nullable: true}
              touched: {type: string, nullable: true, description: A guarded path that it changed.}
              stack: {type: string, description: In which it was taken.}
              actions: {type: integer, description: "Its restarts, checkpoints and forks."}
              note: {type: string, nullable: true}

    AuditEntry:
      type: object
      required: [commit, time, subject, trailers]
      properties:
        commit: {type: string}
        time: {type: string, format: date-time}
        subject: {type: string}
        action: {type: string, nullable: true}
        stack: {type: string, nullable: true}
        result: {type: string, nullable: true}
        operation: {type: integer, nullable: true}
        source: {type: string, nullable: true}
        actor: {type: string, nullable: true}
        summary: {type: string, nullable: true}
        trailers: {type: object, additionalProperties: {type: string}}
        url: {type: string, nullable: true, description: "Its commit on the forge, once that is pushed."}
        source_url: {type: string, nullable: true, description: The commit `source` on the forge.}
        signature: {type: string, enum: [good, bad], description: Only with `verify`.}
        signature_problem: {type: string, nullable: true, description: Why it is bad.}
