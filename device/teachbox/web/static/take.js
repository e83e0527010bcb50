// The one take that this page has under way. It is of what the user saw, or it is dropped.

import { Unanswered, deviceClock, send } from "./api.js";
import { byId, count, setText, sleep } from "./dom.js";
import { shortened } from "./labels.js";
import { clearNotice, complain, say } from "./notices.js";
import { findClass, isSound, state, update, watch } from "./state.js";

const HEARTBEAT_SECONDS = 0.4; // the device drops a take whose heartbeats stop
const COUNT_FROM = 3;
const LONGEST_LABEL = 40;

let current = null; // the state's `take`, and a function to `end` it
let saving = null; // the last take, until the device has answered

/** Why nothing can be taught from the source now, if that is so. */
export function obstacle() {
  if (!state.online) return "The device is not connected.";
  if (state.choosingRegion) return "The region is being chosen.";
  return state.lost ?? (state.hasReading ? null : "Nothing has come from the source yet.");
}

watch(["hasReading", "lost", "choosingRegion", "classes"], () => {
  if (!current) return;
  const gone = !findClass(current.label) && `There is no class “${current.label}” any more.`;
  if (obstacle() || gone) dropTake(obstacle() || gone);
});

watch(["take", "teaching"], ({ take, teaching }) => {
  const label = take?.count ? take.label : teaching;
  const words = `${take?.count ? "About to teach" : "Teaching"} ${shortened(label ?? "", LONGEST_LABEL)}`;
  setText(byId("recording"), label === null ? "" : words);
  setText(byId("count"), `${take?.count || ""}`);
});

/** It lasts until it is ended, or for so many seconds. */
export async function beginTake(label, { countdown = false, seconds } = {}) {
  if (current) return;
  if (obstacle()) return complain(`Nothing can be taught now. ${obstacle()}`);
  const take = (current = { label, count: 0, timed: Boolean(seconds) });
  const ended = new Promise((end) => (take.end = end));
  clearNotice();
  for (let left = countdown ? COUNT_FROM : 0; left > 0 && take === current; left--) {
    show({ count: left });
    await sleep(1);
  }
  if (saving) await saving;
  if (take !== current) {
    if (await ended) say("The last take was still being saved, so this one was not taught.");
    return;
  }
  show({ count: 0 });
  if (seconds) keepTakeAfter(seconds);
  const recorded = record(take, ended).finally(() => {
    saving = null;
    end(take, false);
  });
  saving = recorded.catch(() => {});
  await recorded;
}

export const keepTake = () => end(current, true);
export const cancelTake = () => end(current, false);

export function keepTakeAfter(seconds) {
  if (!current) return;
  show({ timed: true });
  const take = current;
  // A sound's ends at a heartbeat, which tells whether a pattern is still going on.
  setTimeout(() => (isSound() ? (take.due = true) : end(take, true)), seconds * 1000);
}

export function dropTake(reason = "Stopped.") {
  if (current) say(`${reason} Nothing was taught.`);
  cancelTake();
}

function show(changes) {
  update({ take: { ...Object.assign(current, changes) } });
}

function end(take, keep) {
  if (!take || take !== current) return;
  current = null;
  take.end(keep);
  update({ take: null });
}

async function record(take, ended) {
  const press = { label: take.label, create: false, sent: deviceClock(), needs_release: true };
  const path = `holds/${(await send("POST", "holds", press)).id}`;
  // A missed heartbeat is no failure yet; the release will tell.
  const beat = () =>
    send("PUT", path).then(
      ({ over, sounding }) => (over || (take.due && !sounding)) && end(take, true),
      () => {},
    );
  const heartbeats = setInterval(beat, HEARTBEAT_SECONDS * 1000);
  const keep = await ended;
  clearInterval(heartbeats);
  try {
    const outcome = await send("DELETE", path, undefined, { cancel: !keep });
    if (keep) reportTake(outcome);
  } catch (error) {
    if (error instanceof Unanswered) error.message += " The take may not have been saved.";
    if (keep) throw error;
  }
}

export function reportTake({ take }) {
  if (take) say(`Taught “${take.label}” ${count(take.size, "example")}.`);
  else complain("The take was interrupted, so nothing was taught.");
}
