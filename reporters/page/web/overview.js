// The bar that stays at the top: all the time in small, the chosen range in it, and its ruler.

import {button, element} from './dom.js';
import {duration, moment} from './format.js';
import {addGestures, addKeys} from './gestures.js';
import {blank, keepDrawn, themed} from './paint.js';
import {TimeScale} from './range.js';

/** @typedef {{title: string, levels: (?number)[]}} Activity Over equal parts of all the time. */

/** @param {CanvasRenderingContext2D} pen @param {TimeScale} scale @param {(?number)[]} levels */
function drawActivity(pen, scale, levels) {
  const highest = Math.max(...levels.map(Number)) || 1;
  const edge = (/** @type {number} */ part) =>
      Math.round(scale.left + (scale.right - scale.left) * part / levels.length);
  levels.forEach((level, part) => {
    const height = level === null ? 34 : 31 * level / highest;
    pen.fillStyle = themed(level === null ? 'unknown' : 'overview');
    pen.fillRect(edge(part), 34 - height, edge(part + 1) - edge(part), height);
  });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import('./range.js').ChosenRange} range
 * @param {Activity} activity
 */
function drawOverview(canvas, range, activity) {
  const pen = blank(canvas, 34);
  const scale = new TimeScale(range.all);
  pen.fillStyle = themed('panel');
  pen.fillRect(scale.left, 0, scale.right - scale.left, 34);
  drawActivity(pen, scale, activity.levels);
  pen.fillStyle = themed('muted');
  pen.fillText(activity.title, 0, 17);
  if (range.whole)
    return;
  const [left, right] = [scale.x(range.from), scale.x(range.to)];
  pen.fillStyle = themed('veil');
  pen.fillRect(scale.left, 0, left - scale.left, 34);
  pen.fillRect(right, 0, scale.right - right, 34);
  pen.strokeStyle = themed('accent');
  pen.lineWidth = 2;
  pen.strokeRect(left, 1, Math.max(1, right - left), 32);
}

/** @param {HTMLCanvasElement} canvas @param {TimeScale} scale */
function drawRuler(canvas, scale) {
  const pen = blank(canvas, 22);
  pen.fillStyle = themed('muted');
  for (const mark of scale.marks()) {
    const x = Math.round(scale.x(mark));
    const label = moment(mark, scale.step);
    pen.fillRect(x, 6, 1, 16);
    if (x + pen.measureText(label).width < scale.right + 12)
      pen.fillText(label, x + 4, 13);
  }
}

/** @param {import('./range.js').ChosenRange} range @param {Activity} activity */
export function addOverview(range, activity) {
  const label = element('output', {id: 'range'});
  const all = button('Show all', () => range.reset(), {id: 'show-all', title: 'Escape'});
  const overview = element('canvas', {id: 'overview', role: 'img', 'aria-label': 'All the time'});
  const ruler = element('canvas', {class: 'timed', role: 'img', 'aria-label': 'Time axis'});
  const controls = element('div', {class: 'head'}, label,
      element('span', {class: 'hint'},
          'Drag to choose a range · Ctrl+wheel or W, S to zoom · Shift+drag or A, D to move'),
      button('+', () => range.zoom(1 / 2), {'aria-label': 'Zoom in'}),
      button('−', () => range.zoom(2), {'aria-label': 'Zoom out'}), all);
  document.body.append(element('nav', {}, controls, overview, ruler));

  const draw = () => {
    const ends = [range.from, range.to].map(ns => moment(ns, range.length / 500));
    label.textContent =
        `${range.whole ? 'All ' : ''}${duration(range.length)}: ${ends.join(' to ')}`;
    all.disabled = range.whole;
    drawOverview(overview, range, activity);
    drawRuler(ruler, new TimeScale(range));
  };
  keepDrawn(draw);
  range.on('moved', draw);
  addGestures(overview, range, {overview: true});
  addGestures(ruler, range);
  addKeys(range);
}
