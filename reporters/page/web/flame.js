// The flame graph, with callers above and the heaviest callee on the left.

import {moduleOf} from './data.js';
import {element} from './dom.js';
import {amount, counted, grouped, percent} from './format.js';
import {addTooltip, blank, fitted, keepDrawn, themed} from './paint.js';

/**
 * @typedef {object} Box
 * @property {number} path
 * @property {number} x
 * @property {number} width
 * @property {number} depth
 * @property {boolean} [above] It is a caller of the one zoomed to.
 * @property {number} [narrow] It stands for so many callees of `path`, each too narrow to draw.
 */

const boxHeight = 20;

/** @param {string} name */
function hueOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++)
    hash = (Math.imul(hash, 31) + name.charCodeAt(i)) >>> 0;
  return (Math.imul(hash, 2654435761) >>> 8) % 360;
}

/**
 * Returns ever shorter forms of a name. One of C++ or Rust loses its arguments, then its scopes.
 * @param {string} name
 */
function shorterNames(name) {
  if (!name.includes('::') || name.includes('operator'))
    return [name];
  let bare = name.replace(/\(anonymous namespace\)::/g, '');
  for (let before = ''; bare !== before;)
    [before, bare] = [bare, bare.replace(/<[^<>]*>|\([^()]*\)/g, '')];
  const scopes =
      bare.replace(/( const| &+| \[clone [^\]]*\])+$/, '').replace(/^.* (?=\S+::)/, '').split('::');
  return [name, ...scopes.map((_, first) => scopes.slice(first).join('::')).filter(Boolean)];
}

export class Flame {
  /** @param {Element} parent @param {import('./data.js').Profile} profile */
  constructor(parent, profile) {
    this.profile = profile;
    this.canvas = element('canvas', {role: 'img', 'aria-label': 'Flame graph'});
    this.scroller =
        parent.appendChild(element('div', {class: 'scroller flame', tabindex: '0'}, this.canvas));
    /** @type {number[][]} */
    this.callees = profile.callers.map(() => []);
    profile.callers.forEach((caller, path) => path > 0 && this.callees[caller].push(path));
    this.weight = profile.weights[0];
    this.counts = this.self = this.total = new Float64Array(profile.callers.length);
    this.focus = 0;
    /** @type {?boolean[]} By function. */
    this.matches = null;
    /** @type {Box[]} */
    this.boxes = [];

    keepDrawn(() => this.draw());
    this.canvas.addEventListener('click', event => {
      const box = this.boxAt(event.offsetX, event.offsetY);
      this.focus = box && box.path !== this.focus ? box.path : 0;
      this.scroller.scrollTop = 0;
      this.draw();
    });
    addTooltip(this.canvas, (x, y) => {
      const box = this.boxAt(x, y);
      if (box && box.narrow)
        return {title: `${counted(box.narrow, 'callee')} too narrow to draw`, rows: []};
      return box ? this.describe(box.path) : null;
    });
  }

  /**
   * @param {import('./data.js').Weight} weight
   * @param {Float64Array} counts
   * @param {Float64Array} self
   */
  weigh(weight, counts, self) {
    const total = self.slice();
    for (let path = total.length - 1; path > 0; path--)
      total[this.profile.callers[path]] += total[path];
    Object.assign(this, {weight, counts, self, total});
    if (total[this.focus] === 0)
      this.focus = 0;
  }

  /** The weight in or under the functions that match, with none counted twice. */
  matched() {
    const {callers, functions} = this.profile;
    const within = new Uint8Array(callers.length);
    let sum = 0;
    for (let path = 1; this.matches && path < callers.length; path++) {
      within[path] = within[callers[path]] || Number(this.matches[functions[path]]);
      sum += within[path] * this.self[path];
    }
    return sum;
  }

  /** @param {number} figure */
  weighed(figure) {
    return `${amount(figure * this.weight.scale, this.weight.unit)} (${
        percent(figure / this.total[0])})`;
  }

