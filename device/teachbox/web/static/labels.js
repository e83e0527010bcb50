// Finding, ordering and showing classes by name.

import { ask } from "./dialogs.js";
import { findClass, state } from "./state.js";

const HUES = [245, 165, 25, 325, 200, 85, 285, 0, 130];
const NAMES = new Intl.Collator(undefined, { numeric: true });

export const tidy = (typed) => typed.normalize().replace(/\s+/g, " ").trim();
const folded = (label) =>
  tidy(label)
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

export const byName = (a, b) => NAMES.compare(a.label, b.label);
export const sortedClasses = () => [...state.classes].sort(byName);

export function matches(label, typed) {
  const words = folded(typed).split(" ");
  return words.every((word) => folded(label).includes(word));
}

/** Those of these labels that are classes now, each once. */
export const classesAmong = (labels) => [...new Set(labels)].map(findClass).filter(Boolean);
export const likeliestFirst = (labels) => [
  ...new Set([...classesAmong(labels), ...sortedClasses()]),
];

/** For a new label, a class that differs from it only in capitals or accents. */
export function twinOf(label) {
  if (findClass(label)) return undefined;
  return state.classes.find((each) => folded(each.label) === folded(label))?.label;
}

/** Calls `use` with `{ label, create }`, once the user has settled any doubt about a twin. */
export function withTypedClass(typed, use, { renaming } = {}) {
  const label = tidy(typed);
  const twin = twinOf(label);
  if (!twin || twin === renaming) return use({ label, create: !findClass(label) });
  const useTwin = () => use({ label: twin, create: false });
  ask({
    title: `There is already “${twin}”`,
    answers: [
      {
        text: `${renaming ? "Merge into" : "Use"} “${twin}”`,
        className: "primary",
        onclick: useTwin,
      },
      { text: `Keep “${label}” apart`, onclick: () => use({ label, create: true }) },
    ],
  });
}

/** Cut in the middle, since similar names mostly differ at the end. */
export function shortened(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  return `${letters.slice(0, most / 2 - 1).join("")}…${letters.slice(-most / 2).join("")}`;
}

/** A class has the same hue on every page. */
export function paint(target, label) {
  const hash = [...label].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0);
  const key = findClass(label)?.key;
  target.style.setProperty("--hue", HUES[key ? key - 1 : hash % HUES.length]);
  return target;
}
