// The status of the host and its stacks, kept up to date from GET /v1/events.
import { request } from "./api.js";
import { asError, pause, throttled } from "./loading.js";
import { redraw } from "./page.js";

const RETRY_MS = 2000;
/** The host sends something every 15 s. A connection can die unnoticed, as when a laptop sleeps. */
const SILENCE_MS = 45_000;

export const live = {
  /**
   * Undefined until the first event.
   * @type {Host | undefined}
   */
  host: undefined,
  /** @type {Map<string, Stack>} */
  stacks: new Map(),
  /**
   * Why the stream is down, so that the rest may be out of date.
   * @type {Error | undefined}
   */
  error: undefined,
};

const changes = new EventTarget();

/** @param {string} kind @param {any} data */
function apply(kind, data) {
  if (kind === "status") {
    live.stacks = new Map(data.stacks.map((/** @type {Stack} */ stack) => [stack.name, stack]));
    live.error = undefined;
  }
  if (kind === "status" || kind === "host") live.host = data;
  if (kind === "stack") live.stacks.set(data.name, data);
  if (kind === "gone") live.stacks.delete(data.name);
  if (kind === "end") throw new Error(data.error);
  changes.dispatchEvent(new Event(kind));
  redraw();
}

/** @param {ReadableStreamDefaultReader<string>} reader */
async function nextPiece(reader) {
  // Cancelling ends the read that waits.
  const timer = setTimeout(() => reader.cancel(), SILENCE_MS);
  const piece = await reader.read().catch(() => null);

  clearTimeout(timer);
  if (!piece || piece.done) throw new Error("the connection to Paddock was lost");
  return piece.value;
}

/**
 * EventSource would do this, but it cannot send a token.
 * @param {AbortSignal} signal
 * @returns {Promise<never>}
 */
async function readEvents(signal) {
  const { body } = await request("GET", "/v1/events", { signal });
  const reader = /** @type {ReadableStream} */ (body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let unfinished = "";
  let kind = "";

  for (;;) {
    const lines = (unfinished + (await nextPiece(reader))).split("\n");

    unfinished = lines.pop() ?? "";
    for (const line of lines)
      if (line.startsWith("event:")) kind = line.slice("event:".length).trim();
      else if (line.startsWith("data:")) apply(kind, JSON.parse(line.slice("data:".length)));
  }
}

/** @param {AbortSignal} signal */
async function keepReading(signal) {
  while (!signal.aborted) {
    const failure = await readEvents(signal).catch(asError);

    if (signal.aborted) return;
    live.error = failure;
    redraw();
    await pause(RETRY_MS);
  }
}

/**
 * Follows the stream until the signal. A tab that is out of view lets go of its connection, since a
 * browser has only six for each host over HTTP/1.
 * @param {AbortSignal} signal
 */
export function follow(signal) {
  let inView = new AbortController();
  const start = () => {
    inView.abort();
    inView = new AbortController();
    if (!document.hidden) keepReading(AbortSignal.any([signal, inView.signal]));
  };

  Object.assign(live, { host: undefined, stacks: new Map(), error: undefined });
  document.addEventListener("visibilitychange", start, { signal });
  start();
}

/**
 * Does the work after events of those kinds, and after the stream has been down, until the signal.
 * @param {AbortSignal} signal
 * @param {string[]} kinds
 * @param {() => unknown} work
 */
export function onChange(signal, kinds, work) {
  const listener = throttled(() => signal.aborted || work());

  for (const kind of ["status", ...kinds]) changes.addEventListener(kind, listener, { signal });
}
