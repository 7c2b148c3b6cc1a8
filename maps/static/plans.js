// What a transit map draws of one plan of lines, or of the difference between two. Nothing here touches Leaflet.

// How a line looks on a track; `weight` is its share of the full width. Without a colour it has the line's own.
const FULL = { weight: 1 };
const SLIM = { weight: 0.65 };
const LINE_CHANGE = {
  Added: { colour: "#005a9c", weight: 1 },
  Extended: { colour: "#009e73", weight: 1 },
  Rerouted: { colour: "#aa4499", weight: 1 },
  Shortened: { colour: "#882255", weight: 1 },
  Retimed: { colour: "#e69f00", weight: 1 },
  Resized: { colour: "#56b4e9", weight: 1 },
  Dropped: { colour: "#b8400a", weight: 0.8, isDashed: true },
  Unchanged: { colour: GREY, weight: 0.6 },
};
// The part of a changed line that ran before too.
const KEPT = Object.fromEntries(
  Object.entries(LINE_CHANGE).map(([change, { colour }]) => [change, { colour, weight: 0.5 }]),
);

const stepsOf = (segments) => segments.flatMap((segment) => segment.link.steps.map((step) => ({ ...step, segment })));

// A route is a line as it is drawn: unbroken `paths` of steps, and its look on each track. Each of `ways` is a
// list of segments. The first is drawn whole, and the others, such as the way back, where they part from it.
function routeOf(line, ways, lookOf, more = {}) {
  const [paths, looks] = [[], new Map()];
  for (const steps of ways.map(stepsOf)) {
    const drawn = new Set(looks.keys());
    steps.forEach((step, at) => {
      if (drawn.has(step.track)) return;
      if (!at || drawn.has(steps[at - 1].track)) paths.push([]);
      paths.at(-1).push(step);
      looks.set(step.track, lookOf(step));
    });
  }
  const calls = new Set(ways.flat().flatMap(({ link }) => [link.from, link.to]));
  return {
    line,
    name: line.name,
    colour: line.colour,
    paths,
    looks,
    calls,
    ends: new Set([line.stops[0], line.stops.at(-1)]),
    ...more,
  };
}

// Beside today's lines, what is new is drawn wider.
function planRoutes(design) {
  const segments = design.lines.flatMap((line) => line.segments);
  const isMixed = segments.some((segment) => segment.is_new) && segments.some((segment) => !segment.is_new);
  const lookOf = ({ segment }) => (isMixed && !segment.is_new ? SLIM : FULL);
  const routes = design.lines.map((line) =>
    routeOf(line, [line.out, line.back], lookOf, { isNews: isMixed && line.status !== "existing" }),
  );
  return { routes, isMixed };
}

const linksOf = (line) => new Set(line.segments.map((segment) => segment.link));
const sharedCount = (one, other) => [...one].filter((link) => other.has(link)).length;

// Each line of `after` with its like in `before`. A line of today keeps its id. New lines are numbered anew by each
// design, so they pair by route: the closest first, if they share half of the shorter.
function pairedLines(before, after) {
  const links = new Map([...before, ...after].map((line) => [line, linksOf(line)]));
  const likeness = (old, line) => {
    if (old.status !== "new" || line.status !== "new") return old.id === line.id ? Infinity : 0;
    const [one, other] = [links.get(old), links.get(line)];
    const shared = sharedCount(one, other);
    const tieBreak = 1e-6 * (old.id === line.id);
    return 2 * shared >= Math.min(one.size, other.size) ? shared / (one.size + other.size - shared) + tieBreak : 0;
  };
  const options = before.flatMap((old) => after.map((line) => ({ old, line, score: likeness(old, line) })));
  const [pairs, taken] = [new Map(), new Set()];
  for (const { old, line } of options.filter((each) => each.score > 0).sort((a, b) => b.score - a.score || 0)) {
    if (pairs.has(line) || taken.has(old)) continue;
    pairs.set(line, old);
    taken.add(old);
  }
  return pairs;
}

function lineChange(old, line) {
  const [before, after] = [linksOf(old), linksOf(line)];
  const shared = sharedCount(before, after);
  if (shared < after.size) return shared < before.size ? "Rerouted" : "Extended";
  if (shared < before.size) return "Shortened";
  if (old.headway !== line.headway) return "Retimed";
  return old.vehicle_capacity === line.vehicle_capacity ? "Unchanged" : "Resized";
}

function differenceRoutes(base, design) {
  const pairs = pairedLines(base.lines, design.lines);
  const about = (change, before, after) => ({
    change,
    before,
    after,
    colour: LINE_CHANGE[change].colour,
    isNews: change !== "Unchanged",
  });
  const whole = (line, more) => routeOf(line, [line.out, line.back], () => LINE_CHANGE[more.change], more);
  const routes = design.lines.map((line) => {
    const old = pairs.get(line);
    const change = old ? lineChange(old, line) : "Added";
    if (!["Extended", "Rerouted", "Shortened"].includes(change)) return whole(line, about(change, old, line));
    const [before, after] = [linksOf(old), linksOf(line)];
    const lookOf = ({ segment: { link } }) =>
      !after.has(link) ? LINE_CHANGE.Dropped : before.has(link) ? KEPT[change] : LINE_CHANGE[change];
    return routeOf(line, [line.out, line.back, old.out, old.back], lookOf, about(change, old, line));
  });
  const kept = new Set(pairs.values());
  const dropped = base.lines.filter((old) => !kept.has(old)).map((old) => whole(old, about("Dropped", old, undefined)));
  return { routes: [...routes, ...dropped] };
}

function linesScene(model, { design, base }) {
  const { linesScenes } = model;
  const key = [design, base].map((each) => model.designs.indexOf(each)).join();
  if (!linesScenes.has(key)) {
    const scene = base ? differenceRoutes(base, design) : planRoutes(design);
    const isNew = (row) => row.status === "new" && model.hasExisting && !base;
    const newTracks = new Set(design.rows.filter(isNew).flatMap((row) => row.link.steps.map((step) => step.track)));
    linesScenes.set(key, { ...scene, newTracks, bundles: orderedBundles(scene.routes) });
  }
  return linesScenes.get(key);
}

// The routes that a selection leaves in colour.
function isInFocus(route, selected) {
  if (selected?.kind === "line") return route.line === selected;
  return selected?.kind !== "station" || route.calls.has(selected);
}
