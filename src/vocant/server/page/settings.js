// The model, the voice, the speed and the sampling.

import { call } from "./api.js";

const [model, voice, speed, seed, remove] = ["model", "voice", "speed", "seed", "delete-voice"].map(
  (id) => document.getElementById(id),
);
const sampling = [...document.querySelectorAll("#sampling [type=range]")];
let models = [], voices = [];

export async function load() {
  models = (await (await call("v1/models")).json()).data;
  model.replaceChildren(...models.map(({ id }) => new Option(id, id)));
  reset();
  await loadVoices();
}

export async function loadVoices(chosen) {
  voices = (await (await call("v1/audio/voices")).json()).voices;
  showVoices(chosen);
}

export function chosen() {
  const numbers = [speed, seed, ...sampling].filter((input) => input.value);
  const entries = numbers.map((input) => [input.id, input.valueAsNumber]);
  return { model: model.value, voice: voice.value, ...Object.fromEntries(entries) };
}

export async function deleteVoice() {
  if (!confirm(`Delete the voice ${voice.value} and its recording?`)) return;
  await call(`v1/audio/voices/${encodeURIComponent(voice.value)}`, { method: "DELETE" });
  await loadVoices();
  voice.focus();
}

function showVoices(chosen = currentModel().voice) {
  const own = voices.filter((each) => each.models.includes(model.value));
  const option = ({ id, cloned }) => new Option(cloned ? `${id} (cloned)` : id, id, false, id === chosen);
  voice.replaceChildren(...own.map(option));
  offerDeleting();
}

function offerDeleting() {
  remove.hidden = !voices.find(({ id }) => id === voice.value)?.cloned;
}

function currentModel() {
  return models[model.selectedIndex];
}

function reset() {
  for (const slider of sampling) slider.value = currentModel().sampling[slider.id];
  seed.value = "";
  showValues();
}

function showValues() {
  for (const slider of [speed, ...sampling]) {
    slider.previousElementSibling.textContent = slider.value + (slider.dataset.unit ?? "");
  }
}

model.onchange = () => {
  reset();
  showVoices();
};
voice.onchange = offerDeleting;
seed.oninvalid = () => (seed.closest("details").open = true);
document.querySelector("#reset").onclick = reset;
document.querySelector("#settings").oninput = showValues;
