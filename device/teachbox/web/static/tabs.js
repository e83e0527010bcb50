// The four panels, with the keys that people expect of tabs.

import { byId } from "./dom.js";
import { update, watch } from "./state.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const panelOf = (tab) => tab.getAttribute("aria-controls");

watch(["panel"], ({ panel }) => {
  for (const tab of tabs) {
    const chosen = panelOf(tab) === panel;
    tab.setAttribute("aria-selected", chosen);
    tab.tabIndex = chosen ? 0 : -1;
    byId(panelOf(tab)).hidden = !chosen;
  }
});

// Without a device they hold only what was once true.
watch(["failure"], ({ failure }) => byId("panels").classList.toggle("stale", failure !== null));

for (const [place, tab] of tabs.entries()) {
  tab.onclick = () => update({ panel: panelOf(tab) });
  tab.onkeydown = (event) => {
    const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    tabs.at(next % tabs.length).focus();
    document.activeElement.click();
  };
}
