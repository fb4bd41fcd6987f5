// Names, errors and SQL are users' text. They reach the page only as text nodes.
'use strict';

const BOX = { width: 190, height: 28, across: 260, down: 40, letters: 26 };
const TREND = { width: 110, height: 22 };
/** @type {Set<string>} The streams whose plans are unfolded. */
const unfolded = new Set();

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

/** @type {(bytes: ?number) => string} */
function size(bytes) {
  if (bytes == null) return '–';
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/** @type {(seconds: ?number) => string} */
const duration = (seconds) =>
  seconds == null ? '–' : seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;

/** @type {(values: number[]) => Element} */
function trend(values) {
  const most = Math.max(...values, 1e-9);
  const points = values.map((value, i) =>
    `${(i * TREND.width) / Math.max(values.length - 1, 1)},${TREND.height - 1 - ((TREND.height - 2) * value) / most}`);
  return svg('svg', { class: 'trend', ...TREND }, svg('polyline', { points: points.join(' ') }));
}

/** Tables stand on the left, and each stream to the right of all that it reads. @type {(database: Row) => Element} */
function graph({ streams, sources }) {
  const states = new Map(streams.map((stream) => [stream.name, stream.state]));
  const heights = [];
  const places = new Map();
  const place = (name) => {
    if (!places.has(name)) {
      const inputs = sources.filter((edge) => edge.name === name).map((edge) => place(edge.source));
      const level = Math.max(-1, ...inputs.map((input) => input.level)) + 1;
      heights[level] = (heights[level] ?? 0) + 1;
      places.set(name, { level, x: 2 + level * BOX.across, y: 2 + (heights[level] - 1) * BOX.down });
    }
    return places.get(name);
  };
  streams.forEach((stream) => place(stream.name));

  const edges = sources.map((edge) => {
    const [from, to] = [place(edge.source), place(edge.name)];
    const [x, y, middle] = [from.x + BOX.width, from.y + BOX.height / 2, to.y + BOX.height / 2];
    const d = `M${x},${y} C${x + 35},${y} ${to.x - 35},${middle} ${to.x},${middle}`;
    return svg('path', { d, class: edge.modes.every((mode) => mode === 'dimension') ? 'dimension' : '' });
  });
  const boxes = [...places].map(([name, { x, y }]) =>
    svg('g', { class: states.get(name) ?? 'quiet', transform: `translate(${x},${y})` },
      svg('title', {}, name),
      svg('rect', { width: BOX.width, height: BOX.height, rx: states.has(name) ? BOX.height / 2 : 2 }),
      svg('text', { x: BOX.width / 2, y: BOX.height / 2 },
        name.length > BOX.letters ? `${name.slice(0, BOX.letters - 1)}…` : name)));
  const extent = { width: heights.length * BOX.across - 60, height: Math.max(...heights) * BOX.down };
  return html('div', { class: 'graph' }, svg('svg', extent, ...edges, ...boxes));
}

/** @type {(database: Row, stream: Row) => Element} */
function streamRows(database, stream) {
  const { history } = stream;
  const rates = history.slice(1).map(([time, , rows], i) =>
    rows == null || history[i][2] == null ? 0 : Math.max(0, rows - history[i][2]) / (time - history[i][0]));
  const progress = stream.backfill_rows == null ? '' : ` (${stream.backfill_rows.toLocaleString()} rows)`;

  const key = `${database.database}/${stream.id}`;
  const details = html('details', unfolded.has(key) ? { open: '' } : {},
    html('summary', {}, 'Definition and plan'), html('pre', {}, stream.definition), html('pre', {}, stream.plan));
  details.addEventListener('toggle', () => (details.open ? unfolded.add(key) : unfolded.delete(key)));

  return html('tbody', {},
    html('tr', {},
      html('td', { class: 'name' }, stream.name),
      html('td', { class: stream.state }, stream.state + progress),
      html('td', {}, trend(history.map(([, lag]) => lag ?? 0)), duration(stream.lag_seconds)),
      html('td', {}, trend(rates), Math.round(rates.at(-1) ?? 0).toLocaleString()),
      html('td', {}, size(stream.state_bytes))),
    html('tr', {}, html('td', { colspan: 5 },
      stream.waiting_for ? html('div', { class: 'paused' }, `Waiting: ${stream.waiting_for}`) : '',
      stream.last_error ? html('pre', { class: 'error' }, stream.last_error) : '',
      details)));
}

/** @type {(database: Row) => Element} */
function nodeTable(database) {
  if (database.nodes.length === 0) return '';
  const row = (tag, ...cells) => html('tr', {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html('table', {}, html('thead', {}, row('th', 'Node', 'State', 'Yet to decode', 'WAL retained')),
    html('tbody', {}, ...database.nodes.map((node) => row('td', node.name,
      node.running ? 'running' : html('span', { class: 'error' }, node.last_error ?? 'not being read'),
      size(node.lag_bytes ?? 0), size(node.wal_retained_bytes ?? 0)))));
}

function section(database) {
  const title = html('h2', {}, `Database ${database.database ?? ''}`);
  const fault = database.serving ? '' : html('p', { class: 'error' }, database.error ?? 'It is not being served.');
  if (!database.streams) return html('section', {}, title, fault);
  const most = (rows, column) => size(Math.max(...rows.map((row) => row[column] ?? 0)));
  const summary = html('p', { class: 'quiet' },
    `Streams: ${database.streams.length} · WAL retained: ${most(database.decoder, 'wal_retained_bytes')} · ` +
    `TLog: ${most(database.tlog, 'bytes')} · cache: ${most(database.workers, 'cache_bytes')}`);
  if (database.streams.length === 0) return html('section', {}, title, fault, summary);
  const headings = ['Stream', 'State', 'Lag, last 5 minutes', 'Changes a second', 'State size'];
  return html('section', {}, title, fault, summary, graph(database),
    html('table', {}, html('thead', {}, html('tr', {}, ...headings.map((heading) => html('th', {}, heading)))),
      ...database.streams.map((stream) => streamRows(database, stream))), nodeTable(database));
}

/** @returns {Promise<void>} */
async function refresh() {
  const contact = document.getElementById('contact');
  try {
    const databases = await (await fetch('state.json')).json();
    // Redrawing would drop what the reader has selected, to copy it.
    if (getSelection().isCollapsed) {
      const scrolls = [...document.querySelectorAll('.graph')].map((graph) => [graph.scrollLeft, graph.scrollTop]);
      document.querySelector('main').replaceChildren(...databases.map(section));
      document.querySelectorAll('.graph').forEach((graph, i) => graph.scrollTo(...(scrolls[i] ?? [0, 0])));
    }
    contact.textContent = '';
  } catch {
    contact.textContent = 'The service does not answer, so what is shown is out of date.';
  }
  setTimeout(refresh, 2000);
}

refresh();
