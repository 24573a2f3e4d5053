// Adds up the bins of ticks, for a range or for one step of a chart.

import {shareWithin} from './range.js';

/** @typedef {import('./data.js').Ticks} Ticks */
/** @typedef {import('./data.js').TickRow} TickRow */

/** The bins that a span touches, and how much of each. */
export class Bins {
  /**
   * @param {Ticks} ticks
   * @param {import('./range.js').Span} span
   * @param {number} first No earlier bin does.
   */
  constructor(ticks, span, first = 0) {
    this.ticks = ticks;
    /** @type {{bin: number, share: number}[]} */
    this.parts = [];
    for (let bin = first; bin < ticks.starts.length && ticks.starts[bin] < span.to; bin++) {
      const share = shareWithin(ticks.starts[bin], ticks.ends[bin], span);
      if (share > 0)
        this.parts.push({bin, share});
    }
    this.seconds = this.parts.reduce((sum, {bin, share}) => sum + share * ticks.seconds[bin], 0);
    this.prorated = this.parts.some(({share}) => share < 1);
  }

  /**
   * Joins figures by the rules of FrameSum.
   * @param {TickRow} row
   * @param {number} measure
   */
  total(row, measure) {
    const points = row.points ? row.points[measure] : [];
    const known = this.parts.filter(({bin}) => typeof points[bin] === 'number');
    const values = known.map(({bin}) => Number(points[bin]));
    const how = this.ticks.measures[measure].total;
    if (known.length === 0)
      return null;
    if (how === 'last')
      return values[values.length - 1];
    if (how === 'min' || how === 'max')
      return Math[how](...values);
    const weights =
        known.map(({bin, share}) => share * (how === 'mean' ? this.ticks.seconds[bin] : 1));
    const sum = weights.reduce((part, weight, i) => part + weight * values[i], 0);
    if (how === 'mean')
      return sum / weights.reduce((a, b) => a + b);
    return sum === 0 && known.length < this.parts.length ? null : sum;
  }

  /**
   * A sum for each second, or any other figure as it is.
   * @param {TickRow} row
   * @param {number} measure
   */
  level(row, measure) {
    const total = this.total(row, measure);
    return total !== null && this.ticks.measures[measure].total === 'sum' ? total / this.seconds :
                                                                            total;
  }
}

/** @param {import('./data.js').Measure} measure */
export function levelOf(measure) {
  const {title, unit, total} = measure;
  if (total !== 'sum')
    return {title, unit};
  if (unit === 'J')
    return {title: `${title.replace(/ ?energy$/, '')} power`.trim(), unit: 'W'};
  if (unit === 's')
    return title === 'CPU time' ? {title: 'CPU use', unit: 'CPUs'} : {title, unit: 's/s'};
  return {title, unit: `${unit}/s`};
}

/** @param {Ticks} ticks @param {TickRow} row */
export function rowLabel(ticks, row) {
  if (row.role === 'rest')
    return `[${ticks.targets - ticks.rows.filter(other => other.role === 'charted').length} more]`;
  if (row.role === 'targets')
    return '[all targets]';
  if (row.role !== 'charted' && row.role !== 'listed')
    return `[${row.name}]`;
  return row.kind === 'pid' ? `pid ${row.name}` : row.name;
}

/** @param {Ticks} ticks @param {TickRow} row */
export function rowColor(ticks, row) {
  return row.role === 'charted' ? `series-${ticks.rows.indexOf(row)}` : row.role;
}

/**
 * The row that stands for all that was measured.
 * @param {Ticks} ticks
 */
export function leadingRow(ticks) {
  const find = (/** @type {string} */ role) => ticks.rows.find(row => row.role === role);
  return find('machine') || find('targets') || ticks.rows[0];
}

/**
 * Returns the positions of the measures that are known at all, energy first.
 * @param {Ticks} ticks
 */
export function knownMeasures(ticks) {
  const energy = (/** @type {number} */ measure) =>
      Number(ticks.measures[measure].title.endsWith('energy'));
  return [...ticks.measures.keys()]
      .filter(measure => ticks.rows.some(row => row.totals[measure] !== null))
      .sort((a, b) => energy(b) - energy(a));
}

/** @param {Ticks} ticks @param {import('./range.js').Span} all @param {number} measure */
export function ticksActivity(ticks, all, measure) {
  const step = (all.to - all.from) / 400;
  const levels = Array.from({length: 400}, (_, part) => {
    const from = all.from + part * step;
    return new Bins(ticks, {from, to: from + step}).level(leadingRow(ticks), measure);
  });
  return {title: levelOf(ticks.measures[measure]).title, levels};
}
