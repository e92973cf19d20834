// Long jobs on the host: following one to its end, and showing how far it has come.

import { get, sleep } from "../lib/api.js";
import { h } from "../lib/dom.js";

const POLL_MS = 400;

/** Calls `show` with the job until it is over, and resolves to its last state. It outlasts a break in the connection. */
export async function followJob(path, job, show, signal) {
  let latest = job;
  for (show(latest); latest.state === "running"; show(latest)) {
    await sleep(POLL_MS);
    latest = await get(`${path}/${job.id}`, {}, signal).catch((error) => (error.transient ? latest : Promise.reject(error)));
  }
  return latest;
}

export const progressBar = (share, label) =>
  h(".meter", { role: "progressbar", "aria-label": label, "aria-valuenow": Math.round(100 * share) }, h("i", { style: { "--share": share } }));
