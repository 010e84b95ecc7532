// Plays 16-bit audio while more of it is still arriving.

export const RATE = 24000;
const HEAD_START = 0.05; // seconds, so that a chunk is never scheduled in the past

export class Player {
  chunks = [];
  length = 0; // samples
  complete = false;
  playing = false;
  #context;
  #sources = new Set();
  #origin = 0; // the context's time at the first sample
  #from = 0; // seconds at which playing began or paused

  get duration() {
    return this.length / RATE;
  }

  get position() {
    if (!this.playing) return this.#from;
    return Math.min(Math.max(this.#context.currentTime - this.#origin, this.#from), this.duration);
  }

  clear() {
    this.pause();
    Object.assign(this, { chunks: [], length: 0, complete: false });
    this.#from = 0;
  }

  add(samples) {
    const chunk = { start: this.duration, samples };
    // If the sound ran dry, it goes on from here.
    const late = this.playing && this.#origin + chunk.start < this.#context.currentTime;
    if (late) this.#startAt(chunk.start);
    this.chunks.push(chunk);
    this.length += samples.length;
    if (this.playing) this.#schedule(chunk);
  }

  play() {
    this.#context ??= new AudioContext({ sampleRate: RATE });
    this.#context.resume();
    this.#startAt(this.complete && this.#from >= this.duration ? 0 : this.#from);
    this.playing = true;
    for (const chunk of this.chunks) this.#schedule(chunk);
  }

  pause() {
    this.#from = this.position;
    this.playing = false;
    for (const source of this.#sources) source.stop();
    this.#sources.clear();
  }

  seek(seconds) {
    const wasPlaying = this.playing;
    this.pause();
    this.#from = Math.min(seconds, this.duration);
    if (wasPlaying && !(this.complete && this.#from === this.duration)) this.play();
  }

  wav() {
    const header = new DataView(new ArrayBuffer(44));
    const tags = { 0: "RIFF", 8: "WAVEfmt ", 36: "data" };
    const mono = 1 << 16, sixteenBits = 16 << 16, size = 2 * this.length;
    const numbers = { 4: 36 + size, 16: 16, 20: 1 | mono, 24: RATE, 28: 2 * RATE, 32: 2 | sixteenBits, 40: size };
    for (const [at, tag] of Object.entries(tags)) {
      new Uint8Array(header.buffer).set(new TextEncoder().encode(tag), Number(at));
    }
    for (const [at, number] of Object.entries(numbers)) header.setUint32(Number(at), number, true);
    return new Blob([header, ...this.chunks.map((chunk) => chunk.samples)], { type: "audio/wav" });
  }

  #startAt(seconds) {
    this.#from = seconds;
    // On a whole sample, so that chunks meet without a click.
    this.#origin = Math.round((this.#context.currentTime + HEAD_START - seconds) * RATE) / RATE;
  }

  #schedule({ start, samples }) {
    const skipped = Math.max(0, this.#from - start);
    if (skipped * RATE >= samples.length) return;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
    const channel = buffer.getChannelData(0);
    for (let at = 0; at < samples.length; at++) channel[at] = samples[at] / 32768;
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(this.#context.destination);
    source.onended = () => this.#sources.delete(source);
    source.start(this.#origin + start + skipped, skipped);
    this.#sources.add(source);
  }
}
