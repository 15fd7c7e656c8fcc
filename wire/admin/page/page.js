"use strict";
// The server renders the whole page. This asks for it again, and updates the parts marked data-live.

const interval = 2000, patience = 10000;
const pause = document.getElementById("pause"), stale = document.getElementById("stale");
const filter = document.querySelector("input[name=q]");
let paused = false, timer, requests = 0;

// inUse spares a part in which the reader has selected text, unless that is a command which has done its work.
function inUse(part, fresh) {
  const selection = getSelection(), commands = node => [...node.querySelectorAll(".command")].map(e => e.textContent);
  if (selection.isCollapsed || !selection.containsNode(part, true)) return false;
  const selected = selection.toString().trim();
  if (!commands(part).some(command => selected.includes(command) && !commands(fresh).includes(command))) return true;
  selection.removeAllRanges();
  return false;
}

// patch keeps the nodes that it can, and with them the focus, a scroll position or an open tooltip.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  const children = [...fresh.childNodes];
  if (node.childNodes.length === children.length && node.cloneNode().isEqualNode(fresh.cloneNode())) {
    [...node.childNodes].forEach((child, i) => patch(child, children[i]));
  } else {
    node.replaceWith(fresh);
  }
}

function report(problem) {
  stale.hidden = !problem;
  stale.textContent = problem && `This is the state at ${document.getElementById("clock").textContent}. ${problem}`;
  document.body.classList.toggle("stale", Boolean(problem));
}

async function refresh() {
  clearTimeout(timer);
  const request = ++requests;
  let problem = "", text;
  try {
    // The origin leaves out a login in the address, which fetch would refuse.
    const response = await fetch(location.origin + location.pathname + location.search, {signal: AbortSignal.timeout(patience)});
    text = await response.text();
    if (response.status === 401) {
      problem = "The password has changed: reload the page to log in.";
      setPaused(true);
    } else if (!response.ok) {
      problem = `The server now says: ${text.slice(0, 200)}`;
    }
  } catch {
    problem = "The server does not answer.";
  }
  if (request !== requests) return;
  if (!problem) {
    const fresh = new DOMParser().parseFromString(text, "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (!next) continue;
      if (inUse(part, next)) {
        part.classList.add("held");
      } else {
        part.classList.remove("held");
        if (!part.className) part.removeAttribute("class");
        patch(part, next);
      }
    }
  }
  report(problem);
  schedule();
}

function schedule() {
  clearTimeout(timer);
  if (!paused && !document.hidden) timer = setTimeout(refresh, interval);
}

function setPaused(value) {
  paused = value;
  pause.textContent = paused ? "Resume" : "Pause";
  clearTimeout(timer);
}

pause.hidden = false;
pause.addEventListener("click", () => {
  setPaused(!paused);
  if (!paused) refresh();
});
document.addEventListener("visibilitychange", () => {
  if (!paused && !document.hidden) refresh();
});
filter.addEventListener("input", () => {
  history.replaceState(null, "", "?" + new URLSearchParams(new FormData(filter.form)));
  clearTimeout(timer);
  timer = setTimeout(refresh, 150);
});
schedule();
