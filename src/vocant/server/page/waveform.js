// Draws a speech as bars, in two colours that the style sheet gives the canvas.

const BLOCK = 240; // samples for each stored peak
const PITCH = 5, THICKNESS = 3; // CSS pixels

export class Waveform {
  #canvas;
  #peaks = [];
  #samples = 0;

  constructor(canvas) {
    this.#canvas = canvas;
  }

  clear() {
    this.#peaks = [];
    this.#samples = 0;
  }

  add(samples) {
    for (const sample of samples) {
      const block = Math.floor(this.#samples++ / BLOCK);
      this.#peaks[block] = Math.max(this.#peaks[block] ?? 0, Math.abs(sample) / 32768);
    }
  }

  draw(playedShare) {
    const canvas = this.#canvas, { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d"), { color, borderTopColor } = getComputedStyle(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const count = Math.floor(width / PITCH), span = this.#peaks.length / count;
    const bars = Array.from({ length: count }, (_, at) =>
      Math.max(0, ...this.#peaks.slice(Math.floor(at * span), Math.ceil((at + 1) * span))),
    );
    const highest = Math.max(0.1, ...bars);
    bars.forEach((peak, at) => {
      const length = Math.max(THICKNESS, (peak / highest) * height);
      pen.fillStyle = at < playedShare * count ? color : borderTopColor;
      pen.beginPath();
      pen.roundRect(at * PITCH, (height - length) / 2, THICKNESS, length, THICKNESS / 2);
      pen.fill();
    });
  }
}
