// Makes elements. Every text becomes a text node, so none is ever read as markup.

/** @typedef {Node|string|false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes))
    made.setAttribute(name, value);
  fill(made, children);
  return made;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, children) {
  parent.textContent = '';
  for (const child of children)
    if (child)
      parent.append(child);
}

/** @param {string} id @param {string} title @param {Child[]} controls */
export function addSection(id, title, ...controls) {
  const head = element('div', {class: 'head'}, element('h2', {}, title), ...controls);
  return document.body.appendChild(element('section', {id}, head));
}

/** @param {Child[]} children */
export function note(...children) {
  return element('p', {class: 'note'}, ...children);
}

/** @param {string} marks Such as "partial, estimated". */
export function badge(marks) {
  return marks !== '' && element('span', {class: 'badge'}, marks);
}

/** @param {string} label @param {() => void} action @param {Record<string, string>} attributes */
export function button(label, action, attributes = {}) {
  const made = element('button', {type: 'button', ...attributes}, label);
  made.addEventListener('click', action);
  return made;
}

/** @param {string} label @param {(lowerCase: string) => void} changed */
export function searchBox(label, changed) {
  const box = element('input', {type: 'search', placeholder: label, 'aria-label': label});
  box.addEventListener('input', () => changed(box.value.trim().toLowerCase()));
  return box;
}

/** @param {string} label @param {boolean} on @param {(on: boolean) => void} changed */
export function toggle(label, on, changed) {
  const made = button(label, () => set(made.getAttribute('aria-pressed') !== 'true'));
  const set = (/** @type {boolean} */ now) => {
    made.setAttribute('aria-pressed', String(now));
    changed(now);
  };
  set(on);
  return made;
}

/** @param {string[]} labels @param {(position: number) => void} chosen */
export function choice(labels, chosen) {
  const buttons = labels.map((label, position) => button(label, () => {
    buttons.forEach((other, i) => other.setAttribute('aria-pressed', String(i === position)));
    chosen(position);
  }, {'aria-pressed': String(position === 0)}));
  return labels.length > 1 && element('span', {class: 'choice'}, ...buttons);
}

/**
 * @param {string} color The name of a colour in style.css.
 * @param {string} label
 */
export function keyed(color, label) {
  const swatch = element('i');
  swatch.style.background = `var(--${color})`;
  return element('span', {class: 'keyed'}, swatch, label);
}
