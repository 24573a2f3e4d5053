// Puts the page together from the sections that have data.

import {addCharts} from './charts.js';
import {readData} from './data.js';
import {addSection, element, note} from './dom.js';
import {addExperiment} from './experiment.js';
import {capital, grouped} from './format.js';
import {Lanes} from './lanes.js';
import {addOverview} from './overview.js';
import {addProfile} from './profile.js';
import {ChosenRange} from './range.js';
import {profileActivity} from './slices.js';
import {addSummary} from './summary.js';
import {addThreads} from './threads.js';
import {knownMeasures, ticksActivity} from './ticks.js';

/** @param {string} title @param {string[]} facts @param {import('./dom.js').Child[]} remarks */
function addHeader(title, facts, remarks = []) {
  document.title = `${title} · Ergon`;
  document.body.append(
      element('header', {}, element('h1', {}, title), note(facts.join(' · ')), ...remarks));
}

/** @param {import('./data.js').Recording} recording */
function remarksOn({finished, anomalies}) {
  const warning = (/** @type {string} */ text) => element('p', {class: 'warning'}, text);
  const [serious, slight] =
      ['serious', 'slight'].map(kind => anomalies.filter(({loss}) => loss === kind)
                                    .map(({name, count}) => `${name} ${grouped(count)}`)
                                    .join(', '));
  return [
    !finished &&
        warning(
            'This recording was still being written or was cut short, so its last second may be missing and its losses are unknown.'),
    serious && warning(`Some data was lost: ${serious}. The end of the page says more.`),
    slight && note(`A few context switches went unseen: ${slight}.`),
  ];
}

/** @param {import('./data.js').Recording['anomalies']} anomalies */
function addAnomalies(anomalies) {
  const items = anomalies.map(
      ({name, count, description}) =>
          element('li', {}, element('b', {}, `${name} ${grouped(count)}`), `: ${description}`));
  addSection('anomalies', 'Lost, skipped or repaired in the whole recording')
      .append(element('ul', {}, ...items));
}

/** @param {import('./data.js').Recording} recording */
function addRecording(recording) {
  const {threads, profiles} = recording;
  const ticks =
      recording.ticks && knownMeasures(recording.ticks).length > 0 ? recording.ticks : null;
  const range = new ChosenRange(recording.from, recording.to);
  const lanes = threads && new Lanes(threads);
  const timed = profiles.find(profile => profile.slices > 0);
  addHeader(recording.title, recording.facts, remarksOn(recording));
  // A few long ticks say less of when things happened than threads or calls do.
  const fine = ticks && (ticks.starts.length >= 50 || !(lanes || timed));
  const activity = (ticks && fine && ticksActivity(ticks, range.all, knownMeasures(ticks)[0])) ||
      (lanes && lanes.activity(range.all)) || (timed && profileActivity(timed));
  if (activity)
    addOverview(range, {...activity, title: capital(activity.title)});
  if (ticks) {
    addSummary(ticks, range);
    addCharts(ticks, range, lanes || profiles.length > 0 ? 2 : 6);
  }
  if (lanes)
    addThreads(lanes, range);
  for (const profile of profiles)
    addProfile(profile, range);
  if (recording.anomalies.length > 0)
    addAnomalies(recording.anomalies);
}

const pageData = readData();
if ('commands' in pageData) {
  addHeader(pageData.count > 1 ? `${pageData.count} commands compared` : pageData.commands[0],
      pageData.facts);
  addExperiment(pageData);
} else {
  addRecording(pageData);
}
document.body.classList.add('drawn');
