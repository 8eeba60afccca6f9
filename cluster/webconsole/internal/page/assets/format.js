// Numbers and times as people read them.

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const timeOfDay = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const exactTime = new Intl.DateTimeFormat('en-GB', { hour: '2-digit', minute: '2-digit', second: '2-digit', fractionalSecondDigits: 3 });
const day = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });

/**
 * @param {number | null | undefined} value missing or negative if it is not known
 * @returns {string}
 */
export function count(value) {
  return value === null || value === undefined || value < 0 ? '–' : whole.format(value);
}

/**
 * @param {number} value
 * @returns {string} such as 12.5K
 */
export function compact(value) {
  return short.format(value);
}

/**
 * @param {number} value negative if it is not known
 * @returns {string} such as 1.2 MB
 */
export function bytes(value) {
  if (value < 0) return '–';
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log10(value + 0.5) / 3)));
  return `${Number((value / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string} such as "1 topic" or "2 topics"
 */
export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

/**
 * @param {string | number} time
 * @returns {string}
 */
export function clock(time) {
  return timeOfDay.format(new Date(time));
}

/**
 * @param {string | number} time
 * @returns {string} to the millisecond
 */
export function exactClock(time) {
  return exactTime.format(new Date(time));
}

/**
 * @param {string | number} time
 * @returns {string}
 */
export function date(time) {
  return day.format(new Date(time));
}

/**
 * @param {number[]} numbers
 * @returns {string} such as "0–3, 7"
 */
export function ranges(numbers) {
  /** @type {number[][]} */
  const runs = [];
  for (const number of numbers.toSorted((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(', ');
}

/**
 * @param {string[]} names
 * @returns {string} such as "a, b, c and 2 more"
 */
export function few(names) {
  return names.length > 4 ? `${names.slice(0, 3).join(', ')} and ${names.length - 3} more` : names.join(', ');
}
