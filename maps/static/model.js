// The page's data as objects. Stations and links are shared by all designs, each of which has a row about them.

const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const quantile = (values, share) => values.sort((a, b) => a - b)[Math.floor(share * values.length)];

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Columns of equal length as a list of objects.
function rowsOf(columns) {
  const entries = Object.entries(columns);
  return entries[0][1].map((_, row) => Object.fromEntries(entries.map(([key, column]) => [key, column[row]])));
}

function readModel(data) {
  const { shape, along, ...linkColumns } = data.links;
  const west = data.stations.x[0] - 180; // keeps a network that crosses the date line in one piece
  const place = (x, y) => [y, data.geographic ? x - 360 * Math.floor((x - west) / 360) : x];
  const stations = rowsOf(data.stations).map((station, index) => ({
    ...station,
    kind: "station",
    index,
    at: place(station.x, station.y),
  }));
  const links = rowsOf(linkColumns).map((link, index) => {
    const [from, to] = [stations[link.tail], stations[link.head]];
    const points = (shape[index] ?? []).map(([x, y]) => place(x, y));
    const path = [from.at, ...points, to.at];
    return { ...link, kind: "link", index, from, to, path, title: `${from.name} \u2192 ${to.name}` };
  });
  // A line on a link is drawn in `steps`, each along a `track`: a link that stands for all that lie on it.
  for (const [index, tracks] of Object.entries(along)) {
    links[index].steps = tracks.map((signed) => {
      const [track, isForward] = [links[signed < 0 ? ~signed : signed], signed >= 0];
      return { track, isForward, from: isForward ? track.from : track.to, to: isForward ? track.to : track.from };
    });
  }
  const designs = data.designs.map((design) => readDesign(design, stations, links));
  const rows = designs.flatMap((design) => design.rows);
  const measure = rows.some((row) => row.capacity === Infinity) ? "flow" : "capacity";
  return {
    ...data,
    stations,
    links,
    designs,
    isCandidates: data.view === "candidates",
    hasExisting: rows.some((row) => ["existing", "expanded", "unused"].includes(row.status)),
    hasWalks: rows.some((row) => row.status === "walk"),
    hasPlaces: rows.some((row) => row.isOpen && row.capacity < Infinity),
    measure, // what the width of a band shows: vehicles of unlimited size have no capacity to draw
    // One scale for all designs, so that switching between them compares like with like.
    topWidth: largest(rows.map((row) => (row.isOpen && row[measure]) || 0)),
    topSize: largest(designs.flatMap((design) => design.stations.size)),
    topDesire: largest(designs.flatMap((design) => Object.values(design.desire).flat()).map((line) => line[2])),
    delaySteps: delaySteps(rows),
    linesScenes: new Map(), // the order of the lines is worked out once for each plan or pair of plans
  };
}

function readDesign(design, stations, links) {
  const rows = rowsOf(design.links).map((row, own) => {
    const capacity = row.capacity ?? Infinity;
    return { ...row, own, link: links[row.at], capacity, isOpen: capacity > 0 && row.status !== "walk" };
  });
  const segments = grouped(design.segments ? rowsOf(design.segments) : [], (segment) => segment.line);
  const lines =
    design.lines &&
    rowsOf(design.lines).map((line, index) => {
      const own = segments.get(index).map((segment) => ({ ...segment, link: links[segment.at] }));
      const [out, back] = [0, 1].map((way) => own.filter((segment) => segment.is_back === way));
      const stops = [out[0].link.from, ...out.map((segment) => segment.link.to)];
      return { ...line, kind: "line", index, segments: own, out, back, stops, isLoop: stops[0] === stops.at(-1) };
    });
  return {
    ...design,
    rows,
    lines,
    rowOf: new Map(rows.map((row) => [row.link, row])),
    stationRows: new Map(rowsOf(design.stations).map((row) => [stations[row.at], row])),
  };
}

// Upper ends of the delay classes, in round minutes. The first class is no delay to speak of.
function delaySteps(rows) {
  const delays = rows
    .filter((row) => row.delay > 0.05)
    .map((row) => row.delay)
    .sort((a, b) => a - b);
  const step = Math.max(roundDown((delays[Math.floor(0.9 * delays.length)] ?? 3) / 2), 0.1);
  return [0.05, step, 2 * step, 3 * step];
}
