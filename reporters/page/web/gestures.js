// Turns the mouse, touch and keys into changes of the chosen range.

import {element} from './dom.js';
import {TimeScale} from './range.js';

/** @typedef {import('./range.js').ChosenRange} ChosenRange */

/**
 * Dragging chooses a range, or with Shift moves it. In an overview, dragging the range moves it.
 * @param {HTMLCanvasElement} canvas
 * @param {ChosenRange} range
 * @param {{overview?: boolean, clicked?: (x: number, y: number) => void}} options
 */
export function addGestures(canvas, range, {overview = false, clicked = () => {}} = {}) {
  const scaleNow = () => new TimeScale(overview ? range.all : range);
  const band = element('div', {class: 'band'});
  /** @type {?{x: number, from: number, moves: boolean, dragged: boolean}} */
  let press = null;

  canvas.addEventListener('pointerdown', event => {
    if (event.button !== 0)
      return;
    const time = scaleNow().time(event.offsetX);
    const grabs = overview && !range.whole && time > range.from && time < range.to;
    press = {x: event.offsetX, from: range.from, moves: grabs || event.shiftKey, dragged: false};
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', event => {
    if (!press || (!press.dragged && Math.abs(event.offsetX - press.x) < 4))
      return;
    press.dragged = true;
    const scale = scaleNow();
    if (press.moves) {
      const moved = (event.offsetX - press.x) * scale.pixelNs * (overview ? 1 : -1);
      return range.pan(press.from + moved - range.from);
    }
    const [a, b] = [press.x, event.offsetX].map(x => scale.x(scale.time(x)));
    const {left, top, height} = canvas.getBoundingClientRect();
    Object.assign(band.style, {
      left: `${left + Math.min(a, b)}px`,
      width: `${Math.abs(a - b)}px`,
      top: `${top}px`,
      height: `${height}px`,
    });
    document.body.append(band);
  });
  canvas.addEventListener('pointerup', event => {
    if (press && !press.dragged)
      clicked(event.offsetX, event.offsetY);
    if (!press || !press.dragged || press.moves)
      return;
    const [a, b] = [press.x, event.offsetX].map(x => scaleNow().time(x));
    if (a !== b)
      range.choose(Math.min(a, b), Math.max(a, b));
  });
  canvas.addEventListener('lostpointercapture', () => {
    press = null;
    band.remove();
  });
  canvas.addEventListener('dblclick', () => range.reset());
  canvas.addEventListener('wheel', event => {
    const [across, down] = [event.deltaX, event.deltaY].map(d => event.deltaMode ? d * 30 : d);
    if (event.ctrlKey || event.metaKey)
      range.zoom(2 ** (down / 200), overview ? undefined : scaleNow().time(event.offsetX));
    else if (Math.abs(across) > Math.abs(down))
      range.pan(across * new TimeScale(range).pixelNs);
    else
      return;
    event.preventDefault();
  }, {passive: false});
}

/**
 * W and S zoom about the pointer, A and D move, and Escape shows all.
 * @param {ChosenRange} range
 */
export function addKeys(range) {
  /** @type {?number} */
  let pointerX = null;
  addEventListener('pointermove', event => {
    const overTime = event.target instanceof Element && event.target.matches('.timed');
    pointerX = overTime ? event.offsetX : null;
  });
  const fixed = () => pointerX === null ? undefined : new TimeScale(range).time(pointerX);
  const actions = new Map([
    ['w', () => range.zoom(2 / 3, fixed())],
    ['s', () => range.zoom(3 / 2, fixed())],
    ['a', () => range.pan(-range.length / 8)],
    ['d', () => range.pan(range.length / 8)],
    ['escape', () => range.reset()],
  ]);
  addEventListener('keydown', event => {
    const action = actions.get(event.key.toLowerCase());
    const typing = event.target instanceof HTMLInputElement;
    if (action && !typing && !event.ctrlKey && !event.metaKey && !event.altKey)
      action();
  });
}
