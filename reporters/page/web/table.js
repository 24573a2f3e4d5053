// A table that sorts by any column, and shows its first rows.

import {button, element, fill} from './dom.js';
import {grouped} from './format.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => ?number|string} key Rows whose key is null come last.
 * @property {(row: Row) => import('./dom.js').Child} [show] Without it, the key is shown.
 * @property {(row: Row) => string} [signs]
 * @property {(row: Row) => number} [bar] A share to draw behind the figure.
 * @property {boolean} [text] It is aligned to the left, and first sorts from A to Z.
 */

/** @template Row */
export class SortedTable {
  /**
   * @param {Element} parent
   * @param {string} sortedBy A title.
   * @param {number} shown
   */
  constructor(parent, sortedBy, shown) {
    this.box = parent.appendChild(element('div', {class: 'table'}));
    this.sortedBy = sortedBy;
    this.descending = true;
    this.shown = shown;
    /** @type {Column<Row>[]} */
    this.columns = [];
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row[]} */
    this.totals = [];
  }

  /** @param {Column<Row>[]} columns @param {Row[]} rows @param {Row[]} totals They stay last. */
  show(columns, rows, totals = []) {
    Object.assign(this, {columns, rows, totals});
    const by = columns.find(column => column.title === this.sortedBy);
    const sorted = by ? this.sorted(by) : rows;
    const lines = (/** @type {Row[]} */ some) =>
        some.map(row => element('tr', {}, ...columns.map(column => this.cell(column, row))));
    const hidden = rows.length - this.shown;
    const more = () => {
      this.shown *= 4;
      this.show(columns, rows, totals);
    };
    fill(this.box, [
      element('table', {},
          element('thead', {}, element('tr', {}, ...columns.map(column => this.heading(column)))),
          element('tbody', {}, ...lines(sorted.slice(0, this.shown))),
          element('tfoot', {}, ...lines(totals))),
      hidden > 0 && button(`Show more of the other ${grouped(hidden)}`, more, {class: 'more'}),
    ]);
  }

  /** @param {Column<Row>} column */
  sorted(column) {
    const sign = this.descending ? -1 : 1;
    const keyed = this.rows.map(row => ({row, key: column.key(row)}));
    keyed.sort(({key: a}, {key: b}) => {
      if (a === null || b === null)
        return Number(a === null) - Number(b === null);
      return sign * (Number(a > b) - Number(a < b));
    });
    return keyed.map(({row}) => row);
  }

  /** @param {Column<Row>} column */
  heading(column) {
    const chosen = column.title === this.sortedBy;
    const sort = () => {
      this.descending = chosen ? !this.descending : !column.text;
      this.sortedBy = column.title;
      this.show(this.columns, this.rows, this.totals);
      this.box.querySelectorAll('button')[this.columns.indexOf(column)].focus();
    };
    const order = this.descending ? 'descending' : 'ascending';
    return element('th', {class: column.text ? 'text' : '', 'aria-sort': chosen ? order : 'none'},
        button(column.title, sort));
  }

  /** @param {Column<Row>} column @param {Row} row */
  cell(column, row) {
    const content = column.show ? column.show(row) : String(column.key(row));
    if (column.text)
      return element('td', {class: 'text', title: String(column.key(row))}, content);
    const signs = column.signs && column.key(row) !== null ? column.signs(row) : '';
    const cell = element('td', {}, content, element('small', {}, signs));
    if (column.bar)
      cell.style.backgroundSize = `${100 * column.bar(row) || 0}% 70%`;
    return cell;
  }
}

/**
 * Explains the signs after figures.
 * @param {string} legend
 * @param {boolean} prorated
 */
export function signsNote(legend, prorated) {
  const meanings = legend.split('\n').map(line => line.trim()).filter(Boolean);
  if (prorated)
    meanings.push(
        '≈ estimated: an end of the range cuts through joined figures, which are prorated');
  return meanings.join(' · ');
}
