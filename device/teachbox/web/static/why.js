// Why?: the patches that decided an answer, and the taught examples that were nearest.

import { get, send } from "./api.js";
import { chooseClass } from "./chooser.js";
import { fromTemplate, keyedList, percent, setText } from "./dom.js";
import { makeThumbnail } from "./examples.js";
import { showExhibit } from "./exhibit.js";
import { say } from "./notices.js";
import { drawFlaws, drawPatches } from "./overlays.js";
import { isSound } from "./state.js";
import { reportTake } from "./take.js";

const isEntry = (path) => path.startsWith("history/");

export function explainNow() {
  explain(send("POST", "moments").then(({ id }) => `moments/${id}`));
}

/** `located` is the path of a moment or of an entry in history, or a promise of one. */
export function explain(located, teach = teachSighting) {
  const neighbours = fromTemplate("neighbours");
  const showNeighbours = keyedList(neighbours.list, "id", makeThumbnail);
  const captioned = (each) => ({ ...each, name: `Nearest: ${each.label}`, caption: each.label });
  let exhibit;

  async function load(signal, dialog) {
    const path = await located;
    const reasons = await get(isEntry(path) ? `${path}/why` : path, {}, signal);
    if (!exhibit) {
      dialog.body.append(neighbours.root);
      exhibit = showExhibit(dialog, path, isSound() ? "What it heard" : "What it saw");
    }
    // History keeps no reasons, so its entries are judged anew.
    dialog.setTitle((isEntry(path) ? "Judged now: " : "") + titleOf(reasons));
    drawMap(exhibit, reasons);
    neighbours.root.hidden = showNeighbours(reasons.nearest.map(captioned)).length === 0;
    return { likeliest: [reasons.best, ...reasons.likeliest] };
  }

  const onChoice = async (target) => teach(await located, target);
  chooseClass({ title: "Why?", question: "Teach this as", load, onChoice });
}

export async function teachSighting(path, target) {
  const outcome = await send("POST", `${path}/teach`, target);
  if (isEntry(path)) say(`Taught that as “${outcome.taught}”.`);
  else reportTake(outcome);
}

function titleOf({ label, best, confidence, flaw }) {
  if (best === null) return "Unknown";
  if (flaw >= 1) return `A faulty “${best}”`;
  return label === best ? `“${best}”, ${percent(confidence)} sure` : `Nearest to “${best}”`;
}

function drawMap({ map, caption }, { flaw, flaws, patches }) {
  map.hidden = !(flaw >= 1 || patches);
  if (flaw >= 1) drawFlaws(map, flaws);
  else if (patches) drawPatches(map, patches);
  const faulty = "Red is unlike any good part. Teach it to its class only if it is good.";
  setText(caption, map.hidden ? "" : flaw >= 1 ? faulty : "The bright patches decided.");
}
