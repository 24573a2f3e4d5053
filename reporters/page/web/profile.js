// The section on calls or samples: a flame graph and a flat profile, with one search for both.

import {moduleOf} from './data.js';
import {addSection, badge, choice, element, fill, note, searchBox} from './dom.js';
import {Flame} from './flame.js';
import {amount, capital, counted, duration, percent} from './format.js';
import {profileSums} from './slices.js';
import {SortedTable} from './table.js';

/** @typedef {import('./data.js').Profile} Profile */
/** @typedef {import('./table.js').Column<number>} FlatColumn */

/**
 * @param {Profile} profile
 * @param {Float64Array[]} sums
 * @param {{position: number, all: number}} chosen The weight that shares are of.
 * @param {string} sign
 */
function flatColumns(profile, sums, chosen, sign) {
  /** @returns {FlatColumn} */
  const column =
      (/** @type {string} */ title, /** @type {number} */ position, unit = '', scale = 1) => ({
        title,
        key: row => sums[position][row],
        show: row => amount(Math.round(sums[position][row]) * scale, unit),
        signs: () => sign,
      });
  const share = (/** @type {number} */ row) => sums[1 + 2 * chosen.position][row] / chosen.all;
  /** @type {FlatColumn[]} */
  const columns = [{title: 'function', text: true, key: row => profile.symbols.names[row]}];
  if (profile.symbols.modules.some(Boolean))
    columns.push({title: 'module', text: true, key: row => moduleOf(profile, row)});
  if (profile.weights[0].unit !== '')
    columns.push(column(profile.counted, 0));
  columns.push({title: 'self %', key: share, show: row => percent(share(row)), bar: share});
  return columns.concat(profile.weights.flatMap(
      ({title, unit, scale}, i) => [column(`self ${title}`, 1 + 2 * i, unit, scale),
          column(`total ${title}`, 2 + 2 * i, unit, scale)]));
}

/** @param {Profile} profile @param {import('./range.js').ChosenRange} range */
export function addProfile(profile, range) {
  const {weights, symbols: {names}} = profile;
  const sumsNow = profileSums(profile, range);
  let chosen = 0;
  let sought = '';
  const found = element('output', {class: 'hint'});
  const section = addSection(profile.counted, capital(profile.counted),
      choice(weights.map(weight => `By ${weight.title}`), position => {
        chosen = position;
        update();
      }), found, searchBox('Search functions', text => {
        sought = text;
        update();
      }));
  const flame = new Flame(section, profile);
  const notes = section.appendChild(note());
  /** @type {SortedTable<number>} */
  const table = new SortedTable(section, 'self %', 12);
  const marked = weights.filter(weight => weight.marks);
  section.append(
      note(...marked.flatMap(weight => [capital(weight.title), badge(weight.marks), ' '])));

  function update() {
    const {paths: [counts, ...selves], flat: sums, prorated} = sumsNow();
    const matches = names.map(name => name.toLowerCase().includes(sought));
    flame.weigh(weights[chosen], counts, selves[chosen]);
    flame.matches = sought ? matches : null;
    flame.draw();

    const rows = [...sums[0].keys()].filter(row => matches[row] && sums.some(sum => sum[row] > 0));
    table.show(
        flatColumns(profile, sums, {position: chosen, all: flame.total[0]}, prorated ? '≈' : ''),
        rows);
    fill(found,
        sought ? [`${counted(rows.length, 'function')}: ${flame.weighed(flame.matched())}`] :
                 [badge(weights[chosen].marks)]);
    const slice = duration((range.all.to - range.all.from) / profile.slices);
    fill(notes, [
      'Click a function to zoom to it, and again to zoom out. ',
      ...profile.notes.map(text => `${text} `),
      prorated &&
          element('strong', {},
              `≈ Estimated: the page holds slices of ${
                  slice}, and those at the range's ends are prorated.`),
    ]);
  }
  update();
  range.on('settled', update);
}
