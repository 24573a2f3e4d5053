// Adds up a profile's cells over the chosen range.

import {unpack} from './data.js';
import {shareWithin} from './range.js';

/** @typedef {import('./data.js').Profile} Profile */

/** Rows of figures over slices of time, as SlicedTable::packed wrote them. */
class Slices {
  /** @param {string} packed @param {number} rows @param {number} columns */
  constructor(packed, rows, columns) {
    this.numbers = unpack(packed);
    this.rows = rows;
    this.columns = columns;
  }

  /** @param {(row: number, slice: number, position: number) => void} visit */
  eachCell(visit) {
    const {numbers} = this;
    for (let row = 0, i = 0; row < this.rows; row++)
      for (let cells = numbers[i++], slice = 0; cells > 0; cells--, i += this.columns) {
        slice += numbers[i++];
        visit(row, slice, i);
      }
  }

  /**
   * Returns the sums by column and row.
   * @param {number[]} shares How much of each slice counts.
   */
  sums(shares) {
    const sums = Array.from({length: this.columns}, () => new Float64Array(this.rows));
    this.eachCell((row, slice, position) => {
      for (let column = 0; column < this.columns; column++)
        sums[column][row] += shares[slice] * this.numbers[position + column];
    });
    return sums;
  }
}

/** @param {Profile} profile @param {import('./data.js').Cells} cells */
function slicesOf({callers, listed, weights}, {paths, flat}) {
  return {
    paths: new Slices(paths, callers.length, 1 + weights.length),
    flat: new Slices(flat, listed, 1 + 2 * weights.length),
  };
}

/**
 * Returns a function that gives the figures of the range as it then is.
 * @param {Profile} profile
 * @param {import('./range.js').ChosenRange} range
 */
export function profileSums(profile, range) {
  const whole = slicesOf(profile, profile.whole);
  const sliced = slicesOf(profile, profile.sliced);
  const edge = (/** @type {number} */ slice) =>
      range.all.from + (range.all.to - range.all.from) * slice / profile.slices;
  return () => {
    const length = range.whole ? 0 : profile.slices;
    const shares = length === 0 ?
        [1] :
        Array.from({length}, (_, slice) => shareWithin(edge(slice), edge(slice + 1), range));
    const {paths, flat} = length === 0 ? whole : sliced;
    return {
      paths: paths.sums(shares),
      flat: flat.sums(shares),
      prorated: shares.some(share => share > 0 && share < 1)
    };
  };
}

/** @param {Profile} profile */
export function profileActivity(profile) {
  const {paths} = slicesOf(profile, profile.sliced);
  const levels = Array(profile.slices).fill(0);
  paths.eachCell((_, slice, position) => levels[slice] += paths.numbers[position]);
  return {title: profile.counted, levels};
}
