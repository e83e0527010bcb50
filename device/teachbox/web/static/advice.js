// What `teachbox evaluate` has to say, and the examples and takes that it suspects.

import { Refusal, get, loader } from "./api.js";
import { byId, count, element, fromTemplate, keyedList, setMeter, setText } from "./dom.js";
import { forget, makeThumbnail, move } from "./examples.js";
import { findClass, state, watch } from "./state.js";

const showSuspects = keyedList(byId("suspects"), "key", makeSuspect);
// Each keeps its place until the panel is opened again, so that none slides under a finger.
const suspects = new Map();

const refresh = loader(async (signal) => {
  if (state.panel !== "advice") return;
  drawReport({}, "Checking each take…");
  try {
    const report = await get("advice", {}, signal);
    for (const suspect of suspects.values()) suspect.outcome ??= "No longer in doubt";
    for (const suspect of report.suspects.map(located)) suspects.set(suspect.key, suspect);
    drawReport(report, "Checked each take against the others.");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    drawReport({ summary: error.message }, "");
  }
});

watch(["panel", "connections"], () => suspects.clear());
watch(["panel", "revision"], refresh);
watch(["advising"], ({ advising }) => setMeter(byId("advice-progress"), advising ?? 0));

function located(suspect) {
  const path = suspect.examples > 1 ? `takes/${suspect.take}` : `examples/${suspect.id}`;
  return { ...suspect, path, key: `${path} ${suspect.label}` };
}

function drawReport({ summary = "", advice = [] }, status) {
  const item = (text) => element("li", { className: "card" }, text);
  setText(byId("advice-status"), status);
  byId("advice-progress").hidden = summary !== "";
  setText(byId("advice-summary"), summary);
  byId("advice-list").replaceChildren(...advice.map(item));
  drawSuspects();
}

function drawSuspects() {
  byId("suspected").hidden = showSuspects([...suspects.values()]).length === 0;
}

function makeSuspect({ id, path, key }) {
  const card = fromTemplate("suspect-card");
  const thumbnail = makeThumbnail({ id });
  card.controls.prepend(thumbnail.root);

  function draw(suspect) {
    const { label, looks_like, examples, outcome } = suspect;
    const settle = (outcome, action) => async () => {
      await action();
      suspects.set(key, { ...suspect, outcome });
      drawSuspects();
    };
    thumbnail.draw({ ...suspect, name: `Suspect example of ${label}` });
    const subject = examples > 1 ? `A take of ${count(examples, "example")} is in` : "In";
    setText(card.title, `${subject} “${label}”, but looks like “${looks_like}”`);
    setText(card.outcome, outcome ?? "");
    setText(card.move, `Move to ${looks_like}`);
    card.move.onclick = settle("Moved", () =>
      move(path, label, { label: looks_like, create: false }),
    );
    card.forget.onclick = settle("Forgotten", () => forget(path, label));
    card.controls.disabled = Boolean(outcome) || !findClass(label) || !findClass(looks_like);
  }

  return { root: card.root, draw };
}
