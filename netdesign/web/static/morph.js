// Makes an element like a newer copy of it, in place, so that the focus, a click under way and typing go on.

export function morph(own, fresh) {
  if (own.nodeName !== fresh.nodeName || own.id !== fresh.id) return own.replaceWith(fresh);
  if (own.nodeType !== Node.ELEMENT_NODE) {
    if (own.nodeValue !== fresh.nodeValue) own.nodeValue = fresh.nodeValue;
    return;
  }
  const [isUntouched, chosen] = [own.value === own.defaultValue, fresh.value];
  for (const name of new Set([...own.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || own.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) own.setAttribute(name, fresh.getAttribute(name));
    else own.removeAttribute(name);
  }
  morphChildren(own, fresh);
  const shows = own.nodeName === "SELECT" || (own.type === "text" && isUntouched);
  if (shows && own.value !== chosen) own.value = chosen;
}

// A child with an id stays itself though others come or go before it.
export function morphChildren(own, fresh) {
  const ids = new Set([...fresh.children].map((child) => child.id));
  [...own.children].filter((child) => child.id && !ids.has(child.id)).forEach((child) => child.remove());
  const news = [...fresh.childNodes];
  news.forEach((child, at) => {
    const twin = child.id && [...own.children].find((each) => each.id === child.id);
    while (twin && own.childNodes[at] !== twin) own.childNodes[at].remove();
    const old = own.childNodes[at];
    if (old && (twin || !old.id)) morph(old, child);
    else own.insertBefore(child, old ?? null);
  });
  while (own.childNodes.length > news.length) own.lastChild.remove();
}

export const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
