// The page of an experiment: for each measure, every command's runs beside their statistics.

import {Plot, whenInSight} from './chart_library.js';
import {addSection, element, keyed, note} from './dom.js';
import {amount, capital, grouped, roundAmount} from './format.js';
import {addTooltip, keepDrawn, themed} from './paint.js';

/** @typedef {import('./data.js').Experiment} Experiment */
/** @typedef {import('./data.js').Distribution} Distribution */

const commandHeight = 46;

/** @param {number} place */
function commandColor(place) {
  return `series-${place % 8}`;
}

/**
 * Spreads the dots of a row evenly, so that equal values do not hide each other.
 * @param {Distribution} runs
 * @param {number} place
 */
function dotsOf(runs, place) {
  return runs.values.map((x, i) => ({x, y: place + 0.56 * ((0.5 + i * 0.618034) % 1 - 0.5)}));
}

/** @param {Distribution[]} commands @returns {import('./chart_library.js').Dataset[]} */
function distributionDatasets(commands) {
  const ink = themed('ink');
  const point = (/** @type {?number} */ x, /** @type {number} */ y) =>
      ({x: x === null ? NaN : x, y});
  const lines = (/** @type {(runs: Distribution, y: number) => {x: number, y: number}[]} */ line) =>
      ({
        data: commands.flatMap((runs, y) => [...line(runs, y), point(null, y)]),
        showLine: true,
        pointRadius: 0,
        borderColor: ink
      });
  return [
    {
      data: commands.map((runs, y) => point(runs.mean, y)),
      pointStyle: 'rectRot',
      pointRadius: 6,
      backgroundColor: ink
    },
    {...lines((runs, y) => [point(runs.low, y), point(runs.high, y)]), borderWidth: 3},
    {
      ...lines((runs, y) => [point(runs.median, y - 0.36), point(runs.median, y + 0.36)]),
      borderWidth: 1
    },
    ...commands.map((runs, place) => ({
      data: dotsOf(runs, place),
      pointRadius: runs.values.length > 200 ? 2 : 3.5,
      borderWidth: 0,
      backgroundColor: `${themed(commandColor(place))}b0`,
    })),
  ];
}

/**
 * @param {Element} section
 * @param {Experiment} experiment
 * @param {Experiment['measures'][0]} measure
 */
function addDistributions(section, experiment, {unit, commands}) {
  const plot =
      new Plot(section, `Runs by ${commands[0].cells[0]}`, commands.length * commandHeight + 30);
  const label = (/** @type {number} */ place) => {
    const [name, room] =
        [experiment.commands[place], Math.floor(parseFloat(themed('gutter')) / 7.5)];
    return name.length > room ? `${name.slice(0, room - 1)}…` : name;
  };
  keepDrawn(whenInSight(plot.box, () => plot.draw(distributionDatasets(commands), {
    scales: {
      x: {
        grace: '4%',
        ticks:
            {maxRotation: 0, maxTicksLimit: 10, callback: value => roundAmount(Number(value), unit)}
      },
      y: {
        reverse: true,
        min: -0.5,
        max: commands.length - 0.5,
        afterBuildTicks: axis => axis.ticks = commands.map((_, value) => ({value})),
        afterFit: axis => axis.width = parseFloat(themed('gutter')),
        ticks: {
          autoSkip: false,
          crossAlign: 'far',
          color: themed('ink'),
          callback: value => label(Number(value))
        },
      },
    },
  })));
  addTooltip(plot.canvas, (x, y) => {
    const scales = plot.chart ? plot.chart.scales : null;
    const place = scales ? Math.round(Number(scales.y.getValueForPixel(y))) : -1;
    const runs = commands[place];
    if (!scales || !runs)
      return null;
    const distances = dotsOf(runs, place)
                          .map(dot => Math.hypot(scales.x.getPixelForValue(dot.x) - x,
                                   scales.y.getPixelForValue(dot.y) - y));
    const nearest = distances.indexOf(Math.min(...distances));
    const run = distances[nearest] < 8 ?
        [[`run ${runs.orders[nearest]}`, amount(runs.values[nearest], unit)]] :
        [];
    const rows = [
      ['mean', runs.cells[1]], ['median', amount(runs.median, unit)], ['runs', grouped(runs.runs)]
    ];
    return {title: experiment.commands[place], rows: [...run, ...rows]};
  });
}

/** @param {Experiment} experiment @param {Distribution[]} commands */
function statisticsTable(experiment, commands) {
  const line = (/** @type {'td'|'th'} */ tag, /** @type {Node|string} */ name,
      /** @type {string[]} */ cells) => element('tr', {}, element(tag, {class: 'text'}, name),
      ...cells.slice(1).map(cell => element(tag, {}, cell)));
  const lines =
      commands.map((runs, place) => line(
                       'td', keyed(commandColor(place), experiment.commands[place]), runs.cells));
  return element('div', {class: 'table'},
      element('table', {}, element('thead', {}, line('th', 'command', experiment.header)),
          element('tbody', {}, ...lines)));
}

/** @param {Experiment} experiment */
export function addExperiment(experiment) {
  const {commands, count, findings} = experiment;
  if (findings.length > 0)
    addSection('findings', 'Findings')
        .append(element('ul', {}, ...findings.map(text => element('li', {}, text))));
  document.body.append(note(
      'Each dot is a run. ◆ is the mean, the bar its 95% interval, and the thin line the median. ',
      commands.length < count &&
          element('strong', {},
              `Shown are the best ${commands.length} of ${grouped(count)} commands.`)));
  experiment.measures.forEach((measure, position) => {
    const titles = measure.commands.map(runs => runs.cells[0]);
    const title = titles.reduce((a, b) => b.length > a.length ? b : a);
    const section = addSection(`measure-${position}`, measure.unit ? capital(title) : title);
    addDistributions(section, experiment, measure);
    const thinned = measure.commands.find(runs => runs.values.length < runs.runs);
    if (thinned)
      section.append(note(element('strong', {},
          `Thinned to fit: ${
              grouped(thinned.values
                      .length)} runs of a command are drawn, evenly spaced by rank. The statistics are of all.`)));
    section.append(statisticsTable(experiment, measure.commands));
  });
}
