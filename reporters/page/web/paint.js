// What all canvases share: the theme's colours, sharp pixels, text that fits, and one tooltip.

import {element, fill} from './dom.js';

export const fontFamily = 'system-ui, sans-serif';

/** @param {string} name The name of a variable in style.css. */
export function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Calls `draw` now, and whenever the width or the theme changes.
 * @param {() => void} draw
 */
export function keepDrawn(draw) {
  let drawn = '';
  const check = () => {
    const now = `${document.body.clientWidth} ${devicePixelRatio} ${themed('ink')}`;
    if (now !== drawn)
      draw();
    drawn = now;
  };
  check();
  new ResizeObserver(() => requestAnimationFrame(check)).observe(document.body);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', check);
}

/**
 * Clears a canvas, and gives it a height.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
export function blank(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${fontFamily}`;
  pen.textBaseline = 'middle';
  return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} room */
export function fitted(pen, text, room) {
  let kept = Math.min(text.length, Math.floor(room / 4));
  for (; kept > 2 || kept === text.length; kept--) {
    const shown = kept < text.length ? `${text.slice(0, kept)}…` : text;
    const width = pen.measureText(shown).width;
    if (width <= room)
      return shown;
    kept = Math.min(kept, Math.ceil(kept * room / width) + 1);
  }
  return '';
}

/** @typedef {{title: string, rows: import('./dom.js').Child[][]}} Tip */

/** @param {Tip} tip */
export function tipContent(tip) {
  const rows = tip.rows.map(row => element('tr', {}, ...row.map(cell => element('td', {}, cell))));
  return [element('b', {}, tip.title), element('table', {}, ...rows)];
}

const tooltip = element('div', {id: 'tooltip', role: 'tooltip', hidden: ''});

/** @param {HTMLElement} area @param {(x: number, y: number) => ?Tip} describe */
export function addTooltip(area, describe) {
  document.body.append(tooltip);
  area.addEventListener('pointermove', event => {
    const tip = event.buttons === 0 ? describe(event.offsetX, event.offsetY) : null;
    tooltip.hidden = !tip;
    if (!tip)
      return;
    fill(tooltip, tipContent(tip));
    const place =
        (/** @type {number} */ at, /** @type {number} */ size, /** @type {number} */ room) =>
            `${Math.max(0, at + size + 30 < room ? at + 14 : at - size - 14)}px`;
    tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
  });
  for (const type of ['pointerleave', 'pointerup', 'wheel'])
    area.addEventListener(type, () => tooltip.hidden = true, {passive: true});
}
