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

export function morphChildren(own, fresh) {
  const [olds, news] = [[...own.childNodes], [...fresh.childNodes]];
  news.forEach((child, at) => (olds[at] ? morph(olds[at], child) : own.append(child)));
  olds.slice(news.length).forEach((child) => child.remove());
}

export const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
