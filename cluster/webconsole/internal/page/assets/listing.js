// Tables and lists that are filtered, sorted and shown a page at a time, so that their length costs little.

/** @import { Content, Item } from './dom.js' */
import { h } from './dom.js';
import { count } from './format.js';
import { control } from './parts.js';
import { redraw } from './redraw.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [look] its cells' class
 * @property {(row: Row) => Content} cell
 * @property {(row: Row) => number} [rank] lets the reader sort by this column, the highest first
 */

/** What the reader chose to see of one list. */
export class Listing {
  text = '';
  /** @type {Record<string, boolean>} */
  options = {};
  sortedBy = '';
  page = 0;

  /** @param {number} pageSize */
  constructor(pageSize = 50) {
    this.pageSize = pageSize;
  }

  /**
   * @param {Partial<Listing>} choice
   * @returns {void}
   */
  choose(choice) {
    Object.assign(this, { page: 0 }, choice);
    redraw();
  }

  /**
   * @param {string} label
   * @returns {Item}
   */
  search(label) {
    const oninput = (/** @type {Event} */ event) => this.choose({ text: control(event).value });
    return h('input', { type: 'search', placeholder: label, 'aria-label': label, spellcheck: 'false', value: this.text, oninput });
  }

  /**
   * @param {string} option
   * @param {string} label
   * @returns {Item}
   */
  checkbox(option, label) {
    const onchange = (/** @type {Event} */ event) => this.choose({ options: { ...this.options, [option]: control(event).checked } });
    return h('label', {}, h('input', { type: 'checkbox', checked: Boolean(this.options[option]), onchange }), label);
  }

  /**
   * @template Row
   * @param {Row[]} rows
   * @param {(row: Row) => string} textOf
   * @returns {Row[]} those that hold every word of the search
   */
  matching(rows, textOf) {
    const words = this.text.toLowerCase().split(/\s+/).filter(Boolean);
    return words.length === 0 ? rows : rows.filter((row) => words.every((word) => textOf(row).toLowerCase().includes(word)));
  }

  /**
   * @template Row
   * @param {Row[]} rows
   * @param {(shown: Row[]) => Item} draw
   * @returns {Item} one page of them, and the buttons that turn it
   */
  paged(rows, draw) {
    const last = Math.max(0, Math.ceil(rows.length / this.pageSize) - 1);
    const page = Math.min(this.page, last);
    const first = page * this.pageSize;
    const shown = rows.slice(first, first + this.pageSize);
    /** @type {[string, number][]} */
    const turns = [['First', 0], ['Previous', Math.max(0, page - 1)], ['Next', Math.min(last, page + 1)], ['Last', last]];
    return h('div', {}, draw(shown), last > 0 && h('div.buttons.pager', {},
      h('span.muted', {}, `${count(first + 1)}–${count(first + shown.length)} of ${count(rows.length)}`),
      turns.map(([label, to]) => h('button.small', { type: 'button', 'aria-disabled': to === page && 'true', onclick: () => this.choose({ page: to }) }, label))));
  }

  /**
   * @template Row
   * @param {Row[]} rows
   * @param {(row: Row) => string | number} keyOf
   * @param {(Column<Row> | false)[]} wanted
   * @returns {Item}
   */
  table(rows, keyOf, wanted) {
    const columns = wanted.filter((column) => column !== false);
    const rank = columns.find(({ title }) => title === this.sortedBy)?.rank;
    return this.paged(rank ? rows.toSorted((a, b) => rank(b) - rank(a)) : rows, (shown) => h('div.scroll', {}, h('table.listing', {},
      h('thead', {}, h('tr', {}, columns.map((column) => this.#head(column.title, column.look, Boolean(column.rank))))),
      h('tbody', {}, shown.map((row) => h('tr', { key: keyOf(row) },
        columns.map(({ title, look, cell }) => h('td', { class: look, 'data-label': title }, cell(row)))))))));
  }

  /**
   * @param {string} title
   * @param {string | undefined} look
   * @param {boolean} sortable
   * @returns {Item}
   */
  #head(title, look, sortable) {
    const sorted = sortable && this.sortedBy === title;
    const onclick = () => this.choose({ sortedBy: sorted ? '' : title });
    return h('th', { scope: 'col', class: look, 'aria-sort': sorted && 'descending' },
      sortable ? h('button.sort', { type: 'button', title: 'Sort, the highest first', onclick }, title) : title);
  }
}
