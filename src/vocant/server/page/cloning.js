// The dialog that records or uploads a clip, and clones it.

import { call } from "./api.js";
import { loadVoices } from "./settings.js";

const LONGEST_RECORDING = 30_000; // milliseconds; only its start is kept

const dialog = document.querySelector("#clone");
const [form, record, upload, preview, problem, status, submit] = [
  "form", "#record", "#clip", "#preview", ".problem", "[role=status]", ".primary",
].map((selector) => dialog.querySelector(selector));
let clip, recorder;

function choose(chosen) {
  clip = chosen;
  URL.revokeObjectURL(preview.src);
  preview.hidden = !clip;
  if (clip) preview.src = URL.createObjectURL(clip);
  problem.textContent = "";
}

async function startRecording() {
  if (!navigator.mediaDevices) throw new Error("Browsers record only on localhost or over HTTPS.");
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: true });
  recorder = new MediaRecorder(microphone);
  const limit = setTimeout(() => recorder.stop(), LONGEST_RECORDING);
  recorder.ondataavailable = ({ data }) => {
    upload.value = "";
    choose(data);
  };
  recorder.onstart = () => showRecording(true);
  recorder.onstop = () => {
    clearTimeout(limit);
    for (const track of microphone.getTracks()) track.stop();
    showRecording(false);
  };
  recorder.start();
}

function showRecording(recording) {
  record.textContent = recording ? "Stop recording" : "Record";
  record.classList.toggle("recording", recording);
  submit.disabled = recording;
}

async function clone() {
  if (!clip) throw new Error("Record a clip, or choose a file.");
  const body = new FormData(form);
  body.set("audio_sample", clip, "clip");
  submit.disabled = true;
  status.textContent = "Cloning…";
  try {
    const { id } = await (await call("v1/audio/voices", { method: "POST", body })).json();
    await loadVoices(id);
    form.reset();
    choose(undefined);
    dialog.close();
  } finally {
    submit.disabled = false;
    status.textContent = "";
  }
}

function report(error) {
  problem.textContent = error.message;
}

document.querySelector("#open-clone").onclick = () => dialog.showModal();
dialog.querySelector("[data-close]").onclick = () => dialog.close();
dialog.onclose = () => {
  recorder?.stop();
  preview.pause();
};
record.onclick = () => (recorder?.state === "recording" ? recorder.stop() : startRecording().catch(report));
upload.onchange = () => choose(upload.files[0]);
form.onsubmit = (event) => {
  event.preventDefault();
  problem.textContent = "";
  clone().catch(report);
};
