// Ask for speech, and pass what comes back to the result.

import { speechEvents } from "./api.js";
import "./cloning.js";
import { RATE } from "./player.js";
import * as result from "./result.js";
import * as settings from "./settings.js";

const [form, text, stop, count, problem, status] = [
  "speech", "text", "stop", "count", "problem", "status",
].map((id) => document.getElementById(id));
let underway;

async function speak() {
  underway?.abort();
  const own = (underway = new AbortController());
  const wanted = { input: text.value, response_format: "pcm", sample_rate: RATE, timestamps: true };
  problem.textContent = "";
  status.textContent = "Speaking…";
  stop.disabled = false;
  result.begin();
  try {
    await loaded;
    for await (const event of speechEvents({ ...settings.chosen(), ...wanted }, own.signal)) {
      own.signal.throwIfAborted();
      result.hear(event);
    }
  } catch (error) {
    if (!own.signal.aborted) report(error);
  }
  if (underway !== own) return;
  const seconds = result.end();
  status.textContent = seconds ? `${seconds.toFixed(1)} seconds` : "";
}

function halt() {
  underway?.abort();
  result.pause();
}

function report(error) {
  problem.textContent = error.message;
}

function showCount() {
  count.textContent = `${text.value.length} / ${text.maxLength}`;
}

form.onsubmit = (event) => {
  event.preventDefault();
  speak();
};
document.onkeydown = (event) => {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") halt();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
};
stop.onclick = halt;
text.oninput = showCount;
document.querySelector("#delete-voice").onclick = () => settings.deleteVoice().catch(report);

showCount();
const loaded = settings.load();
loaded.catch(report);
