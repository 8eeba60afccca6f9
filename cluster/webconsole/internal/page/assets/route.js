// The address names the page and what it shows: #/records?topic=orders&partition=0.

/** @typedef {{page: string, params: URLSearchParams}} Route */

/** @returns {Route} */
export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split('?');
  return { page: path.replace(/^\//, '') || 'overview', params: new URLSearchParams(query.join('?')) };
}

/**
 * @param {string} page
 * @param {Record<string, string | number>} params
 * @returns {string}
 */
export function href(page, params = {}) {
  const query = new URLSearchParams(Object.entries(params).map(([name, value]) => [name, String(value)])).toString();
  return query ? `#/${page}?${query}` : `#/${page}`;
}
