// Power and counters over time: a chart for each measure.

import {Plot, whenInSight} from './chart_library.js';
import {addSection, badge, element, keyed, note, toggle} from './dom.js';
import {amount, capital, grouped, moment, roundAmount} from './format.js';
import {addGestures} from './gestures.js';
import {addTooltip, keepDrawn, themed} from './paint.js';
import {TimeScale} from './range.js';
import {Bins, knownMeasures, levelOf, rowColor, rowLabel} from './ticks.js';

/** @typedef {import('./data.js').Ticks} Ticks */
/** @typedef {import('./data.js').TickRow} TickRow */
/** @typedef {{from: number, to: number, bins: Bins}} Step */

/**
 * Joins the bins in sight into steps of three pixels or more.
 * @param {Ticks} ticks
 * @param {TimeScale} scale
 */
function stepsOf(ticks, scale) {
  const inSight = new Bins(ticks, scale).parts.map(({bin}) => bin);
  const joined = Math.ceil(3 * inSight.length / (scale.right - scale.left));
  /** @type {Step[]} */
  const steps = [];
  for (let i = 0; i < inSight.length; i += joined) {
    const last = inSight[Math.min(i + joined, inSight.length) - 1];
    const span = {from: ticks.starts[inSight[i]], to: ticks.ends[last]};
    steps.push({...span, bins: new Bins(ticks, span, inSight[i])});
  }
  return steps;
}

/**
 * Returns the rows that are stacked, and those that are lines.
 * @param {Ticks} ticks
 * @param {number} measure
 */
function rowsOfChart(ticks, measure) {
  const withRoles = (/** @type {string[]} */...roles) => ticks.rows.filter(
      row => roles.includes(row.role) && (row.role === 'rest' || row.totals[measure] !== null));
  if (!ticks.measures[measure].stacks)
    return {stacked: [], lines: withRoles('charted', 'targets', 'other', 'idle', 'machine')};
  return {stacked: withRoles('charted', 'rest', 'other', 'idle'), lines: withRoles('machine')};
}

/**
 * @param {Step[]} steps
 * @param {(?number)[]} levels
 * @returns {import('./chart_library.js').Dataset}
 */
function staircase(steps, levels) {
  const data = steps.flatMap(({from, to}, i) => {
    const y = levels[i] === null ? NaN : Number(levels[i]);
    const missing = i > 0 && from - steps[i - 1].to > (to - from) / 10;
    return [...missing ? [{x: from, y: NaN}] : [], {x: from, y}, {x: to, y}];
  });
  return {data, showLine: true, pointRadius: 0, borderWidth: 0, tension: 0};
}

/** @param {Ticks} ticks @param {number} measure @param {Step[]} steps */
function datasetsOf(ticks, measure, steps) {
  const {stacked, lines} = rowsOfChart(ticks, measure);
  const levels = (/** @type {TickRow} */ row) => steps.map(step => step.bins.level(row, measure));
  const color = (/** @type {TickRow} */ row) => themed(rowColor(ticks, row));
  const tops = steps.map(() => 0);
  const stack = (/** @type {TickRow} */ row) =>
      levels(row).map((level, i) => level === null ? null : tops[i] += level);
  const gaps = new Set(ticks.measures[measure].gaps);
  const unknown = steps.map(step => step.bins.parts.some(({bin}) => gaps.has(bin)) ? 1 : null);
  return [
    ...lines.map(
        row => ({...staircase(steps, levels(row)), borderColor: color(row), borderWidth: 1.5})),
    ...stacked.map(
        row => ({...staircase(steps, stack(row)), backgroundColor: color(row), fill: 'origin'})),
    {
      ...staircase(steps, unknown),
      backgroundColor: themed('unknown'),
      fill: 'origin',
      yAxisID: 'unknown'
    },
  ];
}

/**
 * @param {TimeScale} scale
 * @param {string} unit
 * @returns {import('chart.js').ChartOptions<'scatter'>}
 */
