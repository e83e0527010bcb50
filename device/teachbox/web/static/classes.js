// The list of classes, with their bars and buttons.

import { get, isSound, send, url, watcher } from "./api.js";
import { editClass } from "./class-dialog.js";
import { paint } from "./colours.js";
import { byId, count, fromTemplate, named, percent, setMeter } from "./dom.js";
import { on } from "./feed.js";
import { countsDown, teachOnHold, teachOnKey } from "./holding.js";

const list = byId("classes");
const cards = new Map();
const coverLoader = new IntersectionObserver((sightings) => {
  for (const { target } of sightings.filter((each) => each.isIntersecting)) {
    coverLoader.unobserve(target);
    loadCover(target.dataset.label);
  }
});

on("state", show);
on("reading", showScores);
on("offline", () => showScores(null));
byId("countdown").addEventListener("click", () => show(watcher));

byId("add-class").onsubmit = async (event) => {
  event.preventDefault();
  const label = event.target.elements.label.value.trim() || null;
  event.target.reset();
  await send("POST", "classes", { label });
};

addEventListener("keydown", (event) => {
  const digit = Number(event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1]);
  const label = watcher.classes.find(({ key }) => key === digit)?.label;
  const busy = event.target.closest("input, select, dialog") || byId("teach").hidden;
  if (label && !busy && !event.ctrlKey && !event.metaKey && !event.altKey) teachOnKey(event, label);
});

// Cards never move, since one may be under a finger; a renamed class takes its old place.
function show({ classes, teaching, reading }) {
  const labels = new Set(classes.map(({ label }) => label));
  const gone = [...cards.keys()].filter((label) => !labels.has(label));
  for (const label of labels) {
    if (cards.has(label)) continue;
    cards.set(label, makeCard(label));
    list.insertBefore(cards.get(label).root, cards.get(gone[0])?.root ?? null);
  }
  for (const label of gone) {
    const { root } = cards.get(label);
    const heir = root.previousElementSibling?.querySelector("[data-part=edit]");
    if (root.contains(document.activeElement)) (heir ?? byId("teach-tab")).focus();
    root.remove();
    cards.delete(label);
  }
  for (const each of classes) fill(cards.get(each.label), each, each.label === teaching);
  byId("hint").textContent = hint(classes);
  showScores(reading);
}

function makeCard(label) {
  const card = fromTemplate("class-card");
  paint(card.root, label).dataset.label = label;
  card.name.textContent = card.name.title = label;
  named(card.bar, `Score of ${label}`);
  named(card.edit, `Edit ${label}`);
  card.edit.onclick = () => editClass(label);
  teachOnHold(card.hold, label);
  return card;
}

function fill(card, { label, examples, background, inspected, parts_needed, key }, teaching) {
  const verb = countsDown() ? "Tap to teach" : "Hold to teach";
  named(card.hold, `${verb} ${label}`);
  card.verb.textContent = teaching ? "Teaching…" : verb;
  card.key.textContent = key;
  card.root.classList.toggle("teaching", teaching);
  card.size.textContent = [
    count(examples, "example"),
    background && "background",
    inspected && (parts_needed ? `needs ${count(parts_needed, "more good part")}` : "inspected"),
  ]
    .filter(Boolean)
    .join(" · ");
  if (card.examples !== examples) coverLoader.observe(card.root);
  card.examples = examples;
}

// Scores always add up to one, so for a thing that was never taught they would mislead.
function showScores(reading) {
  const scores = new Map(reading?.known ? Object.entries(reading.scores) : []);
  for (const [label, card] of cards) {
    const score = scores.get(label) ?? 0;
    card.root.classList.toggle("recognised", label === reading?.label);
    if (card.shown === score) continue;
    card.shown = score;
    setMeter(card.bar, score);
    card.score.textContent = score ? percent(score) : "";
  }
}

async function loadCover(label) {
  const [take] = await get("takes", { label, limit: 1 });
  const [example] = take ? await get(`takes/${take.id}`, { label, limit: 1 }) : [];
  const cover = cards.get(label)?.cover;
  if (!cover) return;
  cover.hidden = !example?.has_media;
  if (!cover.hidden) cover.src = url(`examples/${example.id}/picture`);
}

function hint(classes) {
  const taught = classes.filter(({ examples }) => examples).length;
  const act = isSound ? "make the sound" : "show the thing";
  if (classes.length === 0) return `Add a class, then hold its button while you ${act}.`;
  if (taught === 0)
    return `Hold a button while you ${act}. It is recognised as soon as you let go.`;
  if (taught === 1)
    return `Now teach a second class, such as ${isSound ? "everyday noise" : "the empty scene"}.`;
  return "A wrong answer? Hold the right class's button while it lasts.";
}
