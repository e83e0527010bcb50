// The dialog that shows something and asks which class it belongs to.

import { download, isSound, url, watcher } from "./api.js";
import { paint } from "./colours.js";
import { byId, element } from "./dom.js";
import { on } from "./feed.js";

const MOST_BUTTONS = 12; // the field below them completes the rest

const dialog = byId("chooser");
const player = element("audio", { controls: true });

on("state", ({ classes }) => {
  byId("labels").replaceChildren(...classes.map(({ label }) => new Option(label, label)));
});
dialog.addEventListener("close", () => player.pause());

export function chooseClass({ title, body = [], question, except, onChoice, onForget }) {
  const choose = (label) => {
    dialog.close();
    return onChoice(label);
  };
  const others = watcher.classes.filter(({ label }) => label !== except).slice(0, MOST_BUTTONS);
  byId("chooser-title").textContent = title;
  byId("chooser-body").replaceChildren(...body);
  byId("chooser-question").textContent = question;
  byId("choices").replaceChildren(...others.map(({ label }) => classButton(label, choose)));
  byId("other-choice").reset();
  byId("other-choice").onsubmit = (event) => {
    event.preventDefault();
    return choose(event.target.elements.label.value.trim());
  };
  Object.assign(byId("chooser-forget"), { hidden: !onForget, onclick: onForget });
  dialog.showModal();
}

export function classButton(label, onChoice) {
  const button = element("button", { className: "chip", onclick: () => onChoice(label) }, label);
  return paint(button, label);
}

/** The picture of an example or moment at this path; for sound, also a player that starts. */
export function exhibit(path, alt) {
  const picture = element("img", { className: "exhibit", src: url(`${path}/picture`), alt });
  if (!isSound) return [picture];
  play(path);
  return [picture, player];
}

// From a blob, since Safari streams only from servers that answer range requests.
export async function play(path) {
  const clip = await (await download(`${path}/media`)).blob();
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(clip);
  if (dialog.open) await player.play().catch(() => {}); // if autoplay is barred, the button works
}
