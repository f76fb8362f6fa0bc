// What the list of stacks and a stack's own page both say about it.
import { h } from "../base/dom.js";
import { runPage, stackPage } from "../base/location.js";
import { icon } from "./icons.js";
import { external, state, tag } from "./widgets.js";

/** @param {Stack} stack */
export function kindOf({ origin, fork_of, temporary }) {
  if (origin === "pull_request") return "preview";
  if (origin === "request") return fork_of ? "fork" : "request";
  return temporary ? "temporary" : "lasting";
}

/**
 * The URLs of a service, its domains first, each with a short name.
 * @param {Service} service
 */
export function urlsOf({ name, url, domains, ports }) {
  // The front has one port for all names.
  const port = url?.startsWith("https:") ? new URL(url).port : "";

  return [
    ...domains.map((domain) => ({ name: domain, url: `https://${domain}${port && ":"}${port}` })),
    { name, url },
    ...ports.map((each) => ({ name: `${name}-${each.name}`, url: each.url })),
  ].filter((each) => each.url);
}

/**
 * Whether it has been started, and has not been stopped since. One that sleeps counts.
 * @param {Stack} stack
 */
export const isRunning = ({ incarnation, phase }) =>
  incarnation !== null && phase !== "waiting" && phase !== "destroying";

/** @param {Stack} stack */
export const phaseOf = ({ phase, paused }) => [state(phase), paused && [" ", tag("paused")]];

/** @param {Stack} stack */
export const lockOf = ({ access }) => access === "team" && icon("lock", "Private");

/**
 * Where it comes from, unless that is the main branch.
 * @param {Stack} stack
 * @returns {Child}
 */
export function originOf(stack) {
  if (stack.pull_request)
    return [
      external(stack.pull_request_url, `#${stack.pull_request}`),
      " ",
      h("bdi", {}, stack.title ?? stack.branch),
    ];
  if (stack.origin === "pull_request") return ["branch ", h("code", {}, stack.branch)];
  if (stack.run) return h("a", { href: runPage(stack.run) }, `run ${stack.run}`);
  if (stack.fork_of) return ["fork of ", h("a", { href: stackPage(stack.fork_of) }, stack.fork_of)];
  return stack.requested_by && `requested by ${stack.requested_by}`;
}
