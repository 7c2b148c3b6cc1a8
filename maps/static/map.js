// Draws the scene on folium's map, and answers the reader. Widths are in pixels, so each zoom draws it anew.

const MOST_SVG_SHAPES = 1200; // beyond this a canvas is smoother
const REACH = { mouse: 6, finger: 20 }; // pixels by which a click or a tap may miss
const ROOMY_LINK = 45; // pixels: with links this long, a station that was searched for can be told from its neighbours

function firstState(model) {
  const isDifference = model.view === "difference";
  const design = model.designs[isDifference ? 1 : 0];
  return {
    design,
    base: isDifference ? model.designs[0] : null,
    selected: null, // a station, link or line
    scheme: null,
    unbuilt: model.isCandidates || !design.rows.some((row) => row.isOpen),
    captured: false,
    lost: false,
    walks: true,
    names: true,
    context: true,
    streets: true,
  };
}

// All layers from the bottom up, with the dots and strokes that labels and taps go by.
function drawnScene(map, model, state, scene) {
  const scale = scaleOf(map, model, scene);
  const others = drawnOthers(map, model, state, scene, scale);
  const main = scene.bundles
    ? drawnRoutes(map, scene, scale, state.selected, scene.showsDesire)
    : drawnBands(map, scene, scale);
  const dots = stationDots(map, model, state, scene, scale, main.passes);
  const layers = [
    ...others.layers,
    ...main.layers,
    ...(scene.showsDesire ? desireLayers(model, state, scale) : []),
    ...stationLayers(map, dots, scale),
    ...selectionLayers(map, state.selected, dots),
  ];
  return { scene, scale, dots, layers, strokes: [...others.strokes, ...main.strokes] };
}

// What lies nearest to a point, within reach. Lines run through stations, so a station wins when it is nearly as close.
function subjectNear(point, { dots, strokes }, reach) {
  const toStroke = ({ from, to, width }) => Math.max(L.LineUtil.pointToSegmentDistance(point, from, to) - width / 2, 0);
  const options = [
    ...dots.map((dot) => [point.distanceTo(dot.point) - dot.radius - reach / 2, dot.station]),
    ...strokes.map((stroke) => [toStroke(stroke), stroke.subject]),
  ];
  return options.reduce((best, option) => (option[0] < best[0] ? option : best), [reach, null])[1];
}

// One tooltip follows the pointer over the group, with the facts of whichever layer is under it.
function showFacts(map, group, factsFor) {
  if (matchMedia("(hover: none) and (pointer: coarse)").matches) return; // a tap opens the card instead
  const tooltip = L.tooltip({ offset: [12, 0], opacity: 1 });
  group.on("mouseover", (event) =>
    tooltip.setLatLng(event.latlng).setContent(factsFor(event.propagatedFrom.options)).addTo(map),
  );
  group.on("mousemove", (event) => tooltip.setLatLng(event.latlng));
  group.on("mouseout layerremove", () => tooltip.remove());
}

// Gives what an editor around the page needs. One that listens to the map's "pick" decides what a click selects.
function showDesigns(map) {
  const model = readModel(JSON.parse(document.getElementById("map-data").textContent));
  const state = firstState(model);
  const shapes = model.links.length + (model.context?.features.length ?? 0);
  Object.assign(map.options, {
    minZoom: model.geographic ? 2 : -4,
    maxZoom: model.geographic ? 20 : 10,
    renderer: shapes > MOST_SVG_SHAPES ? L.canvas({ padding: 0.3, tolerance: 1 }) : L.svg({ padding: 0.5 }),
  });
  const [marks, labels] = [L.featureGroup().addTo(map), L.layerGroup().addTo(map)];
  const underlays = { context: model.context && contextLayer(model.context) };
  const fillPanel = openPanel(model, state, change, choose);
  let drawn; // undefined until the map has a size

  function drawLabels() {
    labels.clearLayers();
    stationLabels(map, drawn.dots, drawn.strokes, state.names).forEach((label) => labels.addLayer(label));
  }

  function draw(scene) {
    drawn = { ...drawnScene(map, model, state, scene), zoom: map.getZoom() };
    for (const [name, layer] of Object.entries(underlays)) if (layer) state[name] ? layer.addTo(map) : layer.remove();
    marks.clearLayers();
    drawn.layers.forEach((layer) => marks.addLayer(layer));
    drawLabels();
  }

  function change(changes) {
    Object.assign(state, changes);
    Object.assign(units, { period: state.design.period, currency: state.design.currency });
    draw(sceneOf(model, state));
    fillPanel(drawn);
    if (changes.selected) document.querySelector(".panel").scrollTop = 0;
  }

  function followView() {
    if (!drawn) return change({});
    if (drawn.zoom === map.getZoom()) return drawLabels();
    draw(drawn.scene);
    document.querySelector(".sizes").replaceWith(sizeKeys(model, drawn.scene, drawn.scale));
  }

  function choose(selected) {
    change({ selected });
    document.getElementById("card").focus({ preventScroll: true });
    const roomy = map.getZoom() + Math.log2(ROOMY_LINK / drawn.scale.typical);
    showPlaces(selected.stops?.map((stop) => stop.at) ?? selected.path ?? [selected.at], roomy);
    map.fire("pick", { subject: selected, station: selected.kind === "station" ? selected : null });
  }

  // A mouse selects what it is on. A finger covers several things, and selects the nearest.
  function select({ latlng, originalEvent, propagatedFrom }) {
    const isFinger = originalEvent.pointerType === "touch" || matchMedia("(pointer: coarse)").matches;
    const under = !isFinger && propagatedFrom?.options.subject;
    const selected = under || subjectNear(map.project(latlng), drawn, isFinger ? REACH.finger : REACH.mouse);
    const station = subjectNear(map.project(latlng), { ...drawn, strokes: [] }, REACH.finger / 2);
    if (map.listens("pick")) map.fire("pick", { subject: selected, station, latlng });
    else if (selected !== state.selected) change({ selected });
  }

  // Shows other data in the same view. `find` gives what is then selected.
  function replace(data, find) {
    Object.assign(model, readModel(data));
    change({ design: model.designs[0], selected: find() });
  }

  const facts = (subject, band) => factsOf(model, state, drawn.scene, subject, band);
  showFacts(
    map,
    marks,
    (own) => own.facts?.() ?? element("div", "", ...(own.links ?? [own.subject]).map((each) => facts(each, own.band))),
  );
  const showPlaces = manageView(map, model, followView);
  map.on({ moveend: followView, click: select });
  marks.on("click", (event) => {
    L.DomEvent.stopPropagation(event);
    select(event);
  });
  map.getContainer().ariaLabel =
    "Map. Arrow keys move it, plus and minus zoom, and Enter selects the station nearest to its middle.";
  // Leaflet gives the map the focus on any click, which needs no frame around it.
  for (const type of ["keydown", "pointerdown"])
    addEventListener(type, () => document.body.classList.toggle("by-keys", type === "keydown"), true);
  addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && state.selected) change({ selected: null });
    if (key === "Enter" && target === map.getContainer())
      choose(subjectNear(map.project(map.getCenter()), { ...drawn, strokes: [] }, 1e9));
  });
  baseLayer(model.tiles).then((streets) => {
    underlays.streets = streets;
    state.hasStreets = Boolean(streets);
    if (streets && drawn) change({});
  });
  return { map, model, change, replace };
}
