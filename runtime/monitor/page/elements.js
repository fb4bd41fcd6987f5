// What the page's parts are made of. Names, errors and SQL are users' text, and reach the page only as text nodes.
'use strict';

/** @typedef {Record<string, any>} Row A row of one of the views in schema domino. */
/** @typedef {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => Element} Maker */

/** @type {(namespace: string) => Maker} */
const makerIn = (namespace) => (tag, attributes, ...children) => {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
};
const html = makerIn('http://www.w3.org/1999/xhtml');
const svg = makerIn('http://www.w3.org/2000/svg');

/** What the reader has chosen stands in the address: `search`, `show`, `sort`, `database` and `stream`. @type {() => URLSearchParams} */
const choices = () => new URLSearchParams(location.hash.slice(1));

/** The address with some choices changed. An empty one is taken back. @type {(changes: Record<string, string | number>) => string} */
function linkTo(changes) {
  const all = choices();
  for (const [name, value] of Object.entries(changes)) value === '' ? all.delete(name) : all.set(name, String(value));
  return `#${all}`;
}

/** @type {(bytes: ?number) => string} */
function size(bytes) {
  if (bytes == null) return '–';
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/** @type {(seconds: ?number) => string} */
function duration(seconds) {
  if (seconds == null) return '–';
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds > 0 && seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** @type {(values: number[]) => Element} */
function trend(values) {
  const [width, height] = [80, 16];
  const most = Math.max(...values, 1e-9);
  const points = values.map((value, i) =>
    `${(i * width) / Math.max(values.length - 1, 1)},${height - 1 - ((height - 2) * value) / most}`);
  return svg('svg', { class: 'trend', width, height }, svg('polyline', { points: points.join(' ') }));
}

/** @type {(kind: string, headings: (Node | string)[], rows: Element[]) => Element} */
const table = (kind, headings, rows) =>
  html('table', { class: kind },
    html('thead', {}, html('tr', {}, ...headings.map((heading) => html('th', {}, heading)))), html('tbody', {}, ...rows));

/** @type {(...cells: (Node | string | (Node | string)[])[]) => Element} */
const tableRow = (...cells) => html('tr', {}, ...cells.map((cell) => html('td', {}, ...[cell].flat())));