  /** @param {number} path */
  nameOf(path) {
    return path === 0 ? 'all' : this.profile.symbols.names[this.profile.functions[path]];
  }

  /** @param {number} width */
  layOut(width) {
    const [mostAbove, deepest] = [6, 400];
    const above = [];
    for (let path = this.focus; path !== 0;)
      above.unshift(path = this.profile.callers[path]);
    above.splice(1, above.length - mostAbove);
    /** @type {Box[]} */
    const boxes = above.map((path, depth) => ({path, x: 0, width, depth, above: true}));
    boxes.push({path: this.focus, x: 0, width, depth: above.length});
    for (let i = above.length; i < boxes.length && boxes[i].depth < deepest; i++) {
      if (!boxes[i].narrow)
        boxes.push(...this.calleeBoxes(boxes[i], width / this.total[this.focus]));
    }
    return boxes;
  }

  /** @param {Box} caller @param {number} scale Pixels for each unit of weight. */
  calleeBoxes(caller, scale) {
    const boxes = [];
    const rest = {path: caller.path, x: caller.x, width: 0, depth: caller.depth + 1, narrow: 0};
    for (const path of this.callees[caller.path].sort((a, b) => this.total[b] - this.total[a])) {
      const width = this.total[path] * scale;
      if (width >= 1) {
        boxes.push({path, x: rest.x, width, depth: rest.depth});
        rest.x += width;
      } else if (width > 0) {
        rest.width += width;
        rest.narrow++;
      }
    }
    return rest.width >= 1 ? [...boxes, rest] : boxes;
  }

  draw() {
    this.boxes = this.layOut(this.canvas.clientWidth);
    const pen = blank(this.canvas, (this.boxes[this.boxes.length - 1].depth + 1) * boxHeight);
    const [tone, ink, muted, quiet, found, grey] =
        ['flame-tone', 'ink', 'muted', 'panel', 'found', 'idle'].map(themed);
    for (const {path, x, width, depth, above, narrow} of this.boxes) {
      const name = narrow ? `[${grouped(narrow)} more]` : this.nameOf(path);
      const matches =
          this.matches && path > 0 && !narrow && this.matches[this.profile.functions[path]];
      const dim = !matches && (this.matches || above || path === 0);
      const own = name.startsWith('[') ? grey : `hsl(${hueOf(name)} ${tone})`;
      const color = matches ? found : own;
      pen.fillStyle = dim ? quiet : color;
      pen.fillRect(x, depth * boxHeight, width > 2 ? width - 1 : width, boxHeight - 1);
      if (width < 24)
        continue;
      const y = depth * boxHeight + boxHeight / 2;
      const forms = shorterNames(name);
      const label = forms.find(form => pen.measureText(form).width <= width - 8) ||
          fitted(pen, forms[forms.length - 1], width - 8);
      pen.fillStyle = dim ? muted : ink;
      pen.fillText(label, x + 4, y);
      const figure = amount(this.total[path] * this.weight.scale, this.weight.unit);
      const figureX = x + width - 6 - pen.measureText(figure).width;
      pen.globalAlpha = 0.7;
      if (!narrow && figureX > x + 20 + pen.measureText(label).width)
        pen.fillText(figure, figureX, y);
      pen.globalAlpha = 1;
    }
  }

  /** @param {number} x @param {number} y */
  boxAt(x, y) {
    return this.boxes.find(
        box => box.depth === Math.floor(y / boxHeight) && x >= box.x && x < box.x + box.width);
  }

  /** @param {number} path */
  describe(path) {
    const module = path > 0 && moduleOf(this.profile, this.profile.functions[path]);
    const rows =
        [['total', this.weighed(this.total[path])], ['self', this.weighed(this.self[path])]];
    if (this.counts[path] > 0)
      rows.push([this.profile.counted, amount(Math.round(this.counts[path]), '')]);
    return {title: this.nameOf(path), rows: module ? [...rows, ['in', module]] : rows};
  }
}
