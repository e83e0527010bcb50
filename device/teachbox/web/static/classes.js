// The list of classes, with their bars and buttons, and the field that finds or adds one.

import { get, loader, send, url } from "./api.js";
import { editClass } from "./class-dialog.js";
import { byId, count, fromTemplate, keyedList, named, percent } from "./dom.js";
import { setAvailable, setMeter, setPicture, setText } from "./dom.js";
import { teachOnHold, teachOnKey } from "./holding.js";
import { byName, matches, paint, withTypedClass } from "./labels.js";
import { say } from "./notices.js";
import { findClass, state, watch } from "./state.js";
import { obstacle } from "./take.js";

const KEYS = 9;

const form = byId("add-class");
const field = form.elements.label;
const showCards = keyedList(byId("classes"), "label", makeCard);
const coverLoader = new IntersectionObserver((sightings) => {
  for (const { target } of sightings.filter((each) => each.isIntersecting)) {
    coverLoader.unobserve(target);
    cards.find(({ root }) => root === target)?.loadCover();
  }
});
let cards = [];
let justAdded = null;

const isLong = () => state.classes.length > KEYS;
// A few go by key, which outlasts renames, merges and reloads, so that no card changes its place.
const keyOf = ({ key }) => (isLong() ? 0 : (key ?? KEYS + 1));
const inOrder = (a, b) => keyOf(a) - keyOf(b) || byName(a, b);

watch(["classes", "hasReading", "lost", "teaching", "take", "countdown", "choosingRegion"], draw);
watch(["reading"], drawScores);

field.oninput = draw;
field.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing || !isLong() || cards.length === 0) return;
  event.preventDefault(); // it ends a search, and must not make a class of half a name
  form.querySelector("button").focus();
};

form.onsubmit = (event) => {
  event.preventDefault();
  return withTypedClass(field.value, async ({ label, create }) => {
    if (create) justAdded = (await send("POST", "classes", { label })).label;
    else say(`“${(justAdded = label)}” is here already.`);
    if (matches(label, field.value)) form.reset(); // unless the next name is being typed
    if (matchMedia("(hover: none)").matches) field.blur(); // or the keyboard hides the new button
    draw();
  });
};

addEventListener("keydown", (event) => {
  const digit = Number(event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1]);
  const label = state.classes.find(({ key }) => key === digit)?.label;
  const busy = event.target.closest("input, select") || document.querySelector("dialog");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (label && !busy && !modified && state.panel === "teach") teachOnKey(event, label);
});

function draw() {
  const wanted = isLong() ? field.value : "";
  cards = showCards(state.classes.filter(({ label }) => matches(label, wanted)).sort(inOrder));
  field.placeholder = isLong() ? "Find or add" : "Name a new class";
  named(field, isLong() ? "Find or add a class" : "Name of a new class");
  byId("classes").classList.toggle("long", isLong());
  drawScores();
  if (!findClass(justAdded)) return;
  cards.find(({ label }) => label === justAdded)?.root.scrollIntoView({ block: "nearest" });
  justAdded = null;
}

// Scores always add up to one, so for a thing that was never taught they would mislead.
function drawScores() {
  const { known, scores, label } = state.reading ?? {};
  const shown = new Map(known ? Object.entries(scores) : []);
  for (const card of cards) card.drawScore(shown.get(card.label) ?? 0, card.label === label);
}

function makeCard({ label }) {
  const card = fromTemplate("class-card");
  let covered, scored;
  card.root.dataset.label = card.name.textContent = label;
  named(card.bar, `Score of ${label}`);
  named(card.edit, `Edit ${label}`);
  card.edit.onclick = () => editClass(label);
  teachOnHold(card.hold, label);

  function draw({ examples, background, inspected, parts_needed, key }) {
    const { take, teaching, countdown, connections } = state;
    const stops = take?.timed && take.label === label;
    const verb = countdown ? "Tap to teach" : "Hold to teach";
    named(card.hold, `${stops ? "Stop teaching" : verb} ${label}`);
    setText(card.verb, stops ? "Stop" : label === teaching ? "Teaching…" : verb);
    setText(card.key, `${key ?? ""}`);
    setAvailable(card.hold, !obstacle());
    paint(card.root, label).classList.toggle("teaching", Boolean(stops) || label === teaching);
    const facts = [
      count(examples, "example"),
      background && "background",
      inspected && (parts_needed ? `needs ${count(parts_needed, "more good part")}` : "inspected"),
    ];
    setText(card.size, facts.filter(Boolean).join(" · "));
    if (covered !== (covered = `${examples} ${connections}`)) coverLoader.observe(card.root);
  }

  function drawScore(score, recognised) {
    card.root.classList.toggle("recognised", recognised);
    if (score === scored) return;
    setMeter(card.bar, (scored = score));
    card.score.textContent = score ? percent(score) : "";
  }

  const loadCover = loader(async (signal) => {
    const [take] = await get("takes", { label, limit: 1 }, signal);
    const [example] = take ? await get(`takes/${take.id}`, { label, limit: 1 }, signal) : [];
    setPicture(card.cover, example?.has_media && url(`examples/${example.id}/picture`));
  });

  return { root: card.root, label, draw, drawScore, loadCover };
}
