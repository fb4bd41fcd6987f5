// The list of a database's streams.

/** The worst first. */
const CONDITIONS = ['failed', 'waiting', 'lagging', 'skipping', 'paused', 'backfilling', 'running'];
const LAGGING_SECONDS = 5;
/** Where each figure stands in a sample of a stream's history. */
const SAMPLE = { time: 0, lag: 1, rows: 2, seconds: 3 };

/** Its state; but of a running stream, what ails it. @type {(stream: Row) => string} */
function conditionOf(stream) {
  if (stream.state !== 'running') return stream.state;
  if (stream.waiting_for) return 'waiting';
  if (stream.lag_seconds > LAGGING_SECONDS) return 'lagging';
  return stream.skipped_rows > 0 ? 'skipping' : 'running';
}

/** @type {(stream: Row) => Element[]} */
const troubleOf = (stream) => [
  ['error', stream.last_error],
  ['waiting', stream.waiting_for && `Waiting for ${stream.waiting_for}`],
  ['skipping', stream.skipped_rows > 0 && `Skipped rows: ${stream.skipped_rows.toLocaleString()}. See domino.stream_errors.`],
].filter(([, text]) => text).map(([kind, text]) => html('div', { class: `trouble ${kind}` }, text));

/** How fast a counter rose from each sample to the next. @type {(stream: Row, figure: number) => number[]} */
const ratesOf = ({ history }, figure) => history.slice(1).map((sample, i) =>
  Math.max(0, (sample[figure] ?? 0) - (history[i][figure] ?? sample[figure] ?? 0)) / (sample[SAMPLE.time] - history[i][SAMPLE.time]));

/** Over the last minute. @type {(stream: Row, figure: number) => number} */
function rateOf(stream, figure) {
  const rates = ratesOf(stream, figure).slice(-30);
  return rates.reduce((sum, rate) => sum + rate, 0) / Math.max(rates.length, 1);
}

/** Each column's heading, and what it sorts by: the greatest comes first. @type {Map<string, [string, (stream: Row) => number]>} */
const COLUMNS = new Map([
  ['name', ['Stream', () => 0]],
  ['state', ['State', (stream) => -CONDITIONS.indexOf(conditionOf(stream))]],
  ['lag', ['Lag', (stream) => stream.lag_seconds ?? 0]],
  ['changes', ['Changes a second', (stream) => rateOf(stream, SAMPLE.rows)]],
  ['cost', ['Cost (time in steps)', (stream) => rateOf(stream, SAMPLE.seconds)]],
  ['size', ['State size', (stream) => stream.state_bytes ?? 0]],
]);

/** @type {(database: Row, stream: Row) => boolean} */
function isWanted({ sources }, stream) {
  const [search, show] = [choices().get('search')?.toLowerCase(), choices().get('show')];
  const read = () => sources.filter((edge) => edge.name === stream.name).map((edge) => edge.source);
  return (!show || conditionOf(stream) === show) && (!search ||
    [stream.name, stream.stream_group, stream.last_error, stream.waiting_for, ...read()].some((text) => text?.toLowerCase().includes(search)));
}

/** @type {(database: Row) => Element} */
function streamTable(database) {
  const sort = COLUMNS.has(choices().get('sort')) ? choices().get('sort') : 'state';
  const streams = database.streams.filter((stream) => isWanted(database, stream))
    .map((stream) => ({ stream, rank: COLUMNS.get(sort)[1](stream) })).sort((a, b) => b.rank - a.rank);
  if (streams.length === 0) return html('p', { class: 'quiet' }, database.streams.length ? 'No stream matches.' : 'There are no streams.');
  const headings = [...COLUMNS].map(([key, [heading]]) => html('a', { href: linkTo({ sort: key }), class: key === sort ? 'chosen' : '' }, heading));
  return table('streams', headings, streams.map(({ stream }) => tableRow(
    [html('a', { class: 'name', href: linkTo({ database: database.place, stream: stream.name }) }, stream.name),
      html('span', { class: 'quiet' }, stream.stream_group ? ` in ${stream.stream_group}` : ''), ...troubleOf(stream)],
    html('span', { class: conditionOf(stream) },
      conditionOf(stream), stream.backfill_rows == null ? '' : ` (${stream.backfill_rows.toLocaleString()} rows)`),
    [duration(stream.lag_seconds), trend(stream.history.map((sample) => sample[SAMPLE.lag] ?? 0))],
    [Math.round(rateOf(stream, SAMPLE.rows)).toLocaleString(), trend(ratesOf(stream, SAMPLE.rows))],
    `${(100 * rateOf(stream, SAMPLE.seconds)).toFixed(1)} %`, size(stream.state_bytes))));
}
