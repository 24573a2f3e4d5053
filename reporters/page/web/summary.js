// The totals of the chosen range: the leading figures, and a row for each target.

import {addSection, badge, element, fill, keyed, note} from './dom.js';
import {amount, capital, counted} from './format.js';
import {signsNote, SortedTable} from './table.js';
import {Bins, knownMeasures, leadingRow, levelOf, rowColor, rowLabel} from './ticks.js';

/** @typedef {import('./data.js').TickRow} TickRow */
/** @typedef {import('./table.js').Column<TickRow>&{marks?: string}} SummaryColumn */

/**
 * Any total other than a sum says what it is, so that a mean is not taken for a count.
 * @param {import('./data.js').Measure} measure
 */
function totalTitle({title, total}) {
  return {sum: '', mean: 'mean ', min: 'lowest ', max: 'highest ', last: 'last '}[total] + title;
}

/** @param {import('./data.js').Ticks} ticks @param {?Bins} bins Null for all the time. */
function figureColumns(ticks, bins) {
  const seconds = bins ? bins.seconds : ticks.seconds.reduce((a, b) => a + b);
  return knownMeasures(ticks).flatMap(position => {
    const measure = ticks.measures[position];
    const gap = bins && bins.parts.some(({bin}) => measure.gaps.includes(bin));
    /** @returns {SummaryColumn} */
    const column = (/** @type {{title: string, unit: string}} */ {title, unit}, divisor = 1) => {
      const key = (/** @type {TickRow} */ row) => {
        const total = bins ? bins.total(row, position) : row.totals[position];
        if (total === null)
          return null;
        return unit === '' && measure.total === 'sum' && total > 100 ? Math.round(total) :
                                                                       total / divisor;
      };
      const signs = (/** @type {TickRow} */ row) =>
          (bins && !gap ? row.signs[position].replace('+', '') : row.signs[position]) +
          (bins && bins.prorated ? '≈' : '');
      const show = (/** @type {TickRow} */ row) => amount(key(row), unit);
      return {title, key, signs, show, marks: measure.marks};
    };
    const hasPower = measure.unit === 'J' && measure.total === 'sum';
    const whole = column({
      title: measure.derived && !bins ? measure.title : totalTitle(measure),
      unit: measure.unit
    });
    return hasPower ? [whole, column(levelOf(measure), seconds)] : [whole];
  });
}

/** @param {SummaryColumn} column @param {TickRow} row */
function card(column, row) {
  const prorated = column.signs && column.signs(row).includes('≈');
  return element('div', {class: 'card'},
      element(
          'span', {}, column.title.replace(/^(energy|power)$/, capital), badge(column.marks || '')),
      element('b', {}, prorated ? '≈ ' : '', column.show ? column.show(row) : ''));
}

/** @param {import('./data.js').Ticks} ticks @param {import('./range.js').ChosenRange} range */
export function addSummary(ticks, range) {
  const leader = leadingRow(ticks);
  const section =
      addSection('summary', 'Summary', element('span', {class: 'hint'}, rowLabel(ticks, leader)));
  const cards = section.appendChild(element('div', {class: 'cards'}));
  /** @type {SortedTable<TickRow>} */
  const table = new SortedTable(section, totalTitle(ticks.measures[knownMeasures(ticks)[0]]), 8);
  const notes = section.appendChild(note());
  const isTarget = (/** @type {TickRow} */ row) => row.role === 'charted' || row.role === 'listed';
  /** @type {SummaryColumn} */
  const names = {
    title: 'target',
    text: true,
    key: row => rowLabel(ticks, row),
    show: row => keyed(row.role === 'listed' ? 'rest' : rowColor(ticks, row), rowLabel(ticks, row)),
  };

  const update = () => {
    const bins = range.whole ? null : new Bins(ticks, range);
    const columns = figureColumns(ticks, bins);
    const targets = ticks.rows.filter(row => isTarget(row) && (range.whole || row.points));
    const known = columns.filter(column => leader.totals.length > 0 && column.key(leader) !== null);
    fill(cards, known.slice(0, 6).map(column => card(column, leader)));
    table.show([names, ...columns], targets,
        ticks.rows.filter(row => !isTarget(row) && row.role !== 'rest'));
    const some =
        `Listed are the ${targets.length} busiest of ${counted(ticks.targets, 'target')}. `;
    fill(notes, [
      targets.length < ticks.targets && some,
      signsNote(ticks.legend, Boolean(bins && bins.prorated))
    ]);
  };
  update();
  range.on('settled', update);
}
