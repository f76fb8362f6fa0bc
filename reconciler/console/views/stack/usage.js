// What a stack has used lately, against its caps.
import { get, stackRoute } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { clock, size } from "../../base/format.js";
import { load, repeat } from "../../base/loading.js";
import { loaded } from "../../parts/notices.js";
import { card } from "../../parts/widgets.js";

const REFRESH_MS = 5000;
const WIDTH = 200;
const HEIGHT = 44;
const NEARLY_FULL = 0.9;

/**
 * Each with its title, its unit, and the least height of a graph without a cap.
 * @type {[Resource, string, (amount: number) => string, number][]}
 */
const RESOURCES = [
  ["cpu", "CPU", (cores) => `${Number(cores.toFixed(2))} core${cores === 1 ? "" : "s"}`, 0.1],
  ["memory", "Memory", size, 16 << 20],
  ["disk", "Disk", size, 16 << 20],
  ["tasks", "Tasks", String, 10],
];

/**
 * The top of the graph is the cap, if there is one.
 * @param {{ at: number, amount: number }[]} points
 * @param {number | null} cap
 * @param {number} least
 */
function graph(points, cap, least) {
  const top = Math.max(cap ?? least, ...points.map(({ amount }) => amount * (cap ? 1 : 1.4)));
  const start = points[0]?.at ?? 0;
  const span = (points.at(-1)?.at ?? 0) - start || 1;
  const y = (/** @type {number} */ amount) =>
    (HEIGHT - 1 - ((HEIGHT - 2) * amount) / top).toFixed(1);
  const line = points.map(
    ({ at, amount }) => `${((WIDTH * (at - start)) / span).toFixed(1)},${y(amount)}`,
  );
  const [last] = points.slice(-1);

  if (last) line.push(`${WIDTH},${y(last.amount)}`);
  return h(
    "svg.graph",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    cap !== null && h("path.cap", { d: `M0,${y(cap)}H${WIDTH}` }),
    last && [
      h("path.area", { d: `M0,${HEIGHT}L${line.join("L")}V${HEIGHT}z` }),
      h("path.use", { d: `M${line.join("L")}` }),
    ],
  );
}

/** @param {Usage["samples"]} samples @param {Stack["capacity"]} capacity */
const meters = (samples, capacity) =>
  RESOURCES.map(([resource, title, format, least]) => {
    const points = samples.flatMap(({ time, [resource]: amount }) =>
      amount === null ? [] : { at: Date.parse(time), amount },
    );
    const now = points.at(-1)?.amount;
    const cap = capacity?.[resource].cap ?? null;

    return h(
      "div.meter",
      { class: cap && now && now > NEARLY_FULL * cap ? "warn" : null },
      h("p.muted", {}, title),
      h(
        "p",
        {},
        now === undefined ? h("span.muted", {}, "unknown") : h("strong", {}, format(now)),
        h("span.muted", {}, cap ? ` of ${format(cap)}` : ", no cap"),
      ),
      graph(points, cap, least),
    );
  });

/** @param {AbortSignal} signal @param {string} name */
export function usage(signal, name) {
  /** @type {Loading<[Usage, { stacks: Stack[] }]>} */
  const read = load(() =>
    Promise.all([get(stackRoute(name, "/usage"), {}, signal), get(stackRoute(name), {}, signal)]),
  );

  repeat(signal, REFRESH_MS, read.reload);
  return () => {
    const since = read.value?.[0].samples[0]?.time;

    return card(
      "Use",
      since && h("span.muted", {}, `since ${clock(since)}`),
      loaded(read, ([{ samples }, { stacks }]) =>
        h("div.meters", {}, meters(samples, stacks[0]?.capacity)),
      ),
    );
  };
}
