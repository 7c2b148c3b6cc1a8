// Keeps up with the running job, and with changes that are made elsewhere.

import { page } from "./requests.js";

const IDLE = 1500; // ms between questions; while a job runs, the app holds each answer back instead
const OWN_CHANGE = 10_000; // ms
const bar = document.getElementById("job");
let awaited = null; // the job that this page started, whose outcome it goes to
let timer;

function showJob(job) {
  const [words, progress, link, stop, dismiss] = bar.children;
  const isShown = job?.outcome && decodeURI(location.href).endsWith(decodeURI(job.outcome));
  bar.hidden = !job || Boolean(isShown);
  if (isShown) fetch(dismiss.dataset.post, { method: "POST", body: new URLSearchParams({ job: job.id }) });
  if (bar.hidden) return;
  const best = job.best ? `, best so far ${job.best}` : "";
  words.textContent = job.running ? `${job.title}: ${job.seconds} s${best}` : (job.error ?? `${job.title} has ended.`);
  bar.classList.toggle("error", Boolean(job.error));
  stop.dataset.job = dismiss.dataset.job = job.id;
  progress.value = job.share;
  progress.hidden = stop.hidden = !job.running;
  dismiss.hidden = job.running;
  Object.assign(link, { href: job.outcome, hidden: !job.outcome });
}

export const isTyping = () => document.activeElement.type === "text" && document.activeElement.value !== document.activeElement.defaultValue;

// A field that was saved as its page was left may have arrived after this page was drawn.
function showStale(isStale) {
  const isOwn = isStale && Date.now() - sessionStorage.savedAt < OWN_CHANGE && !isTyping();
  document.getElementById("stale").hidden = !isStale || isOwn;
  if (!isOwn) return;
  delete sessionStorage.savedAt;
  location.reload();
}

export async function watch(job = awaited) {
  awaited = job;
  clearTimeout(timer);
  const address = `/state?${new URLSearchParams({ study: document.body.dataset.study })}`;
  const state = await fetch(address).then((response) => response.json(), () => null);
  document.getElementById("offline").hidden = Boolean(state);
  if (state?.job?.id === awaited && state.job.outcome && !state.job.running && !page.waiting && !isTyping()) {
    const isHere = new URL(state.job.outcome, location).href === location.href;
    return isHere ? location.reload() : location.assign(state.job.outcome);
  }
  document.getElementById("compiling").hidden = !state?.is_compiling;
  if (state) showJob(state.job);
  if (state && !page.waiting) showStale(state.revision > page.revision);
  if (!state?.job?.running && state?.job?.id === awaited) awaited = null;
  clearTimeout(timer);
  timer = setTimeout(watch, state?.job?.running ? 0 : IDLE);
}
