// Chart.js, which the page holds in a script of its own.

import {element} from './dom.js';
import {fontFamily, themed} from './paint.js';

/** @typedef {import('chart.js').ChartDataset<'scatter'>} Dataset */

/** @type {typeof import('chart.js').Chart} */
const ChartJs = Reflect.get(window, 'Chart');

/** A chart of points and lines whose size, events and tooltip are the caller's. */
export class Plot {
  /** @param {Element} parent @param {string} label @param {number} height */
  constructor(parent, label, height) {
    this.canvas = element('canvas', {role: 'img', 'aria-label': label});
    this.box = parent.appendChild(element('div', {class: 'plot'}, this.canvas));
    this.box.style.height = `${height}px`;
    /** @type {?import('chart.js').Chart<'scatter'>} */
    this.chart = null;
  }

  /**
   * @param {Dataset[]} datasets Earlier ones are in front.
   * @param {import('chart.js').ChartOptions<'scatter'>} own
   */
  draw(datasets, own) {
    ChartJs.defaults.color = themed('muted');
    ChartJs.defaults.borderColor = themed('grid');
    ChartJs.defaults.font.family = fontFamily;
    /** @type {import('chart.js').ChartOptions<'scatter'>} */
    const options = {
      animation: false,
      responsive: false,
      maintainAspectRatio: false,
      parsing: false,
      events: [],
      plugins: {legend: {display: false}, tooltip: {enabled: false}},
      ...own,
    };
    const size = `${this.box.clientWidth} ${devicePixelRatio} ${themed('ink')}`;
    if (this.chart && size === this.size) {
      this.chart.data.datasets = datasets;
      this.chart.options = options;
      return this.chart.update();
    }
    if (this.chart)
      this.chart.destroy();
    /** @type {string|undefined} */
    this.size = size;
    this.canvas.width = this.box.clientWidth;
    this.canvas.height = this.box.clientHeight;
    this.canvas.style.width = `${this.box.clientWidth}px`;
    this.chart = new ChartJs(this.canvas, {type: 'scatter', data: {datasets}, options});
  }
}

/**
 * Draws only what is in or near the window, and the rest once it gets there.
 * @param {Element} box
 * @param {() => void} draw
 */
export function whenInSight(box, draw) {
  let stale = false;
  const check = () => {
    const {top, bottom} = box.getBoundingClientRect();
    if (stale && box.clientWidth > 0 && top < innerHeight + 600 && bottom > -600) {
      stale = false;
      draw();
    }
  };
  new IntersectionObserver(check, {rootMargin: '500px'}).observe(box);
  return () => {
    stale = true;
    check();
  };
}
