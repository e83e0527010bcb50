// All that the page knows. Every view is drawn from it, and drawn again when its part changes.

/** What is true only for as long as the device is heard from. */
export const NOT_LIVE = {
  reading: null,
  hasReading: false, // for views that need not be drawn for each one
  teaching: null,
  lost: null,
  stand_in: false,
  advising: null,
  sync: null,
};

export const state = {
  // The device's; see *state* in docs/http-api.md.
  ...NOT_LIVE,
  name: new URL(location).searchParams.get("watcher"),
  medium: null,
  model: null,
  classes: [],
  region: [0, 0, 1, 1],
  undo: null,
  redo: null,
  history: false,
  watchers: [],
  moments: [],

  online: false,
  failure: null, // { headline, reason }, when the last try to connect failed
  connections: 0,
  revision: 0, // moves with each edit and connection: whatever was fetched before may be stale
  sightings: 0, // moves whenever history may have grown

  // This page's own.
  panel: "teach",
  countdown: false,
  choosingRegion: false,
  sending: false, // its camera or microphone
  take: null, // { label, count, timed }
};

const views = new Set();

/** Draw now, and whenever one of these keys changes, until the signal. */
export function watch(keys, draw, signal) {
  const view = { keys, draw };
  views.add(view);
  signal?.addEventListener("abort", () => views.delete(view));
  draw(state);
}

export function update(changes) {
  const differs = (key) => JSON.stringify(changes[key]) !== JSON.stringify(state[key]);
  const changed = Object.keys(changes).filter(differs);
  Object.assign(state, changes);
  for (const { keys, draw } of views) if (keys.some((key) => changed.includes(key))) draw(state);
}

export function until(key) {
  const done = new AbortController();
  return new Promise((resolve) => watch([key], () => state[key] && resolve(), done.signal)).then(
    () => done.abort(),
  );
}

export const isSound = () => state.medium === "sound";
export const findClass = (label) => state.classes.find((each) => each.label === label);
