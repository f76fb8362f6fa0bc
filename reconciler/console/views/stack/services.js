// A stack's services in the order in which they start, and its checks.
import { send, stackRoute, withQuery } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { counted } from "../../base/format.js";
import { stackPage } from "../../base/location.js";
import { mayOperate } from "../../base/session.js";
import { perform } from "../../parts/activity.js";
import { urlsOf } from "../../parts/stack_facts.js";
import { button, card, external, state, table, time } from "../../parts/widgets.js";

/** Each comes after those that it waits for. A spec has no circle. @param {Service[]} services */
function inOrder(services) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  /** @param {Service} service @returns {number} */
  const depth = ({ name, after }) => depths.get(name) ?? /** @type {number} */ (depths.set(name,
    1 + Math.max(0, ...services.filter((other) => after.includes(other.name)).map(depth))).get(name));

  return services.toSorted((a, b) => depth(a) - depth(b));
}

/** @param {Service} service */
function health({ reason, restarts, instances, last_run, failed_runs }) {
  const running = instances.filter((instance) => instance.state === "running").length;

  return [
    reason && reason,
    instances.length > 1 && `${running} of ${instances.length} running`,
    instances.some(({ held }) => held) && "stopped on request",
    restarts > 0 && counted(restarts, "restart"),
    last_run === null && "no run yet",
    last_run && ["last run ", time(last_run.started), `: ${last_run.result}`,
      last_run.exit_status ? `, status ${last_run.exit_status}` : ""],
    failed_runs && counted(failed_runs, "failed run"),
  ].filter(Boolean).map((line) => h("p.muted", {}, line));
}

/** @param {Stack} stack @param {Service} service */
function control(stack, { name, type, instances }) {
  const verb = instances.every(({ held }) => held) ? "Start" : "Restart";
  const act = () => perform(`${verb} ${name} in ${stack.name}`,
    () => send("POST", stackRoute(stack.name, "/service"), { verb: verb.toLowerCase(), service: name }));

  return mayOperate(stack) && type !== "job" && type !== "cron"
    && button(verb, act, { class: "small", "aria-label": `${verb} ${name}` });
}

/** @param {Stack} stack @param {Service} service */
const row = (stack, service) => h("tr", { key: service.name },
  h("th", { scope: "row" }, service.name,
    h("p.muted", {}, service.type, service.after.length > 0 && `, after ${service.after.join(", ")}`)),
  h("td.phase", {}, state(service.state), health(service)),
  h("td.urls", {}, urlsOf(service).map(({ url }) => external(url, new URL(url ?? "").host))),
  h("td.buttons", {}, h("a.button.small", {
    href: withQuery(stackPage(stack.name, "logs"), { service: service.name }), "aria-label": `Logs of ${service.name}`,
  }, "Logs"), control(stack, service)));

/** @param {Stack} stack */
export const services = (stack) => card("Services", h("span.muted", {}, "in the order in which they start"),
  stack.services.length > 0
    ? table("services", ["Service", "State", "URLs", ""], inOrder(stack.services).map((service) => row(stack, service)))
    : h("p.none", {}, "None is on the machine now."));

/** @param {Stack} stack */
export const checks = (stack) => Object.keys(stack.checks).length > 0 && card("Checks", null,
  h("ul.rows", {}, Object.entries(stack.checks).map(([name, result]) => h("li", { key: name },
    h("span", {}, name, result !== "ok" && h("p.muted", {}, result)), state(result === "ok" ? "passed" : "failed")))));
