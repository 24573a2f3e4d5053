// The section on threads: the timeline, and a table of where their time went.

import {addSection, element, fill, keyed, note, searchBox} from './dom.js';
import {amount, counted, duration, grouped} from './format.js';
import {groupNames, threadLabel} from './lanes.js';
import {signsNote, SortedTable} from './table.js';
import {Timeline} from './timeline.js';

/** @typedef {{lane: import('./data.js').Lane, ns: (?number)[], prorated: boolean}} ThreadRow */
/** @typedef {import('./table.js').Column<ThreadRow>} ThreadColumn */

/** @type {ThreadColumn[]} */
const nameColumns = [
  {title: 'thread', text: true, key: row => threadLabel(row.lane)},
  {title: 'application', text: true, key: row => row.lane.app},
];

/** @type {ThreadColumn[]} The page has these only for all its time. */
const wholeColumns = [
  {
    title: 'energy',
    key: ({lane}) => lane.joules,
    show: ({lane}) => amount(lane.joules, 'J'),
    signs: ({lane}) => lane.signs
  },
  {title: 'wakeups', key: ({lane}) => lane.wakeups, show: ({lane}) => amount(lane.wakeups, '')},
  {
    title: 'p99 latency',
    key: ({lane}) => lane.p99,
    show: ({lane}) => duration(lane.p99),
    signs: ({lane}) => lane.p99Signs
  },
  {
    title: 'woken most by',
    text: true,
    key: ({lane}) => lane.waker && threadLabel(lane.waker),
    show: ({lane}) => lane.waker ? threadLabel(lane.waker) : '–',
  },
];

/** @param {number} group @returns {ThreadColumn} */
function groupColumn(group) {
  return {
    title: groupNames[group],
    key: row => row.ns[group],
    show: row => duration(row.ns[group]),
    signs: row => row.prorated ? '≈' : '',
  };
}

/** @param {import('./data.js').Threads} threads @param {import('./range.js').ChosenRange} range */
function timelineNotes(threads, range) {
  const grains = threads.lanes.map(lane => lane.grain).filter(Boolean);
  const seconds = (/** @type {number} */ ns) => `${Number((ns / 1e9).toFixed(9))}s`;
  const finer =
      range.whole ? 'a shorter range' : `--from ${seconds(range.from)} --to ${seconds(range.to)}`;
  return [
    'Where states are too short to see, heights show their shares. Click a state for its waker; close up, arrows show all wakings. ',
    threads.switchesOnly &&
        'This recording has only switches, so it knows no wakers and no reasons for waits. ',
    threads.count > threads.lanes.length &&
        `Shown are the ${grouped(threads.lanes.length)} of ${
            grouped(threads.count)} threads that ran longest. `,
    grains.length > 0 &&
        element('strong', {},
            `Thinned to fit: in ${
                counted(
                    grains.length, 'thread')}, short states are joined into stretches of up to ` +
                `${
                    duration(Math.max(
                        ...grains))}, without their wakers. For more detail, write the page with ${
                    finer}.`),
  ];
}

/** @param {import('./lanes.js').Lanes} lanes @param {import('./range.js').ChosenRange} range */
export function addThreads(lanes, range) {
  const {threads} = lanes;
  const groups = [...groupNames.keys()].filter(group => threads.lanes.some(lane => lane.ns[group]));
  let shown = threads.lanes;
  const filter = searchBox('Filter threads', text => {
    shown = threads.lanes.filter(
        lane => `${lane.app}\n${threadLabel(lane)}`.toLowerCase().includes(text));
    timeline.show(shown);
    update();
  });
  const keys = groups.map(group => keyed(groupNames[group], groupNames[group]));
  const section =
      addSection('threads', 'Threads', element('span', {class: 'keys'}, ...keys), filter);
  const timeline = new Timeline(section, lanes, range);
  const notes = section.appendChild(note());
  /** @type {SortedTable<ThreadRow>} */
  const table = new SortedTable(section, 'running', 6);
  const legend = section.appendChild(note());

  function update() {
    const rows = range.whole ? shown.map(lane => ({lane, ns: lane.ns, prorated: false})) :
                               shown.map(lane => ({lane, ...lanes.total(lane, range)}))
                                   .filter(row => row.ns.some(Boolean));
    const more =
        wholeColumns.filter(column => range.whole && rows.some(row => column.key(row) !== null));
    table.show([...nameColumns, ...groups.map(groupColumn), ...more], rows);
    fill(notes, timelineNotes(threads, range));
    const binned = range.whole && rows.some(row => row.lane.p99Signs) ?
        '\n~ after a latency: within 0.4%' :
        '';
    legend.textContent =
        signsNote(range.whole ? threads.legend + binned : '', rows.some(row => row.prorated));
  }
  timeline.show(shown);
  update();
  range.on('settled', update);
}
