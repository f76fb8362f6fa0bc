// A stack's services in the order in which they start, and its checks.
import { withQuery } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { counted } from "../../base/format.js";
import { stackPage } from "../../base/location.js";
import { mayOperate } from "../../base/session.js";
import { actOn } from "../../parts/stack_actions.js";
import { isRunning, urlsOf } from "../../parts/stack_facts.js";
import { button, card, external, state, table, time } from "../../parts/widgets.js";

/**
 * Each comes after those that it waits for. A spec has no circle.
 * @param {Service[]} services
 */
function inOrder(services) {
  /** @type {Map<string, number>} */
  const depths = new Map();

  /** @param {Service} service @returns {number} */
  function depth({ name, after }) {
    const found =
      depths.get(name) ??
      1 + Math.max(0, ...services.filter((other) => after.includes(other.name)).map(depth));

    depths.set(name, found);
    return found;
  }

  return services.toSorted((a, b) => depth(a) - depth(b));
}

/** @param {NonNullable<Service["last_run"]>} run */
const lastRun = ({ started, result, exit_status }) =>
  h(
    result === "ok" ? "p.muted" : "p.bad",
    {},
    "last run ",
    time(started),
    `: ${result}${exit_status ? `, status ${exit_status}` : ""}`,
  );

/** @param {Service} service */
function health({ reason, restarts, instances, last_run, failed_runs }) {
  const running = instances.filter((instance) => instance.state === "running").length;
  const notes = [
    reason,
    instances.length > 1 && `${running} of ${instances.length} running`,
    instances.some(({ held }) => held) && "stopped on request",
    restarts > 0 && counted(restarts, "restart"),
    last_run === null && "no run yet",
    failed_runs && counted(failed_runs, "failed run"),
  ];

  return [
    last_run && lastRun(last_run),
    notes.filter(Boolean).map((note) => h("p.muted", {}, note)),
  ];
}

/** @param {Stack} stack @param {Service} service */
function control(stack, { name, type, instances }) {
  const verb = instances.every(({ held }) => held) ? "Start" : "Restart";
  const act = () =>
    actOn(`${verb} ${name} in ${stack.name}`, stack, "/service", {
      verb: verb.toLowerCase(),
      service: name,
    });

  return (
    mayOperate(stack) &&
    isRunning(stack) &&
    type !== "job" &&
    type !== "cron" &&
    button(verb, act, { class: "small", "aria-label": `${verb} ${name}` })
  );
}

/** @param {Stack} stack @param {Service} service */
const row = (stack, service) =>
  h(
    "tr",
    { key: service.name },
    h(
      "th",
      { scope: "row" },
      service.name,
      h(
        "p.muted",
        {},
        service.type,
        service.after.length > 0 && `, after ${service.after.join(", ")}`,
      ),
    ),
    h("td.phase", {}, state(service.state), health(service)),
    h(
      "td.urls",
      {},
      urlsOf(service).map(({ url }) => external(url, new URL(url ?? "").host)),
    ),
    h(
      "td.buttons",
      {},
      h(
        "a.button.small",
        {
          href: withQuery(stackPage(stack.name, "logs"), { service: service.name }),
          "aria-label": `Logs of ${service.name}`,
        },
        "Logs",
      ),
      control(stack, service),
    ),
  );

/** @param {Stack} stack */
export const services = (stack) =>
  card(
    "Services",
    h("span.muted", {}, "in the order in which they start"),
    stack.services.length > 0
      ? table(
          "services",
          ["Service", "State", "URLs", ""],
          inOrder(stack.services).map((service) => row(stack, service)),
        )
      : h("p.none", {}, "None is on the machine now."),
  );

/** @param {Stack} stack */
export const checks = (stack) =>
  Object.keys(stack.checks).length > 0 &&
  card(
    "Checks",
    null,
    h(
      "ul.rows",
      {},
      Object.entries(stack.checks).map(([name, result]) =>
        h(
          "li",
          { key: name },
          h("span", {}, name, result !== "ok" && h("p.muted", {}, result)),
          state(result === "ok" ? "passed" : "failed"),
        ),
      ),
    ),
  );
