// What all pages do: save each field as it is left, send what a button or a form asks for, and take dropped files.

import { forgetDraft } from "./drafts.js";
import { morph, parsed } from "./morph.js";
import { ask, fieldsOf, inTurn, page, post, refusedField, settled, showRefusal } from "./requests.js";
import { isTyping, watch } from "./watching.js";

const SAID_FOR = 4000; // ms

export const hooks = {
  async refresh() {
    const shown = document.querySelector("[data-shown]")?.dataset.shown ?? "{}";
    const fresh = parsed(await (await fetch(location.href, { headers: { Shown: shown } })).text());
    if (page.waiting > 1) return; // a later change will refresh
    for (const id of ["top", "main"]) morph(document.getElementById(id), fresh.getElementById(id));
  },
  reload: () => leave(() => location.reload()),
};

// Nothing more is sent from a page that is on its way out.
const leave = (go) => new Promise(() => go());

function send(address, fields, { field, typed = [], form, mayPass } = {}) {
  const values = typed.map((each) => each.value);
  return inTurn(async () => {
    if (!typed.length && !mayPass && refusedField())
      throw new Error(`${refusedField().validationMessage} Mend that first, or press Esc in its field.`);
    const answer = await post(address, fields);
    forgetDraft(form);
    typed.forEach((each, at) => {
      if (each.type === "text") each.defaultValue = values[at];
      each.setCustomValidity("");
    });
    if (answer.said) sessionStorage.said = answer.said;
    if (answer.job || address.startsWith("/job/")) watch(answer.job);
    else if (answer.go === null) await hooks.refresh(answer);
    else if (answer.go === "") await hooks.reload();
    else await leave(() => location.assign(answer.go));
    say();
  }, field);
}

// What was undone may be on another page.
let silence;
function say() {
  if (!sessionStorage.said) return;
  const own = Object.assign(document.getElementById("undone"), { textContent: sessionStorage.said, hidden: false });
  delete sessionStorage.said;
  clearTimeout(silence);
  silence = setTimeout(() => (own.hidden = true), SAID_FOR);
}

addEventListener("input", ({ target }) => target.setCustomValidity?.(""));

addEventListener("change", async ({ target }) => {
  const { form } = target;
  if (target.id === "streets") {
    document.cookie = `netdesign-streets=${target.checked ? "on" : "off"}; path=/; max-age=31536000; samesite=strict`;
    await settled();
    location.reload();
  } else if (target.dataset.address) {
    const address = new URL(location);
    address.searchParams.set(target.dataset.address, target.value);
    location.assign(address);
  } else if (form?.dataset.onChange !== undefined) {
    if (isHalfFilled(target)) return;
    send(form.getAttribute("action"), new FormData(form), { field: target.type === "file" ? null : target, typed: [...form.elements], form });
    if (target.type === "file") target.value = "";
  } else if (target.closest("[data-post]")) {
    send(target.closest("[data-post]").dataset.post, fieldsOf(target, "[data-post]"), { field: target, typed: [target] });
  }
});

// A year that has just been typed is not yet a stage.
const isHalfFilled = (field) => field.name === "year" && Boolean(field.value) !== Boolean(field.nextElementSibling.value);

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.download !== undefined) download(`${form.action}?${new URLSearchParams(new FormData(form))}`);
  else if (form.method !== "post") return;
  else send(form.getAttribute("action"), new FormData(form), { form });
  event.preventDefault();
});

addEventListener("click", async (event) => {
  const [button, link] = [event.target.closest("button"), event.target.closest("a[href]")];
  // The second click of a double one would hit whatever has taken the place of the first one's target.
  if (button && event.detail > 1 && button.dataset.repeats === undefined) return event.preventDefault();
  if (button?.dataset.post) return send(button.dataset.post, fieldsOf(button, "button"), { mayPass: !button.closest("main") });
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.hasAttribute("download")) {
    event.preventDefault();
    download(link.href);
  } else if (page.waiting) {
    event.preventDefault();
    await settled();
    if (!page.wasRefused) location.assign(link.href);
  }
});

// Fetched, so that a refusal is shown and not saved as a file.
function download(address) {
  inTurn(async () => {
    const response = await ask(address);
    const names = response.headers.get("Content-Disposition");
    const name = decodeURIComponent(names.match(/filename\*=UTF-8''([^;]+)/)?.[1] ?? names.match(/filename="?([^";]+)/)[1]);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape" && target.type === "text") {
    target.value = target.defaultValue;
    target.setCustomValidity("");
    showRefusal();
  }
  if (key !== "Enter" || !target.dataset.column) return;
  const row = target.closest("tr")[event.shiftKey ? "previousElementSibling" : "nextElementSibling"];
  row?.querySelector(`[data-column="${CSS.escape(target.dataset.column)}"]`).select();
});

// What is typed is saved when its field is left, and so also when the page is.
addEventListener("beforeunload", () => {
  if (isTyping()) sessionStorage.savedAt = Date.now();
  document.activeElement.blur();
});

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault(); // or the browser would leave the app for the file
  const chooser = document.querySelector("input[type=file]");
  if (!chooser) return;
  chooser.files = event.dataTransfer.files;
  chooser.dispatchEvent(new Event("change", { bubbles: true }));
});

say();
watch();
