// Draws the lines of the timeline that are in sight.

import {groupNames, sleepingGroup, threadLabel} from './lanes.js';
import {fitted, fontFamily, themed} from './paint.js';

/** @typedef {import('./data.js').Lane} Lane */
/** @typedef {import('./lanes.js').Piece} Piece */

export const lineHeight = 22;
const barHeight = 16;
const barMargin = (lineHeight - barHeight) / 2;

export class LanePainter {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import('./range.js').TimeScale} scale
   * @param {import('./lanes.js').Lanes} lanes
   */
  constructor(pen, scale, lanes) {
    this.pen = pen;
    this.scale = scale;
    this.lanes = lanes;
    this.colors = groupNames.map(themed);
    this.ink = themed('ink');
    this.muted = themed('muted');
  }

  /** @param {number} height */
  grid(height) {
    this.pen.fillStyle = themed('grid');
    for (const mark of this.scale.marks())
      this.pen.fillRect(Math.round(this.scale.x(mark)), 0, 1, height);
  }

  /** @param {string} title @param {number} y */
  heading(title, y) {
    const {pen, scale} = this;
    pen.save();
    pen.fillStyle = themed('panel');
    pen.fillRect(0, y + 1, scale.right, lineHeight - 2);
    pen.fillStyle = this.ink;
    pen.font = `600 12px ${fontFamily}`;
    pen.fillText(fitted(pen, title, scale.right - 8), 4, y + lineHeight / 2);
    pen.restore();
  }

  /** @param {Lane} lane @param {number} y */
  lane(lane, y) {
    const {pen, scale} = this;
    const tid = String(lane.tid);
    const tidX = scale.left - 8 - pen.measureText(tid).width;
    const roomy = scale.left > 120;
    pen.fillStyle = this.muted;
    pen.fillText(roomy ? tid : '', tidX, y + lineHeight / 2);
    pen.fillStyle = this.ink;
    const name =
        roomy ? fitted(pen, lane.name, tidX - 18) : fitted(pen, threadLabel(lane), scale.left - 16);
    pen.fillText(name, 12, y + lineHeight / 2);

    const pieces = this.lanes.within(lane, scale);
    const plain = (/** @type {Piece} */ piece) =>
        !piece.mix && piece.to - piece.from >= 2 * scale.pixelNs;
    this.shares(pieces.filter(piece => !plain(piece)), y + barMargin);
    for (const piece of pieces.filter(plain))
      this.state(piece, y + barMargin);
  }

  /** @param {Piece} piece @param {number} y */
  state(piece, y) {
    const {pen, scale} = this;
    const [left, right] = [Math.round(scale.x(piece.from)), Math.round(scale.x(piece.to))];
    pen.fillStyle = this.colors[piece.group];
    pen.fillRect(left, y, right - left, barHeight);
    if (right - left < 50)
      return;
    pen.fillStyle = piece.group === sleepingGroup ? this.muted : '#111';
    pen.fillText(fitted(pen, this.lanes.stateLabel(piece), right - left - 8), left + 4,
        y + barHeight / 2 + 0.5);
  }

  /**
   * Where states are too short to see, each column stacks their shares of its time. Any activity
   * gets at least a pixel.
   * @param {Piece[]} pieces @param {number} y
   */
  shares(pieces, y) {
    const {pen, scale} = this;
    const parts = groupNames.map(() => new Float64Array(Math.max(1, scale.right - scale.left)));
    this.lanes.spread(pieces, scale, parts);
    const tops = new Uint8Array(parts[0].length);
    const asleepLast =
        [...groupNames.keys()].filter(group => group !== sleepingGroup).concat(sleepingGroup);
    for (const group of asleepLast) {
      pen.fillStyle = this.colors[group];
      parts[group].forEach((share, x) => {
        if (share === 0)
          return;
        const wanted =
            group === sleepingGroup ? barHeight : Math.max(1, Math.round(share * barHeight));
        const height = Math.min(wanted, barHeight - tops[x]);
        tops[x] += height;
        pen.fillRect(scale.left + x, y + barHeight - tops[x], 1, height);
      });
    }
  }

  /**
   * Draws an arrow from the waker's line to the woken one's.
   * @param {number} ns
   * @param {number} fromY
   * @param {number} toY
   * @param {boolean} chosen
   */
  waking(ns, fromY, toY, chosen) {
    const {pen} = this;
    const x = Math.round(this.scale.x(ns)) + (chosen ? 0 : 0.5);
    const down = toY > fromY ? 1 : -1;
    const [start, tip] = [fromY + lineHeight / 2, toY + lineHeight / 2 - down * 4];
    pen.fillStyle = pen.strokeStyle = chosen ? themed('accent') : this.ink;
    pen.lineWidth = chosen ? 2 : 1;
    pen.stroke(new Path2D(`M${x} ${start}V${tip - down * 4}`));
    pen.fill(
        new Path2D(`M${x} ${tip}l-3.5 ${- down * 7}h7zM${x - 2.5} ${start}a2.5 2.5 0 1 0 0-.01`));
  }

  /** @param {Piece} piece @param {number} y */
  outline(piece, y) {
    const [left, right] = [this.scale.x(piece.from), this.scale.x(piece.to)];
    this.pen.strokeStyle = themed('accent');
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left, y + barMargin - 1, Math.max(1, right - left), barHeight + 2);
  }
}
