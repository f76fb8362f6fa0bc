// The API's answers, as far as the console reads them. schema/openapi.yaml describes all of them.

type Role = "viewer" | "developer" | "admin";

interface Session {
  actor: string;
  login: string | null;
  role: Role;
  expires: string;
  host: string;
  version: string;
  has_front: boolean;
}

interface SignInMethod {
  forge: "gitea" | "github" | null;
  authorize_url: string | null;
}

interface Problem {
  file: string | null;
  line: number | null;
  message: string;
  hint: string | null;
}

interface Host {
  revision: string | null;
  repo_url: string | null;
  branch: string | null;
  errors: Problem[];
  audit: { branch: string; tip: string | null; backlog: number };
  removed: { name: string; kept_until: string | null }[];
}

type Phase =
  "provisioning" | "ready" | "sleeping" | "failed" | "waiting" | "held" | "expired" | "destroying";

interface Stack {
  name: string;
  phase: Phase;
  reason: string | null;
  culprit: string | null;
  attempt: { started_us: number; ended_us: number } | null;
  activity: string | null;
  paused: boolean;
  origin: "main" | "pull_request" | "request";
  temporary: boolean;
  access: "public" | "team" | null;
  parent: string | null;
  fork_of: string | null;
  requested_by: string | null;
  run: string | null;
  file: string | null;
  file_url: string | null;
  revision: string;
  head: string | null;
  branch: string | null;
  pull_request: number | null;
  pull_request_url: string | null;
  title: string | null;
  expires: string | null;
  snapshot_at: string | null;
  incarnation: string | null;
  checkpoints: number;
  backup: { succeeded_at: string | null; failure: string | null; overdue: boolean } | null;
  checks: Record<string, string>;
  services: Service[];
  capacity?: Record<Resource, { used: number | null; cap: number | null }> | null;
}

interface Service {
  name: string;
  type: "worker" | "web" | "store" | "job" | "cron" | "static";
  state: string;
  reason: string | null;
  after: string[];
  restarts: number;
  url: string | null;
  domains: string[];
  ports: { name: string; url: string | null }[];
  instances: { state: string; held: boolean }[];
  failed_runs?: number;
  last_run?: { started: string; result: string; exit_status: number | null } | null;
}

type Resource = "cpu" | "memory" | "tasks" | "disk";

interface Usage {
  samples: ({ time: string } & Record<Resource, number | null>)[];
}

interface Operation {
  action: string;
  stack: string;
  result: "ok" | "failed" | "interrupted";
  summary: string | null;
}

/** An action answers with its operation, or with a status that lists the operations. */
type Outcome = Partial<Operation> & { operations?: Operation[] };

interface LogLine {
  time: string;
  time_us: number;
  label: string;
  text: string;
}

interface LogPage {
  lines: LogLine[];
  next: string | null;
  more: boolean;
  ended: string | null;
}

interface Checkpoint {
  name: string;
  taken_at: string;
  revision: string;
  automatic: boolean;
}

interface Share {
  id: string;
  actor: string;
  expires: string;
}

interface TrailEntry {
  commit: string;
  time: string;
  subject: string;
  action: string | null;
  stack: string | null;
  result: string | null;
  source: string | null;
  actor: string | null;
  summary: string | null;
  url: string | null;
  source_url: string | null;
  signature: "good" | "bad";
  signature_problem: string | null;
  trailers: Record<string, string>;
}

interface TrailPage {
  entries: TrailEntry[];
  next: string | null;
}

interface Verification {
  ok: boolean;
  trails: { commits: number; bad_commit: string | null; reason: string | null }[];
}

interface PlannedStack {
  name: string;
  action: string;
  reason: string | null;
  data: string | null;
  waits: string | null;
  from: string | null;
  to: string | null;
  changes: { name: string; change: string; reason: string | null }[];
  grants: string[];
  sources: { repo: string; from: SourceEnd; to: SourceEnd }[];
}

interface SourceEnd {
  ref: string;
  commit: string | null;
}

interface Plan {
  revision: string | null;
  errors: Problem[];
  stacks: PlannedStack[];
  unchanged: string[];
}

interface Turn {
  persona: string;
  verdict: string;
  head: string;
  commits: number;
  refusal: string | null;
  note?: string | null;
}

interface Run {
  id: string;
  workflow: string;
  task: string;
  actor: string;
  started: string;
  phase: string;
  activity: string | null;
  reason: string | null;
  stack: string;
  branch: string;
  basis: string;
  head: string;
  pull_request: number | null;
  pull_request_url: string | null;
  checks?: { stack: string; commit: string; result: string; reason: string | null }[];
  turns: Turn[];
  transcripts?: { stack: string; id: number }[];
}

/** Input or output of which the middle may be left out. */
interface Excerpt {
  size: number;
  omitted: number;
  head?: string;
  tail?: string;
}

interface TranscriptEntry extends Record<string, unknown> {
  index: number;
  time: string;
  actor: string;
  kind: string;
  result: string;
  summary?: string;
  argv?: string[];
  patch?: string;
  truncated?: boolean;
}

interface Transcript {
  id: number;
  began: string;
  entries: TranscriptEntry[];
  next: number | null;
  intact: boolean;
  problem: string | null;
  committed: boolean;
  dropped: number;
  lost: number;
  others: { id: number; began: string }[];
}

// What the console's own modules share.

/** An element that has yet to be put on the page; see dom.js. */
interface Markup {
  tag: string;
  properties: Properties;
  children: (Markup | string)[];
}

type Child = Markup | string | number | null | undefined | false | Child[];

interface Properties {
  key?: string | number;
  [name: string]: string | number | boolean | null | undefined | ((event: any) => unknown);
}

/** What a dialog asks; see dialog.js. `confirm` and `cancel` are the labels of its buttons. */
interface Question {
  title: string;
  contents: Child;
  confirm: string;
  cancel?: string;
  isDangerous?: boolean;
}

/** Starts a view's requests, which end with the signal, and returns what draws it. */
type View = (signal: AbortSignal, name: string) => () => Child;

/** An answer of the API that is on its way, has come, or has failed; see loading.js. */
interface Loading<T> {
  value: T | undefined;
  error: Error | undefined;
  reload(): Promise<void>;
}
