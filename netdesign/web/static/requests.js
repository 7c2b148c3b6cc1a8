// Changes go to the app one after another, each with the revision of the study that this page has seen.

export const page = { revision: Number(document.body.dataset.revision), waiting: 0, wasRefused: false };
let queue = Promise.resolve();
document.body.ariaBusy = "false";

const refusal = document.getElementById("refusal");
refusal.querySelector("button").onclick = () => (refusal.hidden = true);

export const refusedField = () => document.querySelector("input:invalid");

// Without a message, it shows that of a field which is still refused, if there is one.
export function showRefusal(message = refusedField()?.validationMessage) {
  refusal.firstElementChild.textContent = message ?? "";
  refusal.hidden = !message;
}

export async function ask(address, options = {}) {
  const response = await fetch(address, { headers: { Accept: "application/json" }, ...options }).catch(() => {
    throw new Error("The app does not answer, so this was not saved. Start it again.");
  });
  if (response.ok) return response;
  const { error, revision } = await response.json().catch(() => ({}));
  if (options.method) page.revision = revision ?? page.revision; // a step may have been made and taken back
  throw new Error(error ?? response.statusText);
}

// Runs `step` once all earlier ones have ended. A refusal is shown, and marks the `field` that was typed in.
export function inTurn(step, field) {
  page.waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    try {
      await step();
      page.wasRefused = false;
      showRefusal();
    } catch (error) {
      page.wasRefused = true;
      field?.setCustomValidity?.(error.message);
      showRefusal(error.message);
    }
    page.waiting -= 1;
    document.body.ariaBusy = String(page.waiting > 0);
  });
  return queue;
}

export const settled = () => queue;

export async function post(address, fields) {
  const body = fields instanceof FormData ? fields : new URLSearchParams(fields);
  body.set("revision", page.revision);
  const hasFiles = [...body.values()].some((value) => value instanceof File);
  // keepalive lets a change outlive its tab, and takes only small bodies.
  const answer = await (await ask(address, { method: "POST", body, keepalive: !hasFiles })).json();
  page.revision = answer.revision ?? page.revision;
  return answer;
}

// The data attributes from an element up to the one that has `until`, with a field's value.
export function fieldsOf(element, until) {
  const fields = element.matches("input, select") ? { value: element.value } : {};
  for (let each = element; ; each = each.parentElement) {
    for (const [name, value] of Object.entries(each.dataset)) fields[name] ??= value;
    if (each.matches(until)) return fields;
  }
}
