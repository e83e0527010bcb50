// The first minute with an empty store, and a hint after that.

import { send } from "./api.js";
import { byId, setText } from "./dom.js";
import { isSound, state, watch } from "./state.js";

const PICTURES = {
  background: "empty scene",
  steps: [
    "Teach the empty scene: hold its button with nothing in view.",
    "Add a class for a thing. Hold its button, and move and turn the thing.",
    "Now try it somewhere else. If it is wrong, hold the button there too.",
  ],
};
const SOUNDS = {
  background: "everyday noise",
  steps: [
    "Teach everyday noise: hold its button while the room is as usual.",
    "Add a class for a sound. Hold its button, and make it a few times.",
    "Now try it from further off. If it is wrong, teach it from there too.",
  ],
};

let guiding = false;
let dismissed = false;
let examplesAtLastStep = null; // one more take ends it

const script = () => (isSound() ? SOUNDS : PICTURES);

watch(["classes", "connections"], draw);

byId("add-background").onclick = async () => {
  const label = script().background;
  await send("POST", "classes", { label });
  await send("POST", "classes/background", { label, background: true });
};
byId("end-guide").onclick = () => {
  dismissed = true;
  draw();
};

function draw() {
  if (!state.connections) return;
  const { steps, background } = script();
  const taught = state.classes.filter(({ examples }) => examples);
  const step = Math.min(taught.length, steps.length - 1);
  const examples = taught.reduce((sum, each) => sum + each.examples, 0);
  examplesAtLastStep = step === steps.length - 1 ? (examplesAtLastStep ?? examples) : null;
  const finished = examples > (examplesAtLastStep ?? Infinity);
  // It goes on after a reload, too.
  guiding = !dismissed && !finished && (guiding || taught.every((each) => each.background));
  byId("guide").hidden = !guiding;
  setText(byId("guide-step"), `Step ${step + 1} of ${steps.length}`);
  setText(byId("guide-text"), steps[step]);
  byId("add-background").hidden = !guiding || state.classes.some((each) => each.background);
  setText(byId("add-background"), `Add “${background}”`);
  setText(byId("hint"), guiding ? "" : hint(taught.length, background));
}

function hint(taught, background) {
  if (taught === 0) return "Add a class, then hold its button. It is recognised when you let go.";
  if (taught === 1) return `Now teach a second class, such as “${background}”.`;
  return "A wrong answer? Hold the right class's button while it lasts.";
}
