// The timeline of thread states: its lines, scrolling, and the state that is pointed at or chosen.

import {button, element, fill, keyed} from './dom.js';
import {counted, duration, grouped, moment, percent} from './format.js';
import {addGestures} from './gestures.js';
import {LanePainter, lineHeight} from './lane_painter.js';
import {groupNames, runnableGroup, runningGroup, threadLabel} from './lanes.js';
import {addTooltip, blank, keepDrawn, tipContent} from './paint.js';
import {TimeScale} from './range.js';

/** @typedef {import('./data.js').Lane} Lane */
/** @typedef {import('./lanes.js').Piece} Piece */
/** @typedef {{lane: Lane, piece: Piece}} Place */

export class Timeline {
  /**
   * @param {Element} parent
   * @param {import('./lanes.js').Lanes} lanes
   * @param {import('./range.js').ChosenRange} range
   */
  constructor(parent, lanes, range) {
    this.lanes = lanes;
    this.range = range;
    this.canvas =
        element('canvas', {class: 'timed', role: 'img', 'aria-label': 'Thread states over time'});
    this.content = element('div', {}, this.canvas);
    this.scroller =
        parent.appendChild(element('div', {class: 'scroller', tabindex: '0'}, this.content));
    this.details = parent.appendChild(element('div', {class: 'details', 'aria-live': 'polite'}));
    /** @type {(Lane|string)[]} A string is the heading of an application. */
    this.lines = [];
    /** @type {Map<unknown, number>} */
    this.lineOf = new Map();
    /** @type {?Place} */
    this.chosen = null;

    keepDrawn(() => this.draw());
    range.on('moved', () => this.draw());
    this.scroller.addEventListener('scroll', () => this.draw());
    addGestures(this.canvas, range, {clicked: (x, y) => this.choose(this.placeAt(x, y))});
    addTooltip(this.canvas, (x, y) => {
      const place = this.placeAt(x, y);
      return place && this.describe(place);
    });
  }

  /** @param {Lane[]} lanes The busiest first. */
  show(lanes) {
    /** @type {Map<string, Lane[]>} */
    const apps = new Map(lanes.map(lane => [lane.app, []]));
    for (const lane of lanes)
      (apps.get(lane.app) || []).push(lane);
    this.lines =
        [...apps].flatMap(([app, own]) => [`${app}  ·  ${counted(own.length, 'thread')}`, ...own]);
    this.lineOf = new Map(this.lines.map((line, position) => [line, position]));
    this.content.style.height = `${this.lines.length * lineHeight}px`;
    this.draw();
  }

  draw() {
    const height = this.scroller.clientHeight;
    const scale = new TimeScale(this.range);
    const painter = new LanePainter(blank(this.canvas, height), scale, this.lanes);
    const top = this.scroller.scrollTop;
    const yOf = (/** @type {unknown} */ line) => Number(this.lineOf.get(line)) * lineHeight - top;
    painter.grid(height);
    /** @type {Place[]} */
    const wakings = [];
    for (const line of this.lines.slice(
             Math.floor(top / lineHeight), Math.ceil((top + height) / lineHeight))) {
      if (typeof line === 'string') {
        painter.heading(line, yOf(line));
        continue;
      }
      painter.lane(line, yOf(line));
      for (const piece of this.lanes.within(line, scale))
        if (piece.group === runnableGroup || piece.mix)
          wakings.push({lane: line, piece});
    }
    const drawWaking = (/** @type {Place} */ {lane, piece}, chosen = false) => {
      const waker = this.lanes.wakerOf(piece);
      if (this.lineOf.has(waker) && piece.from >= scale.from && piece.from <= scale.to)
        painter.waking(piece.from, yOf(waker), yOf(lane), chosen);
    };
    // More arrows than this would hide the states.
    if (wakings.length * 12 < scale.right - scale.left)
      wakings.forEach(place => drawWaking(place));
    const {chosen} = this;
    if (chosen && this.lineOf.has(chosen.lane) && chosen.piece.to >= scale.from &&
        chosen.piece.from <= scale.to) {
      painter.outline(chosen.piece, yOf(chosen.lane));
      drawWaking({lane: chosen.lane, piece: this.wakingOf(chosen)}, true);
    }
  }

