// The address holds all that a view depends on, so any view can be shared or reloaded.

/** @typedef {Record<string, string | number | null>} Params */

export function currentRoute() {
  const [, view, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "groups", params: new URLSearchParams(query) };
}

/**
 * A view of the present cluster, unless `params` name another.
 * @param {string} view
 * @param {Params} params those that are null are left out
 */
export function href(view, params = {}) {
  const query = new URLSearchParams();
  const cluster = view === "clusters" ? null : currentRoute().params.get("cluster");
  for (const [name, value] of Object.entries({ cluster, ...params })) {
    if (value !== null) query.set(name, String(value));
  }
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

/**
 * The present view with these changes, at its first page unless they name another.
 * @param {Params} changes
 */
export function hrefWith(changes) {
  const { view, params } = currentRoute();
  return href(view, { ...Object.fromEntries(params), page: null, ...changes });
}
