// The dialog that shows something and asks which class it belongs to.

import { Unanswered, loader } from "./api.js";
import { openDialog } from "./dialogs.js";
import { element, keyedList } from "./dom.js";
import { likeliestFirst, matches, paint, withTypedClass } from "./labels.js";
import { complain } from "./notices.js";
import { watch } from "./state.js";

const MOST_BUTTONS = 6; // the field below them finds the rest

/**
 * `load(signal, dialog)` is called again after each edit. It fills the dialog's `body`, and returns
 * the `likeliest` labels and any that is `current`. If it fails, the dialog closes.
 */
export function chooseClass({ title, question, load = async () => ({}), onChoice, onForget }) {
  const dialog = openDialog("chooser", title);
  let subject = null;

  function choose(target) {
    dialog.close();
    return onChoice(target, subject);
  }

  const showChoices = keyedList(dialog.choices, "label", ({ label }) => classButton(label, choose));

  function draw() {
    dialog.loading.hidden = subject !== null;
    dialog.loaded.hidden = subject === null;
    const { likeliest = [], current } = subject ?? {};
    const offered = ({ label }) => label !== current && matches(label, dialog.name.value);
    showChoices(likeliestFirst(likeliest).filter(offered).slice(0, MOST_BUTTONS));
  }

  const reload = loader(async (signal) => {
    try {
      subject = await load(signal, dialog);
      draw();
    } catch (error) {
      if (signal.aborted || (subject && error instanceof Unanswered)) return;
      if (!dialog.signal.aborted) complain(error.message);
      dialog.close();
    }
  });

  dialog.question.textContent = dialog.choices.ariaLabel = question;
  dialog.name.oninput = draw;
  dialog.other.onsubmit = (event) => {
    event.preventDefault();
    return withTypedClass(dialog.name.value, choose);
  };
  Object.assign(dialog.forget, { hidden: !onForget, onclick: () => onForget(subject) });
  watch(["classes"], draw, dialog.signal);
  watch(["revision"], reload, dialog.signal);
}

/** A view for `keyedList`. */
export function classButton(label, onChoice) {
  const onclick = () => onChoice({ label, create: false });
  return { root: paint(element("button", { className: "chip", onclick }, label), label) };
}
