// The speech that was made: its player, its waveform, its words and its downloads.

import { Player } from "./player.js";
import { Waveform } from "./waveform.js";

const [play, position, time, transcript] = ["play", "position", "time", "words"].map((id) =>
  document.getElementById(id),
);
const downloads = document.querySelectorAll("[data-download]");
const player = new Player();
const waveform = new Waveform(document.querySelector("#waveform"));
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}。、！？，]$/u;
let words = [], subtitles = {}, current, frame;

export function begin() {
  player.clear();
  waveform.clear();
  transcript.replaceChildren();
  [words, subtitles] = [[], {}];
  player.play(); // now, since a browser lets sound start only at a click or a key
  show();
}

export function hear(event) {
  if (event.type === "speech.audio.delta") {
    const bytes = Uint8Array.from(atob(event.audio), (letter) => letter.charCodeAt(0));
    const samples = new Int16Array(bytes.buffer);
    player.add(samples);
    waveform.add(samples);
  } else if (event.type === "speech.words") {
    event.words.forEach(addWord);
  } else if (event.type === "speech.audio.done") {
    subtitles = event.subtitles;
  }
  show();
}

export function end() {
  player.complete = true;
  show();
  return player.duration;
}

export function pause() {
  player.pause();
  show();
}

function addWord({ text, start }) {
  const element = Object.assign(document.createElement("span"), { textContent: text });
  element.onclick = () => seek(start);
  transcript.append(element, UNSPACED.test(text) ? "" : " ");
  words.push({ element, start });
}

function seek(seconds) {
  player.seek(seconds);
  show();
}

function show() {
  const { position: now, duration } = player, ended = player.complete && now >= duration;
  if (ended) player.pause();
  play.disabled = position.disabled = !duration;
  play.setAttribute("aria-label", player.playing ? "Pause" : "Play");
  Object.assign(position, { max: duration, value: now });
  position.setAttribute("aria-valuetext", clock(now));
  time.textContent = `${clock(now)} / ${clock(duration)}`;
  waveform.draw(duration && now / duration);
  highlight(ended ? undefined : words.findLast((word) => word.start <= now)?.element);
  for (const button of downloads) {
    const kind = button.dataset.download;
    button.disabled = kind === "wav" ? !(player.complete && duration) : !subtitles[kind];
  }
  cancelAnimationFrame(frame);
  if (player.playing) frame = requestAnimationFrame(show);
}

function highlight(element) {
  if (element === current) return;
  current?.removeAttribute("aria-current");
  element?.setAttribute("aria-current", "true");
  if (element) transcript.scrollTop = element.offsetTop - transcript.clientHeight / 2;
  current = element;
}

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function download(kind) {
  const href = URL.createObjectURL(kind === "wav" ? player.wav() : new Blob([subtitles[kind]]));
  Object.assign(document.createElement("a"), { href, download: `speech.${kind}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

play.onclick = () => {
  if (player.playing) player.pause();
  else player.play();
  show();
};
position.oninput = () => seek(position.valueAsNumber);
for (const button of downloads) button.onclick = () => download(button.dataset.download);
new ResizeObserver(show).observe(position);
matchMedia("(prefers-color-scheme: dark)").onchange = show;
