// Reads the threads' lanes, each when it is first needed.

import {unpack} from './data.js';
import {shareWithin} from './range.js';

/** @typedef {import('./data.js').Lane} Lane */
/** @typedef {import('./range.js').Span} Span */

/**
 * @typedef {object} Piece One state, or a mix of `detail` short ones.
 * @property {number} from
 * @property {number} to
 * @property {number} state
 * @property {number} group
 * @property {number} detail A CPU or a waker, from 1; or twice a function, plus 1 if it is for I/O.
 * @property {?number[]} mix The time in each group.
 */

/** The groups of states, as StateGroup orders them. These are also the names of their colours. */
export const groupNames = ['running', 'runnable', 'sleeping', 'blocked', 'off-cpu'];
export const [runningGroup, runnableGroup, sleepingGroup] = groupNames.keys();

/** @param {import('./data.js').Thread} thread */
export function threadLabel(thread) {
  return thread.tid === 0 ? 'an interrupt' : `${thread.name} ${thread.tid}`.trim();
}

export class Lanes {
  /** @param {import('./data.js').Threads} threads */
  constructor(threads) {
    this.threads = threads;
    /** @type {Map<Lane, Piece[]>} */
    this.read = new Map();
  }

  /** @param {Lane} lane */
  pieces(lane) {
    const pieces = this.read.get(lane) || this.decode(unpack(lane.pieces));
    this.read.set(lane, pieces);
    return pieces;
  }

  /**
   * Reads what Lane::packed wrote.
   * @param {number[]} numbers
   */
  decode(numbers) {
    const [mixed, gap] = [30, 31];
    /** @type {Piece[]} */
    const pieces = [];
    for (let i = 0, to = 0; i < numbers.length;) {
      const from = to;
      const state = numbers[i++];
      to += numbers[i++];
      if (state === gap)
        continue;
      const detail = numbers[i++];
      const mix = state === mixed ? numbers.slice(i, i += groupNames.length) : null;
      pieces.push(
          {from, to, state, group: mix ? -1 : this.threads.states[state].group, detail, mix});
    }
    return pieces;
  }

  /**
   * Returns the pieces that touch a span.
   * @param {Lane} lane
   * @param {Span} span
   */
  within(lane, span) {
    const pieces = this.pieces(lane);
    const firstWhere = (/** @type {(piece: Piece) => boolean} */ holds) => {
      let low = 0;
      for (let high = pieces.length; low < high;) {
        const middle = (low + high) >> 1;
        [low, high] = holds(pieces[middle]) ? [low, middle] : [middle + 1, high];
      }
      return low;
    };
    return pieces.slice(
        firstWhere(piece => piece.to > span.from), firstWhere(piece => piece.from >= span.to));
  }

  /**
   * Returns the time in each group.
   * @param {Lane} lane
   * @param {Span} span
   */
  total(lane, span) {
    const ns = groupNames.map(() => 0);
    let prorated = false;
    for (const {from, to, group, mix} of this.within(lane, span)) {
      const share = shareWithin(from, to, span);
      if (mix)
        mix.forEach((part, i) => ns[i] += part * share);
      else
        ns[group] += (to - from) * share;
      prorated = prorated || (mix !== null && share < 1);
    }
    return {ns, prorated};
  }

  /**
   * Adds to `parts` each group's share of equal parts of a span.
   * @param {Piece[]} pieces @param {Span} span @param {Float64Array[]} parts By group.
   */
  spread(pieces, span, parts) {
    const count = parts[0].length;
    const partNs = (span.to - span.from) / count;
    for (const {from, to, group, mix} of pieces) {
      const [first, last] = [(from - span.from) / partNs, (to - span.from) / partNs];
      for (let part = Math.max(0, Math.floor(first)); part < Math.min(count, last); part++) {
        const covered = Math.min(last, part + 1) - Math.max(first, part);
        if (!mix)
          parts[group][part] += covered;
        for (let i = 0; mix && i < mix.length; i++)
          parts[i][part] += covered * mix[i] / (to - from || 1);
      }
    }
  }

  /** @param {Piece} piece @returns {?(import('./data.js').Thread|Lane)} */
  wakerOf(piece) {
    if (piece.group !== runnableGroup || piece.detail === 0)
      return null;
    const waker = this.threads.wakers[piece.detail - 1];
    return typeof waker === 'number' ? this.threads.lanes[waker] : waker;
  }

  /** @param {Piece} piece */
  stateLabel(piece) {
    if (piece.group === runningGroup)
      return piece.detail > 0 ? `running on CPU ${piece.detail - 1}` : 'running';
    const name = `${groupNames[piece.group]} (${this.threads.states[piece.state].letters})`;
    if (piece.group === runnableGroup)
      return name;
    const place = this.threads.functions[(piece.detail >> 1) - 1];
    return `${name}${piece.detail & 1 ? ' for I/O' : ''}${place ? ` in ${place}` : ''}`;
  }

  /**
   * How many threads run, over time.
   * @param {Span} all
   */
  activity(all) {
    const parts = groupNames.map(() => new Float64Array(400));
    for (const lane of this.threads.lanes)
      this.spread(this.pieces(lane), all, parts);
    return {title: 'Running threads', levels: [...parts[runningGroup]]};
  }
}
