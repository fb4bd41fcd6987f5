// The chosen stream: what it reads and what reads it, its plan, and its definition.

const BOX = { height: 26, letterWidth: 7.3, padding: 24 };

/** The edges that lead to a name, or away from it, at any depth. @type {(edges: Row[], name: string, from: string, to: string) => Row[]} */
function follow(edges, name, from, to) {
  const reached = new Set([name]);
  for (const one of reached) edges.filter((edge) => edge[from] === one).forEach((edge) => reached.add(edge[to]));
  return edges.filter((edge) => reached.has(edge[from]));
}

/** @type {(database: Row, chosen: Row) => Element} */
function graph({ streams, sources, place }, chosen) {
  const layout = new dagre.graphlib.Graph().setGraph({ rankdir: 'LR', nodesep: 10, ranksep: 50, marginx: 3, marginy: 3 });
  // The library keeps its nodes in plain objects, where a name such as "constructor" is taken.
  const add = (/** @type {string} */ name) => {
    layout.setNode(`:${name}`, { name, width: name.length * BOX.letterWidth + BOX.padding, height: BOX.height });
    return `:${name}`;
  };
  add(chosen.name);
  for (const edge of [...follow(sources, chosen.name, 'name', 'source'), ...follow(sources, chosen.name, 'source', 'name')])
    layout.setEdge(add(edge.source), add(edge.name), { isDimension: edge.modes.every((mode) => mode === 'dimension') });
  dagre.layout(layout);

  const lines = layout.edges().map((edge) => layout.edge(edge)).map(({ points, isDimension }) =>
    svg('polyline', { class: isDimension ? 'dimension' : '', points: points.map(({ x, y }) => `${x},${y}`).join(' ') }));
  const boxes = layout.nodes().map((key) => layout.node(key)).map(({ name, x, y, width, height }) => {
    const stream = streams.find((one) => one.name === name);
    const box = svg('g', { class: `${stream ? conditionOf(stream) : 'quiet'}${stream === chosen ? ' chosen' : ''}` },
      svg('rect', { x: x - width / 2, y: y - height / 2, width, height, rx: stream ? height / 2 : 2 }), svg('text', { x, y }, name));
    return stream ? svg('a', { href: linkTo({ database: place, stream: name }) }, box) : box;
  });
  const { width, height } = layout.graph();
  return html('div', { class: 'graph' }, svg('svg', { width, height, viewBox: `0 0 ${width} ${height}` }, ...lines, ...boxes));
}

/** @type {(lines: Row[]) => Element} */
function planTable(lines) {
  const measure = (/** @type {Row} */ line, /** @type {string} */ name, /** @type {(value: number) => string} */ format) =>
    line[name] ? [format(line[name]), html('meter', { value: line[name], max: lines.reduce((sum, one) => sum + (one[name] ?? 0), 0) })] : '';
  return table('plan', ['Operator', 'Rows out', 'State', 'Time'], lines.map((line) => {
    const notes = [line.state && `keeps ${line.state}`, line.sharing].filter(Boolean).join('; ');
    const work = html('div', {}, html('code', {}, line.work), html('div', { class: 'quiet' }, notes));
    work.style.marginLeft = `${line.depth}em`;
    return tableRow(work, line.rows?.toLocaleString() ?? '', measure(line, 'bytes', size), measure(line, 'seconds', duration));
  }));
}

/** Without `lines`, this service does not run it. @type {(database: Row, stream: Row, lines: ?Row[]) => Element} */
function detail(database, stream, lines) {
  const facts = [
    stream.stream_group && `group ${stream.stream_group}`,
    stream.last_commit && `last commit ${new Date(stream.last_commit).toLocaleString()}`,
    stream.steps && `steps: ${stream.steps.toLocaleString()}, of ${duration(stream.step_seconds / stream.steps)} each`];
  return html('article', {},
    html('a', { class: 'close', href: linkTo({ database: '', stream: '' }) }, 'Close'),
    html('h3', {}, stream.name, ' ', html('span', { class: conditionOf(stream) }, conditionOf(stream))),
    html('p', { class: 'quiet' }, facts.filter(Boolean).join(' · ')), ...troubleOf(stream), graph(database, stream),
    lines?.every((line) => line.bytes === undefined) ? html('p', { class: 'quiet' }, 'Rows, state and time are shown only while the stream is running.') : '',
    lines ? planTable(lines) : html('pre', {}, stream.plan), html('pre', {}, stream.definition));
}
