// The four panels, with the keys that people expect of tabs.

import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const panelOf = (tab) => byId(tab.getAttribute("aria-controls"));

/** The panel gets a "shown" event. */
export function showPanel(id) {
  for (const tab of tabs) {
    const chosen = panelOf(tab).id === id;
    tab.setAttribute("aria-selected", chosen);
    tab.tabIndex = chosen ? 0 : -1;
    panelOf(tab).hidden = !chosen;
  }
  byId(id).dispatchEvent(new Event("shown"));
}

for (const [place, tab] of tabs.entries()) {
  tab.onclick = () => showPanel(panelOf(tab).id);
  tab.onkeydown = (event) => {
    const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    tabs.at(next % tabs.length).focus();
    document.activeElement.click();
  };
}

showPanel("teach");
