// Choosing the part of the picture that is looked at, by dragging or by numbers.

import { get, loader, send } from "./api.js";
import { byId, count, setText } from "./dom.js";
import { say } from "./notices.js";
import { place } from "./overlays.js";
import { isSound, state, update, watch } from "./state.js";

const SIDES = ["left", "top", "width", "height"];
const WHOLE = [0, 0, 1, 1];
const SMALLEST = 0.02;

const editor = byId("region-editor");
const picture = byId("picture");
let draft = WHOLE;
let taught = [];
let anchor = null;

export const sameRegion = (a, b) => a.every((value, side) => Math.abs(value - b[side]) < 0.001);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const loadTaught = loader(async (signal) => {
  if (state.medium !== "picture") return;
  taught = await get("regions", {}, signal);
  draw();
});

watch(["revision"], loadTaught);
watch(["medium", "region", "choosingRegion"], draw);

byId("edit-region").onclick = () => {
  update({ choosingRegion: true });
  propose(state.region);
  editor.querySelector("button").focus();
};
byId("region-whole").onclick = () => propose(WHOLE);
byId("region-taught").onclick = () => propose(taught[0].region);

editor.oninput = () =>
  propose(
    SIDES.map((side) => editor.elements[side].value / 100),
    false,
  );
editor.onchange = () => propose(draft);
addEventListener("keydown", ({ key }) => key === "Escape" && !editor.hidden && editor.reset());
editor.onreset = () => {
  update({ choosingRegion: false });
  byId("edit-region").focus();
};
editor.onsubmit = async (event) => {
  event.preventDefault();
  update({ region: (await send("PUT", "region", { region: draft })).region });
  editor.reset();
  say("The region is set.");
};

picture.onpointerdown = (event) => {
  if (editor.hidden) return;
  picture.setPointerCapture(event.pointerId);
  anchor = placeOf(event);
};
picture.onpointermove = (event) => {
  if (!anchor) return;
  const [[x0, y0], [x1, y1]] = [anchor, placeOf(event)];
  propose([Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)]);
};
picture.onlostpointercapture = () => (anchor = null);

function draw() {
  const { region, choosingRegion } = state;
  byId("edit-region").hidden = isSound();
  editor.hidden = !choosingRegion;
  document.body.classList.toggle("choosing", choosingRegion);
  place(byId("region"), choosingRegion ? draft : !sameRegion(region, WHOLE) && region);
  byId("region-taught").hidden = taught.length === 0;
  setText(byId("region-account"), account());
  const examples = taughtElsewhere(taught, region);
  const warning = `${count(examples, "example")} taught with another region may no longer match.`;
  setText(byId("other-region"), examples ? warning : "");
}

function taughtElsewhere(regions, here) {
  const others = regions.filter(({ region }) => !sameRegion(region, here));
  return others.reduce((sum, each) => sum + each.examples, 0);
}

function placeOf({ clientX, clientY }) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share) => clamp(Math.round(share * 100) / 100, 0, 1));
}

function propose([left, top, width, height], fillIn = true) {
  [left, top] = [left, top].map((start) => clamp(start, 0, 1 - SMALLEST));
  draft = [left, top, clamp(width, SMALLEST, 1 - left), clamp(height, SMALLEST, 1 - top)];
  draw();
  if (!fillIn) return;
  SIDES.forEach((side, i) => (editor.elements[side].value = Math.round(draft[i] * 1000) / 10));
}

function account() {
  if (taught.length === 0) return "Nothing has been taught yet, so now is the best time to choose.";
  const examples = taughtElsewhere(taught, draft);
  if (examples === 0) return "Everything was taught with this region.";
  return (
    `Taught with another region: ${count(examples, "example")}. They are kept as they were ` +
    "seen, and are not cut again, so they may no longer match. Teach each class again " +
    "afterwards, or come back to the old region."
  );
}
