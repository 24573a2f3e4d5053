// The shape of the JSON that the C++ in the folder above writes. Times are nanoseconds from the
// recording's start, and null is unknown.

/**
 * @typedef {object} Recording
 * @property {string} title
 * @property {string[]} facts
 * @property {boolean} finished
 * @property {Anomaly[]} anomalies
 * @property {number} from
 * @property {number} to
 * @property {?Ticks} ticks
 * @property {?Threads} threads
 * @property {Profile[]} profiles
 */

/**
 * @typedef {object} Anomaly
 * @property {string} name
 * @property {number} count
 * @property {string} description
 * @property {'none'|'slight'|'serious'} loss
 */

/**
 * @typedef {object} Ticks Figures in bins, each of `joined` ticks.
 * @property {number[]} starts
 * @property {number[]} ends
 * @property {number[]} seconds
 * @property {number} joined
 * @property {number} targets How many there are, listed or not.
 * @property {string} legend
 * @property {Measure[]} measures
 * @property {TickRow[]} rows
 */

/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {string} unit
 * @property {'sum'|'mean'|'min'|'max'|'last'} total
 * @property {boolean} derived Its total for all the time is an expression of other totals.
 * @property {string} marks
 * @property {boolean} stacks Whether the targets add up, with nothing counted twice.
 * @property {number[]} gaps The bins in which some of it is unknown.
 */

/**
 * @typedef {object} TickRow
 * @property {'charted'|'listed'|'rest'|'targets'|'other'|'idle'|'machine'} role
 * @property {string} kind
 * @property {string} name
 * @property {(?number)[]} totals By measure.
 * @property {string[]} signs
 * @property {?(?number)[][]} points By measure and bin.
 */

/**
 * @typedef {object} Threads
 * @property {number} count How many there are, with a lane or not.
 * @property {boolean} switchesOnly
 * @property {string} legend
 * @property {{letters: string, group: number}[]} states
 * @property {string[]} functions
 * @property {(number|Thread)[]} wakers A number is a position in `lanes`.
 * @property {Lane[]} lanes
 */

/** @typedef {{name: string, tid: number}} Thread */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number} tid
 * @property {string} app
 * @property {(?number)[]} ns By group of states.
 * @property {?number} joules
 * @property {string} signs
 * @property {?number} wakeups
 * @property {?number} p99
 * @property {string} p99Signs
 * @property {?Thread} waker The most frequent.
 * @property {number} grain No mix is longer. 0 if there is none.
 * @property {string} pieces
 */

/**
 * @typedef {object} Profile Calls or samples, in equal slices of the page's time.
 * @property {string} counted "calls" or "samples".
 * @property {number} slices 0 if the input has no times.
 * @property {Weight[]} weights
 * @property {string[]} notes
 * @property {{names: string[], homes: number[], modules: string[]}} symbols By function, its name
 *     and its position in `modules`.
 * @property {number[]} callers By path. Each comes after its caller, and path 0 is the root.
 * @property {number[]} functions By path.
 * @property {number} listed How many functions, from the first, are in the flat profile.
 * @property {Cells} whole All the time as one slice.
 * @property {Cells} sliced
 */

/**
 * @typedef {object} Cells
 * @property {string} paths By path: the count, then each weight's self.
 * @property {string} flat By function: the count, then each weight's self and total.
 */

/** @typedef {{title: string, unit: string, scale: number, marks: string}} Weight */

/**
 * @typedef {object} Experiment
 * @property {string[]} facts
 * @property {string[]} findings
 * @property {string[]} header
 * @property {number} count How many commands there are, plotted or not.
 * @property {string[]} commands
 * @property {{unit: string, commands: Distribution[]}[]} measures
 */

/**
 * @typedef {object} Distribution
 * @property {string[]} cells As in `header`.
 * @property {number} runs
 * @property {?number} mean
 * @property {?number} low
 * @property {?number} high
 * @property {?number} median
 * @property {number[]} values Sorted. Fewer than `runs` if thinned.
 * @property {number[]} orders Each one's place among all runs.
 */

/** @returns {Recording|Experiment} */
export function readData() {
  return JSON.parse(String(document.querySelectorAll('#data')[0].textContent));
}

/** @param {Profile} profile @param {number} symbol */
export function moduleOf({symbols}, symbol) {
  return symbols.modules[symbols.homes[symbol]];
}

/**
 * Reads what PackedNumbers wrote.
 * @param {string} letters
 */
export function unpack(letters) {
  const numbers = [];
  let number = 0;
  let scale = 1;
  for (let i = 0; i < letters.length; i++) {
    const bits = (letters[i] === '!' ? 92 : letters.charCodeAt(i)) - 63;
    number += (bits & 31) * scale;
    scale *= 32;
    if (bits < 32) {
      numbers.push(number);
      number = 0;
      scale = 1;
    }
  }
  return numbers;
}
