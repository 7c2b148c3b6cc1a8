// Which part of the map is in view: on the screen, inside another page, and on paper.

const MARGIN = [52, 36]; // pixels around a fitted view: clear of the buttons, and with room for names

// `redraw` is called whenever the view is set anew. Gives a function that brings a list of places into view.
function manageView(map, model, redraw) {
  const container = map.getContainer();
  const whole = () => [...model.stations.map((station) => station.at), ...model.links.flatMap((link) => link.path)];
  const maxZoom = model.geographic ? 16 : 2;
  let [isFitted, isSettling] = [true, false]; // the view follows the size of the page until the reader moves it

  // Sets the view for the size that the map has now: to the whole network, or else with `keep`.
  function settle(keep) {
    isSettling = true;
    map.invalidateSize({ animate: false });
    if (container.clientHeight) {
      if (isFitted) map.fitBounds(whole(), { padding: MARGIN, maxZoom, animate: false });
      else keep?.();
      redraw();
    }
    isSettling = false;
  }

  map.on("movestart", () => (isFitted &&= isSettling));
  // A page in a hidden tab or frame has no size yet, and is fitted when it first gets one.
  settle();
  new ResizeObserver(() => settle()).observe(container);
  addFitButton(map, () => {
    isFitted = true;
    settle();
  });
  layOutForPaper(map, settle);
  if (window.name === "editor") document.documentElement.classList.add("edited");
  else if (window.parent !== window) {
    document.documentElement.classList.add("framed");
    leaveScrollingToPage(map);
  }

  return (places, leastZoom) => {
    const bounds = L.latLngBounds(places);
    if (map.getZoom() >= leastZoom && map.getBounds().pad(-0.03).contains(bounds)) return;
    const zoom = Math.min(
      Math.max(map.getZoom(), leastZoom),
      map.getBoundsZoom(bounds, false, L.point(MARGIN).multiplyBy(2)),
    );
    map.setView(bounds.getCenter(), zoom, { animate: false });
  };
}

function addFitButton(map, fit) {
  const title = "Show the whole network";
  const own = Object.assign(button("fit", fit, element("i")), { title, ariaLabel: title });
  L.DomEvent.disableClickPropagation(own);
  Object.assign(L.control({ position: "topright" }), { onAdd: () => element("div", "leaflet-bar", own) }).addTo(map);
}

// Inside a report, the wheel and one finger scroll the report.
function leaveScrollingToPage(map) {
  const container = map.getContainer();
  const hint = container.appendChild(element("p", "gesture"));
  const say = (text) => {
    hint.textContent = text;
    hint.animate({ opacity: [1, 1, 0] }, 1800);
  };
  const onWheel = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.stopImmediatePropagation();
    say("Hold Ctrl or \u2318 to zoom with the wheel");
  };
  container.addEventListener("wheel", onWheel, { capture: true, passive: true });
  if (!matchMedia("(pointer: coarse)").matches) return;
  map.dragging.disable();
  container.addEventListener("touchmove", ({ touches }) => touches.length === 1 && say("Move the map with two fingers"), {
    passive: true,
  });
}

// A browser prints without waiting for a script, so the map takes its size on paper, and is drawn, just before.
function layOutForPaper(map, settle) {
  const { classList } = document.documentElement;
  let view;
  addEventListener("beforeprint", () => {
    if (view) return;
    const bounds = map.getBounds();
    view = [map.getCenter(), map.getZoom()];
    classList.add("paper");
    document.querySelectorAll("details.note, details.assumed").forEach((notes) => (notes.open = true));
    settle(() => map.fitBounds(bounds, { animate: false }));
    map.fire("moveend"); // a canvas would otherwise be painted only with the next frame
  });
  addEventListener("afterprint", () => {
    classList.remove("paper");
    if (view) settle(() => map.setView(...view, { animate: false }));
    view = null;
  });
}
