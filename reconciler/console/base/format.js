// Numbers, times and ids as people read them.

/** @param {string | null} commit */
export const shortId = (commit) => commit?.slice(0, 7) ?? "";

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** An error of the API starts in lower case, and has no final stop. @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1).replace(/[\w')]$/, "$&.");

/** In the units of a spec, where 1M is 1024K. @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** Such as "in 3 h" or "5 min ago". @param {string} moment */
export function fromNow(moment) {
  const minutes = (Date.parse(moment) - Date.now()) / 60_000;
  const far = Math.abs(minutes);

  if (far < 1) return minutes > 0 ? "within a minute" : "just now";

  const span = far < 59.5 ? `${Math.round(far)} min`
    : far < 48 * 60 ? `${Math.round(far / 60)} h` : `${Math.round(far / 1440)} days`;

  return minutes > 0 ? `in ${span}` : `${span} ago`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat("en", { dateStyle: "full" });

/** @param {string} moment */
export const clock = (moment) => CLOCK.format(Date.parse(moment));
/** @param {string} moment */
export const day = (moment) => DAY.format(Date.parse(moment));

/** Drops the sequences with which programs colour a terminal. @param {string} text */
// eslint-disable-next-line no-control-regex
export const withoutColours = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "");
