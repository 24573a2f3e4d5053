// Writes figures for people, as Ergon's tables do.

/** @param {?number} value @param {string} unit */
export function amount(value, unit) {
  if (value === null || !Number.isFinite(value))
    return '–';
  if (value === 0 || (unit === '' && Number.isInteger(value) && Math.abs(value) < 1e6))
    return `${grouped(value)} ${unit}`.trim();
  if (unit === 's' && value >= 999.95)
    return value < 1e6 ? `${value.toFixed(0)} s` : `${(value / 3600).toFixed(0)} h`;
  const thousands = Math.floor(Math.log10(Math.abs(value) / 0.99995) / 3);
  const least = ['s', 'J', 'W', 'Hz'].includes(unit) ? -3 : 0;
  const most = least < 0 || unit === '' || unit === '/s' ? 5 : 0;
  const power = Math.min(most, Math.max(least, thousands));
  const prefix = ['n', 'µ', 'm', '', 'k', 'M', 'G', 'T', 'P'][power + 3];
  return `${(value / 1000 ** power).toPrecision(4)} ${prefix}${unit}`.trim();
}

/**
 * The same without zeros at the end, for an axis.
 * @param {number} value
 * @param {string} unit
 */
export function roundAmount(value, unit) {
  return amount(value, unit).replace(/(\.\d*?)0+(?= |$)/, '$1').replace(/\.(?= |$)/, '');
}

/** @param {?number} ns */
export function duration(ns) {
  return amount(ns === null ? null : ns / 1e9, 's');
}

/** @param {number} count */
export function grouped(count) {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** @param {number} count @param {string} thing */
export function counted(count, thing) {
  return `${grouped(count)} ${thing}${count === 1 ? '' : 's'}`;
}

/** @param {?number} share */
export function percent(share) {
  if (share === null || !Number.isFinite(share))
    return '–';
  return share > 0 && share < 0.0005 ? '<0.1%' : `${(100 * share).toFixed(1)}%`;
}

/**
 * Returns a time into the recording.
 * @param {number} ns
 * @param {number} stepNs Its precision.
 */
export function moment(ns, stepNs) {
  const decimals = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(stepNs))));
  const text = (ns / 1e9).toFixed(decimals);
  if (stepNs < 60e9 && ns < 600e9)
    return `${text} s`;
  const [whole, fraction] = text.split('.');
  const two = (/** @type {number} */ part) => String(Math.floor(part) % 60).padStart(2, '0');
  const clock =
      `${Math.floor(Number(whole) / 3600)}:${two(Number(whole) / 60)}:${two(Number(whole))}`;
  return fraction ? `${clock}.${fraction}` : clock;
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
