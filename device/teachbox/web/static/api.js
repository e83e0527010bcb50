// The HTTP API of the watcher that this page shows. docs/http-api.md describes it.

/** The device answered, and said no. */
export class Refusal extends Error {}

async function fetchOk(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The device can't be reached.");
  });
  if (response.ok) return response;
  // A proxy's own refusals are not JSON.
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal(error ?? `The request was refused with status ${response.status}.`);
}

// The token is in a cookie by now, and should be neither on screen nor in a bookmark.
const here = new URL(location);
here.searchParams.delete("token");
history.replaceState(null, "", here);

export const watchers = await (await fetchOk("api/watchers")).json();

/** Kept up to date by feed.js. */
export const watcher =
  watchers.find(({ name }) => name === here.searchParams.get("watcher")) ?? watchers[0];

export const isSound = watcher.medium === "sound";

export function url(path, query) {
  return `api/watchers/${watcher.name}/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
}

export const download = (path, query) => fetchOk(url(path, query));
export const get = async (path, query) => (await download(path, query)).json();

export async function send(method, path, content, query) {
  const raw = content instanceof Blob || content instanceof FormData;
  const body = raw ? content : JSON.stringify(content);
  return (await fetchOk(url(path, query), { method, body })).json();
}