function axesOf(scale, unit) {
  return {
    layout: {autoPadding: false, padding: {right: document.body.clientWidth - scale.right}},
    scales: {
      x: {
        min: scale.from,
        max: scale.to,
        ticks: {display: false},
        grid: {drawTicks: false},
        afterBuildTicks: axis => axis.ticks = scale.marks().map(value => ({value})),
      },
      y: {
        beginAtZero: true,
        ticks: {maxTicksLimit: 4, callback: value => roundAmount(Number(value), unit)},
        afterFit: axis => axis.width = scale.left,
      },
      unknown: {axis: 'y', display: false, min: 0, max: 1},
    },
  };
}

/**
 * @param {Element} section
 * @param {Ticks} ticks
 * @param {number} measure
 * @param {import('./range.js').ChosenRange} range
 * @param {boolean} open
 * @returns {HTMLButtonElement} What opens and closes it.
 */
function addChart(section, ticks, measure, range, open) {
  const {marks, stacks, total} = ticks.measures[measure];
  const {title, unit} = levelOf(ticks.measures[measure]);
  const overlap = !stacks && total === 'sum' &&
      element('span', {class: 'hint'}, 'not stacked, as targets overlap');
  const track = section.appendChild(element('div', {class: 'track'},
      element('h3', {}, title === 'power' ? capital(title) : title, badge(marks), overlap)));
  const opener = toggle(title, open, on => track.hidden = !on);
  const plot = new Plot(track, `${title} over time`, unit === 'W' ? 130 : 90);
  plot.canvas.classList.add('timed');
  /** @type {Step[]} */
  let steps = [];
  const draw = whenInSight(plot.box, () => {
    const scale = new TimeScale(range);
    steps = stepsOf(ticks, scale);
    plot.draw(datasetsOf(ticks, measure, steps), axesOf(scale, unit));
  });
  keepDrawn(draw);
  range.on('moved', draw);
  addGestures(plot.canvas, range);
  addTooltip(plot.canvas, x => {
    const scale = new TimeScale(range);
    const step = steps.find(({from, to}) => from <= scale.time(x) && scale.time(x) <= to);
    if (!step || x < scale.left)
      return null;
    const {stacked, lines} = rowsOfChart(ticks, measure);
    const rows = [...stacked, ...lines].map(row => {
      const level = step.bins.level(row, measure);
      return [
        keyed(rowColor(ticks, row), rowLabel(ticks, row)),
        level === null ? 'unknown' : amount(level, unit)
      ];
    });
    const ends = [step.from, step.to].map(ns => moment(ns, (step.to - step.from) / 10));
    return {title: `${title}, ${ends.join(' to ')}`, rows};
  });
  return opener;
}

/**
 * @param {Ticks} ticks
 * @param {import('./range.js').ChosenRange} range
 * @param {number} shown So many charts are open at first.
 */
export function addCharts(ticks, range, shown) {
  const known = knownMeasures(ticks);
  const active = known.filter(measure => ticks.rows.some(row => row.totals[measure]));
  const drawn =
      new Set(active.flatMap(measure => Object.values(rowsOfChart(ticks, measure)).flat()));
  const keys = ticks.rows.filter(row => drawn.has(row))
                   .map(row => keyed(rowColor(ticks, row), rowLabel(ticks, row)));
  if (active.some(measure => ticks.measures[measure].gaps.length > 0))
    keys.push(keyed('unknown', 'unknown, in whole or in part'));
  if (active.length === 0)
    return;
  const section =
      addSection('charts', 'Power and counters', element('span', {class: 'keys'}, ...keys));
  const switches =
      active.map((measure, position) => addChart(section, ticks, measure, range, position < shown));
  if (switches.length > 1)
    section.append(
        element('div', {class: 'switches', role: 'group', 'aria-label': 'Charts'}, ...switches));
  const titles = (/** @type {number[]} */ some) =>
      some.map(measure => ticks.measures[measure].title).join(', ');
  const zero = titles(known.filter(measure => !active.includes(measure)));
  const unknown = titles([...ticks.measures.keys()].filter(measure => !known.includes(measure)));
  section.append(note(ticks.joined > 1 &&
          `Thinned to fit: each step joins ${grouped(ticks.joined)} ticks or more. `,
      zero && `Always 0: ${zero}. `, unknown && `Unknown throughout: ${unknown}.`));
}
