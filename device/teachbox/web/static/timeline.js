// Recent's entries when history is on, with their filters and counts.

import { get, url } from "./api.js";
import { byId, element, keyedList, setOptions, setText } from "./dom.js";
import { paint, sortedClasses } from "./labels.js";
import { state, watch } from "./state.js";

const LARGEST_PAGE = 1000;
const MOST_BARS = 5;

export const filters = byId("filters");
const showBars = keyedList(byId("class-counts"), "label", makeBar);

const filter = () => Object.fromEntries(new FormData(filters));

watch(["history"], ({ history }) => {
  byId("timeline").hidden = byId("download-history").hidden = !history;
});
watch(["classes"], () => {
  const options = sortedClasses().map(({ label }) => [label, label]);
  setOptions(filters.elements.label, [["", "All classes"], ...options]);
});

/** So many entries, newest first, from the one with the id `first` on. */
export async function loadEntries(signal, most, first) {
  const entries = [];
  let before = first && (BigInt(`0x${first}`) + 1n).toString(16).padStart(first.length, "0");
  while (entries.length < most && before !== null) {
    const limit = Math.min(most - entries.length, LARGEST_PAGE);
    const page = await get("history", { ...filter(), before, limit }, signal);
    entries.push(...page.entries);
    before = page.next;
  }
  return entries.map((entry) => {
    const moment = state.moments.find(({ id }) => id === entry.id);
    const path = entry.has_media ? `history/${entry.id}` : moment && `moments/${entry.id}`;
    return { ...entry, path, ...(moment && { likeliest: moment.likeliest }) };
  });
}

export async function loadCounts(signal) {
  const rows = await get("history/counts", filter(), signal);
  const kinds = totals(rows, "event_type").map(
    ([kind, sum]) => `${sum.toLocaleString("en")} ${kind}`,
  );
  setText(byId("recent-note"), kinds.join(" · ").replace("verdict", "judged") || "No entries");
  byId("download-history").href = url("history", { ...filter(), format: "csv" });
  // Unless they are asked for: an unsure moment is no sighting, and a faulty part has its verdict.
  const counted = ({ event_type }) => filter().event_type || /recognised|verdict/.test(event_type);
  const classes = totals(rows.filter(counted), "label").slice(0, MOST_BARS);
  showBars(classes.map(([label, sum]) => ({ label, sum, share: sum / classes[0][1] })));
}

/** As `[value, sum]`, the largest first. */
function totals(rows, field) {
  const sums = new Map();
  for (const row of rows) sums.set(row[field], (sums.get(row[field]) ?? 0) + row.count);
  return [...sums].sort(([, a], [, b]) => b - a);
}

function makeBar({ label }) {
  const number = element("b");
  const root = paint(
    element("li", {}, element("span", {}, label ?? "Unknown"), number),
    label ?? "",
  );

  function draw({ sum, share }) {
    setText(number, sum.toLocaleString("en"));
    root.style.setProperty("--share", share);
  }

  return { root, draw };
}
