// Calls the server's JSON API, with the token if there is one.

const TOKEN = 'brokerlab-token';

/** An answer that is not a success, in the server's words. Status 0 means that none came. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} token kept until the tab is closed
 * @returns {void}
 */
export function setToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

/** @returns {boolean} */
export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

/**
 * Moves a token out of the address, where bookmarks and screenshots would keep it.
 * @returns {void}
 */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!location.hash.startsWith('#token=') || token === null) return;
  setToken(token);
  history.replaceState(null, '', location.pathname);
}

/**
 * @template Answer
 * @param {'GET' | 'POST' | 'DELETE'} method
 * @param {string} path below /api/, with its names already encoded
 * @param {object} [body]
 * @returns {Promise<Answer>}
 */
export async function call(method, path, body) {
  const headers = new Headers();
  try {
    if (hasToken()) headers.set('Authorization', `Bearer ${sessionStorage.getItem(TOKEN)}`);
  } catch {
    throw new ApiError(401, 'The token holds characters that no header can carry');
  }
  if (body) headers.set('Content-Type', 'application/json');
  let response, text;
  try {
    // The server gives up on a fault after a minute, and its reason must have time to arrive.
    const signal = AbortSignal.timeout(method === 'GET' ? 15_000 : 75_000);
    response = await fetch(`api/${path}`, { method, headers, body: body && JSON.stringify(body), signal });
    text = await response.text();
  } catch {
    throw new ApiError(0, `The server does not answer${method === 'GET' ? '' : ', so the request may or may not have taken effect'}`);
  }
  const answer = text && response.headers.get('Content-Type')?.includes('json') ? JSON.parse(text) : {};
  if (!response.ok) throw new ApiError(response.status, answer.error ?? `${response.status} ${response.statusText}`);
  return answer;
}

/**
 * @param {unknown} error
 * @returns {string} to be shown as it is, since it may begin with a name
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
