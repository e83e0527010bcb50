// Building the page. Text only ever becomes text nodes, so a label can't become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A copy of a template, as `root` and each of its `data-part` elements by name. */
export function fromTemplate(id) {
  const root = byId(id).content.firstElementChild.cloneNode(true);
  const parts = [...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]);
  return { root, ...Object.fromEntries(parts) };
}

/**
 * A function that shows items in a container, and returns their views. An item keeps its elements
 * while its key lasts, and with them focus, a finger and the place on screen.
 * `make` gives an item's `{ root, draw? }`.
 */
export function keyedList(container, key, make) {
  let views = new Map();
  return (items) => {
    const former = views;
    views = new Map(items.map((item) => [item[key], former.get(item[key]) ?? make(item)]));
    for (const [id, { root }] of former) {
      if (views.has(id)) continue;
      if (root.contains(document.activeElement)) {
        container.closest("[tabindex], dialog")?.focus({ preventScroll: true });
      }
      root.remove();
    }
    items.forEach((item, place) => {
      const [view, there] = [views.get(item[key]), container.children[place]];
      if (view.root !== there) container.insertBefore(view.root, there ?? null);
      view.draw?.(item);
    });
    return [...views.values()];
  };
}

/** Screen readers repeat a live region whenever it is written to. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function setMeter(meter, share) {
  meter.style.setProperty("--share", share);
  meter.setAttribute("aria-valuenow", Math.round(share * 100));
}

/** With no address it is hidden. One that failed to load is tried again. */
export function setPicture(image, address) {
  image.onerror = () => (image.hidden = true);
  if (!address) image.removeAttribute("src");
  else if (image.hidden || image.getAttribute("src") !== address) image.src = address;
  image.hidden = !address;
}

/** Options are `[value, text]`. The choice stays if it can. */
export function setOptions(select, options, chosen = select.value) {
  const option = ([value, text]) => new Option(text, value, false, value === chosen);
  select.replaceChildren(...options.map(option));
}

/** Unlike `disabled`, this keeps the focus. */
export const setAvailable = (button, can) => button.setAttribute("aria-disabled", !can);
export const named = (target, name) => target.setAttribute("aria-label", name);
export const percent = (share) => (share < 0.005 ? "under 1%" : `${Math.round(share * 100)}%`);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const now = () => performance.now() / 1000;
export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));
