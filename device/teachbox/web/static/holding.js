// Hold to teach: by finger, mouse, keyboard or screen reader, and with a countdown.

import { isSound, send } from "./api.js";
import { byId, count, sleep } from "./dom.js";
import { say } from "./notices.js";

const HEARTBEAT_SECONDS = 0.4; // the device ends a take whose heartbeats stop
const TAP_SECONDS = 0.3;
const TAPPED_SOUND_SECONDS = 2.5; // a tap is enough for a picture, but too short for a sound
const HANDS_FREE_SECONDS = 3;

const countdown = byId("countdown");
let pressed = null; // { key, since, end } while a button is down
let counting = null;
let queue = Promise.resolve();

const now = () => performance.now() / 1000;
export const countsDown = () => countdown.getAttribute("aria-pressed") === "true";

countdown.addEventListener("click", () => countdown.setAttribute("aria-pressed", !countsDown()));

addEventListener("keyup", ({ code }) => code === pressed?.key && release());
addEventListener("blur", () => release());
addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  release({ cancel: true });
  counting = null;
});

export function teachOnHold(button, label) {
  let held = false; // the click that follows a hold is no new request
  const isButtonKey = ({ key }) => key === " " || key === "Enter";
  button.onpointerdown = (event) => {
    held = event.button === 0 && !countsDown();
    if (!held) return;
    button.setPointerCapture(event.pointerId);
    press(label);
  };
  button.onpointerup = () => release();
  // A swipe that merely starts on the button scrolls; once it is a hold, the finger may drift.
  button.onpointercancel = () => release({ cancel: isTap() });
  button.addEventListener("touchmove", (event) => pressed && !isTap() && event.preventDefault());
  button.oncontextmenu = (event) => event.preventDefault();
  button.addEventListener("keydown", (event) => isButtonKey(event) && teachOnKey(event, label));
  button.addEventListener("keyup", (event) => isButtonKey(event) && event.preventDefault());
  // Screen readers and voice control click without pressing.
  button.onclick = () => {
    if (!held) teachHandsFree(label);
    held = false;
  };
}

export function teachOnKey(event, label) {
  event.preventDefault();
  if (event.repeat) return;
  if (countsDown()) teachHandsFree(label);
  else press(label, event.code);
}

const isTap = () => pressed !== null && now() - pressed.since < TAP_SECONDS;

function press(label, key) {
  if (pressed) return;
  const ended = new Promise((end) => (pressed = { key, since: now(), end }));
  // The device records one take at a time, and may still be saving the last.
  const turn = queue.then(() => hold(label, ended));
  queue = turn.catch(() => {});
  turn.then(report);
}

function release({ cancel = false } = {}) {
  if (!pressed) return;
  pressed.end({ cancel, tap: isTap() });
  pressed = null;
}

async function hold(label, ended) {
  const path = `holds/${(await send("POST", "holds", { label })).id}`;
  // A missed heartbeat is no failure yet; the release will tell.
  const beat = () =>
    send("PUT", path).then(
      ({ over }) => over && release(),
      () => {},
    );
  const heartbeats = setInterval(beat, HEARTBEAT_SECONDS * 1000);
  const { cancel, tap } = await ended;
  if (isSound && tap && !cancel) await sleep(TAPPED_SOUND_SECONDS);
  clearInterval(heartbeats);
  return send("DELETE", path, undefined, { cancel });
}

async function teachHandsFree(label) {
  if (countsDown() && !(await countDown())) return;
  report(await send("POST", "takes", { label, seconds: HANDS_FREE_SECONDS }));
}

/** Returns whether it ran to its end; Escape or a second press stops it. */
async function countDown() {
  const mine = Symbol();
  counting = counting ? null : mine;
  for (let left = 3; left > 0 && counting === mine; left--) {
    byId("count").textContent = left;
    await sleep(1);
  }
  const finished = counting === mine;
  if (finished) counting = null;
  if (!counting) byId("count").textContent = "";
  return finished;
}

export function report({ take }) {
  if (take) say(`Taught “${take.label}” ${count(take.size, "example")}.`);
}
