// The chosen range of time, which every view follows, and its place on the screen.

import {themed} from './paint.js';

/** @typedef {{from: number, to: number}} Span */

export class ChosenRange {
  /** @param {number} from @param {number} to */
  constructor(from, to) {
    /** @type {Span} */
    this.all = {from, to: Math.max(to, from + 1)};
    this.from = this.all.from;
    this.to = this.all.to;
    this.events = new EventTarget();
    this.frame = 0;
    this.timer = 0;
  }

  get whole() {
    return this.from === this.all.from && this.to === this.all.to;
  }

  get length() {
    return this.to - this.from;
  }

  /** @param {number} from @param {number} to */
  choose(from, to) {
    const length = Math.min(Math.max(Math.round(to - from), 100), this.all.to - this.all.from);
    this.from = Math.min(Math.max(Math.round(from), this.all.from), this.all.to - length);
    this.to = this.from + length;
    cancelAnimationFrame(this.frame);
    clearTimeout(this.timer);
    this.frame = requestAnimationFrame(() => this.events.dispatchEvent(new Event('moved')));
    this.timer = window.setTimeout(() => this.events.dispatchEvent(new Event('settled')), 80);
  }

  reset() {
    this.choose(this.all.from, this.all.to);
  }

  /** @param {number} factor @param {number} fixed The time that stays in its place. */
  zoom(factor, fixed = this.from + this.length / 2) {
    this.choose(fixed - (fixed - this.from) * factor, fixed + (this.to - fixed) * factor);
  }

  /** @param {number} ns */
  pan(ns) {
    this.choose(this.from + ns, this.to + ns);
  }

  /**
   * @param {'moved'|'settled'} when Tables wait for the latter.
   * @param {() => void} listener
   */
  on(when, listener) {
    this.events.addEventListener(when, listener);
  }
}

/**
 * How much of a stretch of time lies in a span, from 0 to 1.
 * @param {number} from
 * @param {number} to
 * @param {Span} span
 */
export function shareWithin(from, to, span) {
  if (from >= span.from && to <= span.to)
    return 1;
  return Math.max(0, Math.min(to, span.to) - Math.max(from, span.from)) / (to - from || 1);
}

/** Maps a span to the pixels that all views of time have in common. */
export class TimeScale {
  /** @param {Span} span */
  constructor(span) {
    this.from = span.from;
    this.to = span.to;
    this.left = parseFloat(themed('gutter'));
    this.right = document.body.clientWidth - 16;
    this.pixelNs = (this.to - this.from) / Math.max(1, this.right - this.left);
    const least = Math.max(1, this.pixelNs * (this.pixelNs < 1e4 || this.to > 600e9 ? 130 : 80));
    const decade = 10 ** Math.floor(Math.log10(least));
    const steps = least > 10e9 && least < 86400e9 ?
        [30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200, 86400].map(s => s * 1e9) :
        [1, 2, 5, 10].map(digit => digit * decade);
    this.step = Math.min(...steps.filter(step => step >= least));
  }

  /** @param {number} ns */
  x(ns) {
    return this.left + (Math.min(Math.max(ns, this.from), this.to) - this.from) / this.pixelNs;
  }

  /** @param {number} x */
  time(x) {
    return this.from + (Math.min(Math.max(x, this.left), this.right) - this.left) * this.pixelNs;
  }

  /** The round times at which views draw their grid. */
  marks() {
    const first = Math.ceil(this.from / this.step);
    const length = Math.floor(this.to / this.step) - first + 1;
    return Array.from({length}, (_, i) => (first + i) * this.step);
  }
}