  /**
   * Prefers a short state within two pixels to a long one.
   * @param {number} x
   * @param {number} y
   * @returns {?Place}
   */
  placeAt(x, y) {
    const scale = new TimeScale(this.range);
    const lane = this.lines[Math.floor((y + this.scroller.scrollTop) / lineHeight)];
    if (typeof lane !== 'object' || x < scale.left)
      return null;
    const near = (/** @type {number} */ reach) =>
        this.lanes.within(lane, {from: scale.time(x - reach), to: scale.time(x + reach)});
    const piece = near(2).find(({from, to}) => to - from < 2 * scale.pixelNs) || near(0.01)[0];
    return piece ? {lane, piece} : null;
  }

  /**
   * Returns the wait for a CPU that a state is, or comes from, or leads to.
   * @param {Place} place
   */
  wakingOf({lane, piece}) {
    const pieces = this.lanes.pieces(lane);
    const running = piece.group === runningGroup;
    const next = pieces[pieces.indexOf(piece) + (running ? -1 : 1)];
    const adjacent = next && (running ? next.to === piece.from : next.from === piece.to);
    return adjacent && !piece.mix && piece.group !== runnableGroup && next.group === runnableGroup ?
        next :
        piece;
  }

  /** @param {Place} place @returns {import('./paint.js').Tip} */
  describe(place) {
    const {lane, piece} = place;
    const ns = piece.to - piece.from;
    const cut = !piece.mix && (piece.from <= this.range.all.from || piece.to >= this.range.all.to);
    /** @type {import('./dom.js').Child[][]} */
    const rows = [
      ['from', moment(piece.from, Math.max(1, ns / 100))],
      ['for', `${cut ? 'at least ' : ''}${duration(ns)}`]
    ];
    const waking = this.wakingOf(place);
    const waker = this.lanes.wakerOf(waking);
    if (waker)
      rows.push(['woken by', threadLabel(waker)]);
    if (waking !== piece)
      rows.push(['wait for a CPU', duration(waking.to - waking.from)]);
    for (const [group, part] of (piece.mix || []).entries())
      if (part > 0)
        rows.push([keyed(groupNames[group], groupNames[group]), percent(part / ns)]);
    const what =
        piece.mix ? `${grouped(piece.detail)} states, joined to fit` : this.lanes.stateLabel(piece);
    return {title: `${threadLabel(lane)}: ${what}`, rows};
  }

  /** @param {?Place} place */
  choose(place) {
    this.chosen = place;
    this.draw();
    if (!place)
      return fill(this.details, []);
    const {from, to} = place.piece;
    const waking = this.wakingOf(place);
    const waker = this.lines[Number(this.lineOf.get(this.lanes.wakerOf(waking)))];
    fill(this.details, [
      ...tipContent(this.describe(place)),
      button('Zoom to it', () => this.range.choose(2 * from - to, 2 * to - from)),
      typeof waker === 'object' &&
          button('Go to the waker', () => this.goTo(waker, waking.from), {class: 'waker'}),
    ]);
  }

  /** @param {Lane} lane @param {number} ns */
  goTo(lane, ns) {
    const y = Number(this.lineOf.get(lane)) * lineHeight;
    if (y < this.scroller.scrollTop ||
        y + lineHeight > this.scroller.scrollTop + this.scroller.clientHeight)
      this.scroller.scrollTop = y - this.scroller.clientHeight / 2;
    if (ns < this.range.from || ns > this.range.to)
      this.range.pan(ns - this.range.from - this.range.length / 2);
    const [piece] = this.lanes.within(lane, {from: ns - 1, to: ns + 1});
    this.choose(piece ? {lane, piece} : null);
  }
}
