// Hold to teach: by finger, mouse, keyboard or screen reader, and with a countdown.

import { byId, now } from "./dom.js";
import { isSound, state, update, watch } from "./state.js";
import { beginTake, cancelTake, dropTake, keepTake, keepTakeAfter } from "./take.js";

const TAP_SECONDS = 0.3;
const TAPPED_SOUND_SECONDS = 2.5; // a tap is enough for a picture, but too short for a sound
const HANDS_FREE_SECONDS = 3;

let pressed = null; // { by, since } while a key or pointer is down

const isTap = () => pressed !== null && now() - pressed.since < TAP_SECONDS;
const isHandsFree = () => state.countdown || state.take?.timed;

watch(["countdown"], ({ countdown }) => byId("countdown").setAttribute("aria-pressed", countdown));
watch(["take"], ({ take }) => take || (pressed = null));

byId("countdown").onclick = () => {
  dropTake();
  update({ countdown: !state.countdown });
};

addEventListener("keyup", ({ code }) => release(code));
addEventListener("blur", () => release(pressed?.by));
addEventListener("keydown", ({ key }) => key === "Escape" && dropTake());
// On the window, since the button may be gone by then.
addEventListener("pointerup", ({ pointerId }) => release(pointerId));
// A swipe that merely starts on the button scrolls; once it is a hold, the finger may drift.
addEventListener("pointercancel", ({ pointerId }) =>
  pointerId === pressed?.by && isTap() ? cancelTake() : release(pointerId),
);

export function teachOnHold(button, label) {
  let held = false; // the click that follows a hold is no new request
  const isButtonKey = ({ key }) => key === " " || key === "Enter";
  button.onpointerdown = (event) => {
    held = event.button === 0 && !isHandsFree();
    if (!held) return;
    button.setPointerCapture(event.pointerId);
    press(label, event.pointerId);
  };
  button.addEventListener("touchmove", (event) => {
    if (pressed && !isTap() && event.cancelable) event.preventDefault();
  });
  button.oncontextmenu = (event) => event.preventDefault();
  button.addEventListener("keydown", (event) => isButtonKey(event) && teachOnKey(event, label));
  button.addEventListener("keyup", (event) => isButtonKey(event) && event.preventDefault());
  // Screen readers and voice control click without pressing.
  button.onclick = () => {
    if (!held) startOrStop(label);
    held = false;
  };
}

export function teachOnKey(event, label) {
  event.preventDefault();
  if (event.repeat) return;
  if (isHandsFree()) startOrStop(label);
  else press(label, event.code);
}

function startOrStop(label) {
  if (state.take) dropTake();
  else beginTake(label, { countdown: state.countdown, seconds: HANDS_FREE_SECONDS });
}

function press(label, by) {
  if (pressed) return;
  pressed = { by, since: now() };
  beginTake(label);
}

function release(by) {
  if (!pressed || pressed.by !== by) return;
  if (isSound() && isTap()) keepTakeAfter(TAPPED_SOUND_SECONDS);
  else keepTake();
  pressed = null;
}
