// Recent events and unsure moments, and "Why?".

import { get, isSound, send, url, watcher } from "./api.js";
import { chooseClass, classButton, exhibit, play } from "./chooser.js";
import { byId, element, fromTemplate, named, percent } from "./dom.js";
import { on } from "./feed.js";
import { report } from "./holding.js";

const QUICK_CHOICES = 4;
const MOST_NEIGHBOURS = 8;

const list = byId("moments");
const cards = new Map();
let moments = [];

byId("why").onclick = async () => explain((await send("POST", "moments")).id);
byId("show-new").onclick = showAll;
byId("recent").addEventListener("shown", showAll);

// New moments wait behind a button, or the list would shift just as someone taps it.
on("moments", (latest) => {
  moments = latest.map((moment) => ({ ...moment, time: new Date(Date.now() - moment.age * 1000) }));
  for (const [id, card] of cards) {
    if (moments.some((moment) => moment.id === id)) continue;
    if (card.contains(document.activeElement)) byId("recent-tab").focus();
    card.remove();
    cards.delete(id);
  }
  if (cards.size === 0 && !byId("recent").hidden) showAll();
  offerNew();
});

function showAll() {
  cards.clear();
  for (const moment of moments) cards.set(moment.id, makeCard(moment));
  list.replaceChildren(...cards.values());
  offerNew();
}

function offerNew() {
  const waiting = moments.length - cards.size;
  byId("show-new").textContent = `${waiting} new`;
  byId("show-new").disabled = waiting === 0;
}

function makeCard({ id, kind, label, best, time }) {
  const card = fromTemplate("moment-card");
  const title = kind === "event" ? label : `Unsure: ${best}?`;
  const when = time.toLocaleTimeString();
  card.title.textContent = title;
  card.when.textContent = when;
  card.picture.src = url(`moments/${id}/picture`);
  card.open.onclick = () => explain(id);
  named(card.open, `Why ${title} at ${when}`);
  const labels = watcher.classes.map((each) => each.label);
  labels.sort((a, b) => (b === best) - (a === best));
  for (const choice of labels.slice(0, QUICK_CHOICES)) {
    card.choices.append(classButton(choice, () => teach(id, choice)));
    named(card.choices.lastChild, `Teach as ${choice}`);
  }
  card.choices.append(
    element("button", { className: "quiet", onclick: card.open.onclick }, "Other…"),
  );
  return card.root;
}

async function teach(id, label) {
  report(await send("POST", `moments/${id}/teach`, { label }));
}

async function explain(id) {
  const { label, best, confidence, nearest } = await get(`moments/${id}`);
  const neighbours = nearest.slice(0, MOST_NEIGHBOURS).map(showNeighbour);
  const doubt = best === null ? "Unknown" : `Nearest to “${best}”`;
  chooseClass({
    title: label === null ? doubt : `Why “${label}”, ${percent(confidence)} sure?`,
    body: [
      ...exhibit(`moments/${id}`, isSound ? "What it heard" : "What it saw"),
      element("h3", {}, "The nearest taught examples"),
      element("div", { className: "thumbnails" }, ...neighbours),
    ],
    question: "Teach this as",
    onChoice: (choice) => teach(id, choice),
  });
}

function showNeighbour({ id, label }) {
  const path = `examples/${id}`;
  const picture = element("img", { src: url(`${path}/picture`), alt: "" });
  const thumbnail = element(isSound ? "button" : "span", { className: "thumbnail" }, picture);
  if (isSound) {
    thumbnail.onclick = () => play(path);
    named(thumbnail, `Play an example of ${label}`);
  }
  return element("figure", {}, thumbnail, element("figcaption", {}, label));
}
