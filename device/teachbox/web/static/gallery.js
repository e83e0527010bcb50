// What has been taught, by class and take, a page at a time.

import { get, loader } from "./api.js";
import { byId, count, fromTemplate, keyedList, setOptions, setText } from "./dom.js";
import { editTake, makeThumbnail } from "./examples.js";
import { sortedClasses } from "./labels.js";
import { sameRegion } from "./region.js";
import { findClass, state, update, watch } from "./state.js";

const TAKES_A_PAGE = 6;
const FIRST_EXAMPLES = 12;
const MORE_EXAMPLES = 60;
const LARGEST_PAGE = 200;
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const picker = byId("gallery-class");
const showTakes = keyedList(byId("takes"), "id", makeCard);
let wanted = TAKES_A_PAGE;

const refresh = loader(async (signal) => {
  if (state.panel !== "gallery") return;
  const label = picker.value;
  const takes = label ? await getFirst(wanted + 1, "takes", label, signal) : [];
  showTakes(takes.slice(0, wanted));
  byId("older-takes").hidden = takes.length <= wanted;
});

watch(["classes"], listClasses);
watch(["panel", "revision"], refresh);

picker.onchange = () => openGallery(picker.value);
byId("older-takes").onclick = () => {
  wanted += TAKES_A_PAGE;
  return refresh();
};

export function openGallery(label) {
  [picker.value, wanted] = [label, TAKES_A_PAGE];
  showTakes([]);
  update({ panel: "gallery" });
  return refresh();
}

function listClasses() {
  const before = new Set([...picker.options].map(({ value }) => value));
  const classes = sortedClasses();
  // If the chosen class has gone as another has come, it was renamed.
  const chosen = findClass(picker.value) ?? classes.find(({ label }) => !before.has(label));
  const option = ({ label, examples }) => [label, `${label} (${examples.toLocaleString("en")})`];
  setOptions(picker, classes.map(option), chosen?.label);
  picker.hidden = classes.length === 0;
}

async function getFirst(most, path, label, signal) {
  const found = [];
  for (let offset = 0; offset < most && found.length === offset; offset += LARGEST_PAGE) {
    const limit = Math.min(most - offset, LARGEST_PAGE);
    found.push(...(await get(path, { label, offset, limit }, signal)));
  }
  return found;
}

function makeCard({ id }) {
  const card = fromTemplate("take-card");
  const showExamples = keyedList(card.examples, "id", makeThumbnail);
  let most = FIRST_EXAMPLES;

  const loadExamples = loader(async (signal, { label, size }) => {
    const examples = await getFirst(most, `takes/${id}`, label, signal);
    showExamples(examples.map((each, i) => ({ ...each, name: `Example ${i + 1} of ${label}` })));
    card.more.hidden = most >= size;
  });

  function draw(take) {
    const elsewhere = sameRegion(take.region, state.region) ? "" : " · with another region";
    setText(card.title, count(take.size, "example"));
    setText(card.detail, DATE.format(take.taught * 1000) + elsewhere);
    card.edit.onclick = () => editTake(take);
    card.more.onclick = () => {
      most += MORE_EXAMPLES;
      return loadExamples(take);
    };
    loadExamples(take);
  }

  return { root: card.root, draw };
}
