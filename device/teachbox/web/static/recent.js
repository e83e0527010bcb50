// What has been seen or heard: the entries of history, or else the moments that are in memory.
// A card keeps its place until the user asks for new ones, so none slides under a finger.

import { loader, url } from "./api.js";
import { classButton } from "./chooser.js";
import { byId, fromTemplate, keyedList, named, setPicture, setText } from "./dom.js";
import { classesAmong, likeliestFirst } from "./labels.js";
import { findClass, state, watch } from "./state.js";
import { filters, loadCounts, loadEntries } from "./timeline.js";
import { explain, teachSighting } from "./why.js";

const PAGE = 24;
const QUICK_CHOICES = 3;
const PAUSE_SECONDS = 1; // between looks for new ones, however busy the scene
const DAY = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });

const showCards = keyedList(byId("moments"), "id", makeCard);
const taughtHere = new Map(); // by path, since the device drops a moment that is taught
let shown = [];
let wanted = PAGE;
let look = null;

const fromMoment = (moment) => ({
  ...moment,
  event_type: moment.kind,
  path: `moments/${moment.id}`,
});
const load = (...range) => (state.history ? loadEntries(...range) : state.moments.map(fromMoment));

const refresh = loader(async (signal) => {
  if (state.panel !== "recent" || !state.online) return;
  const first = shown[0]?.id;
  const [newest, present] = await Promise.all([
    load(signal, PAGE + 1),
    first && load(signal, wanted + 1, first),
    state.history && loadCounts(signal),
  ]);
  if (signal.aborted) return;
  const listed = present || newest;
  const updated = (old) => ({ ...old, path: null, ...listed.find(({ id }) => id === old.id) });
  const older = listed.filter(({ id }) => !first || id < shown.at(-1).id);
  shown = [...shown.map(updated), ...older].slice(0, wanted);
  draw();
  const waiting = first ? newest.filter(({ id }) => id > first).length : 0;
  byId("show-new").textContent = `${waiting > PAGE ? `${PAGE}+` : waiting} new`;
  byId("show-new").disabled = waiting === 0;
  byId("older-moments").hidden = listed.length <= wanted;
});

watch(["panel", "connections"], renew);
watch(["revision"], refresh);
watch(["classes"], draw);
watch(["redo"], ({ redo }) => redo && taughtHere.clear());
watch(["sightings"], ({ history }) => {
  if (!history) return refresh();
  look ??= setTimeout(() => refresh().finally(() => (look = null)), PAUSE_SECONDS * 1000);
});
watch(["history"], ({ history }) => {
  const note = "Tap what it really was, and it learns. Until then it is not saved.";
  setText(byId("recent-note"), history ? "" : note);
});

byId("show-new").onclick = filters.onchange = renew;
byId("older-moments").onclick = () => {
  wanted += PAGE;
  return refresh();
};

function renew() {
  [shown, wanted] = [[], PAGE];
  byId("recent").scrollTop = 0;
  return refresh();
}

function draw() {
  const dayOf = (item) => item && DAY.format(item.time * 1000);
  const startsDay = (item, i) => state.history && dayOf(item) !== dayOf(shown[i - 1]);
  showCards(shown.map((item, i) => ({ ...item, day: startsDay(item, i) ? dayOf(item) : "" })));
}

async function teach(path, target) {
  await teachSighting(path, target);
  taughtHere.set(path, target.label);
  draw();
}

function titleOf({ event_type, label, best, flaw }) {
  if (event_type === "unsure") return `Unsure: ${best ?? "unknown"}?`;
  return label ?? (flaw >= 1 ? `Faulty ${best ?? "part"}` : "Unknown");
}

function makeCard({ id, time }) {
  const card = fromTemplate("moment-card");
  const when = new Date(time * 1000).toLocaleTimeString();
  let path;
  const showChoices = keyedList(card.choices, "label", ({ label }) => {
    const choice = classButton(label, (target) => teach(path, target));
    named(choice.root, `Teach as ${label}`);
    return choice;
  });
  card.open.onclick = card.other.onclick = () => explain(path, teach);

  function draw(item) {
    path = item.path;
    const taught = item.taught ?? findClass(taughtHere.get(`moments/${id}`))?.label;
    const status = taught ? `Taught as ${taught}` : !path && "Nothing of it is kept";
    setText(card.day, item.day);
    setText(card.title, titleOf(item));
    card.title.classList.toggle("danger", item.flaw >= 1);
    setText(card.when, status ? `${when} · ${status}` : when);
    named(card.open, `Why ${titleOf(item)} at ${when}`);
    setPicture(card.picture, path && url(`${path}/picture`));
    const likely = [item.best, ...(item.likeliest ?? [])];
    const few = state.classes.length <= 2 * QUICK_CHOICES;
    const offered = few ? likeliestFirst(likely) : classesAmong(likely);
    // Teaching a faulty part declares it good, which should take more than a tap.
    showChoices(offered.slice(0, item.flaw >= 1 ? 0 : QUICK_CHOICES));
    card.controls.disabled = !path;
  }

  return { root: card.root, draw };
}
