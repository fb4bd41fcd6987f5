// The header and the databases, drawn anew whenever the figures or the reader's choices change.

/** @type {Row[]} */
let databases = [];
/** The chosen stream's plan, and where it came from. @type {{path: ?string, lines: ?Row[]}} */
let plan = { path: null, lines: null };

/** @type {(database: Row) => Row | undefined} */
const chosenIn = (database) => database.place === Number(choices().get('database'))
  ? database.streams?.find((stream) => stream.name === choices().get('stream')) : undefined;
/** @type {(database: Row) => ?string} */
const planPathIn = (database) => (chosenIn(database) ? `plans/${database.place}/${chosenIn(database).id}.json` : null);

/** @type {(database: Row) => Element | string} */
const nodeTable = ({ nodes }) => nodes.length === 0 ? '' : table('nodes', ['Node', 'State', 'Yet to decode', 'WAL retained'],
  [...nodes].sort((a, b) => a.running - b.running).map((node) => tableRow(node.name,
    html('span', { class: node.running ? 'running' : 'error' }, node.running ? 'running' : node.last_error ?? 'not being read'),
    size(node.lag_bytes ?? 0), size(node.wal_retained_bytes ?? 0))));

/** The least is in the worst trouble. Conditions that come and go by the second do not move a database. @type {(database: Row) => number} */
const rankOf = (database) => (database.serving
  ? 1 + ![...database.streams.map((stream) => stream.state === 'failed'), ...database.nodes.map((node) => node.last_error)].some(Boolean) : 0);

/** @type {(database: Row) => Element} */
function section(database) {
  const title = html('h2', {}, `Database ${database.database}${database.server ? ` on ${database.server}` : ''}`);
  const absence = database.disconnected ? 'It is disconnected until CALL domino.reconnect().' : database.error ?? 'It is not being served.';
  const fault = database.serving ? '' : html('p', { class: 'error' }, absence);
  if (!database.streams) return html('section', {}, title, fault);
  const most = (/** @type {Row[]} */ rows, /** @type {string} */ column) => size(Math.max(...rows.map((row) => row[column] ?? 0)));
  const summary = html('p', { class: 'quiet' },
    `Streams: ${database.streams.length} · WAL retained: ${most(database.decoder, 'wal_retained_bytes')} · ` +
    `TLog: ${most(database.tlog, 'bytes')} · cache: ${most(database.workers, 'cache_bytes')}`);
  const chosen = chosenIn(database);
  return html('section', {}, title, fault, summary,
    chosen ? detail(database, chosen, plan.path === planPathIn(database) ? plan.lines : null) : '', nodeTable(database), streamTable(database));
}

/** @returns {void} */
function drawHeader() {
  const all = (/** @type {string} */ view) => databases.flatMap((database) => database[view] ?? []);
  const faults = [
    [databases.filter((database) => !database.serving && !database.disconnected).length, 'not served'],
    [databases.filter((database) => database.disconnected).length, 'disconnected'],
    [all('nodes').filter((node) => !node.running).length, 'of the nodes down'],
    [all('requests').reduce((sum, { failed }) => sum + failed, 0), 'submitted and failed'],
  ].filter(([count]) => count > 0);
  const counts = CONDITIONS.map((condition) => [all('streams').filter((stream) => conditionOf(stream) === condition).length, condition])
    .filter(([count, condition]) => count > 0 || condition === choices().get('show'));
  document.querySelector('nav').replaceChildren(
    ...faults.map((fault) => html('span', { class: 'failed' }, fault.join(' '))),
    ...counts.map(([count, condition]) => {
      const isChosen = condition === choices().get('show');
      return html('a', { class: condition + (isChosen ? ' chosen' : ''), href: linkTo({ show: isChosen ? '' : condition }) }, `${count} ${condition}`);
    }));
  const worst = [...faults, ...counts].find(([, condition]) => condition !== 'running');
  document.title = worst ? `${worst.join(' ')} · Domino` : 'Domino';
}

/** @returns {void} */
function draw() {
  drawHeader();
  const { scrollLeft = 0, scrollTop = 0 } = document.querySelector('.graph') ?? {};
  document.querySelector('main').replaceChildren(...[...databases].sort((a, b) => rankOf(a) - rankOf(b)).map(section));
  document.querySelector('.graph')?.scrollTo(scrollLeft, scrollTop);
}

/** @returns {Promise<void>} */
async function loadPlan() {
  const path = databases.map(planPathIn).find(Boolean);
  const reply = path ? await fetch(path) : null;
  plan = { path, lines: reply?.ok ? await reply.json() : null };
}

/** @returns {Promise<void>} */
async function refresh() {
  const contact = document.getElementById('contact');
  try {
    databases = (await (await fetch('state.json')).json()).map((database, place) => ({ ...database, place }));
    await loadPlan();
    contact.textContent = '';
  } catch {
    contact.textContent = 'The service does not answer, so what is shown is out of date.';
  }
  setTimeout(refresh, 2000);
  // Redrawing would drop what the reader has selected, to copy it.
  if (getSelection().isCollapsed || document.activeElement === search) draw();
}

const search = document.querySelector('input');
search.value = choices().get('search') ?? '';
search.addEventListener('input', () => location.replace(linkTo({ search: search.value })));
addEventListener('hashchange', async ({ oldURL }) => {
  search.value = choices().get('search') ?? '';
  draw();
  if (new URLSearchParams(new URL(oldURL).hash.slice(1)).get('stream') === choices().get('stream')) return;
  document.querySelector('article')?.scrollIntoView();
  await loadPlan();
  draw();
});
refresh();
