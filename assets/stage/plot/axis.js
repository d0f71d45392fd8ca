// One axis of a chart: its range, its pixels and its ticks. On a log axis a place is a logarithm.

import { format, powerOfTen } from "../dom.js";

/**
 * @typedef {object} AxisSpec as Plotly takes it
 * @property {{ text: string }} title
 * @property {"linear" | "log"} type
 * @property {number[]} [range]
 * @property {number[]} [tickvals]
 * @property {string[]} [ticktext]
 * @property {string} [scaleanchor]
 * @typedef {[number, string]} Tick a place and its label
 */

/** @param {number} value */
function label(value) {
  const [factor, exponent] = Number(value.toPrecision(10)).toExponential().split("e");
  if (Math.abs(Number(exponent)) < 5) return format(value, 10);
  return `${factor === "1" ? "" : `${format(Number(factor), 10)}×`}${powerOfTen(Number(exponent))}`;
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} step
 */
function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.min(50, Math.floor(high / step + 1e-9) - first + 1) }, (_, k) => (first + k) * step);
}

/**
 * The round numbers in a range, at most about `most` of them.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function roundValues(low, high, most) {
  const least = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  return multiples(low, high, power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10));
}

export class Axis {
  /**
   * @param {AxisSpec} spec
   * @param {number[]} pixels where the range begins and ends
   */
  constructor(spec, pixels) {
    this.spec = spec;
    this.pixels = pixels;
    this.range = spec.range ?? [0, 1];
  }

  /** @param {number | null} value */
  place(value) {
    return value === null ? NaN : this.spec.type === "log" ? Math.log10(value) : value;
  }

  /** @param {number} place */
  pixel(place) {
    const { range, pixels } = this;
    return pixels[0] + ((place - range[0]) / (range[1] - range[0])) * (pixels[1] - pixels[0]);
  }

  /** @param {number} pixel */
  placeAt(pixel) {
    const { range, pixels } = this;
    return range[0] + ((pixel - pixels[0]) / (pixels[1] - pixels[0])) * (range[1] - range[0]);
  }

  get length() {
    return Math.abs(this.pixels[1] - this.pixels[0]);
  }

  /** Places to a pixel. */
  get grain() {
    return (this.range[1] - this.range[0]) / this.length;
  }

  /**
   * @param {(number | null)[][]} series
   * @param {number} room at each end, as a share of the range
   */
  hold(series, room) {
    const places = series.flat().map((value) => this.place(value)).filter(Number.isFinite);
    const [low, high] = [Math.min, Math.max].map((pick) => places.reduce((a, b) => pick(a, b), places[0] ?? 0));
    const pad = high > low ? room * (high - low) : 1;
    this.range = [low - pad, high + pad];
  }

  /** @param {number} grain widen the range about its middle to this */
  widen(grain) {
    const middle = (this.range[0] + this.range[1]) / 2;
    this.range = [-0.5, 0.5].map((side) => middle + side * grain * this.length);
  }

  /**
   * @param {number} apart pixels between two ticks, at the least
   * @returns {Tick[]}
   */
  ticks(apart) {
    const { tickvals, ticktext = [], type } = this.spec;
    const [low, high] = this.range;
    const most = Math.max(2, this.length / apart);
    /** @type {(values: number[], name?: (value: number, k: number) => string) => Tick[]} */
    const named = (values, name = label) => values.map((value, k) => /** @type {Tick} */ ([this.place(value), name(value, k)])).filter(([at]) => at >= low - 1e-9 && at <= high + 1e-9);
    if (tickvals) return named(tickvals, (_, k) => ticktext[k]);
    if (type === "linear") return named(roundValues(low, high, most));
    if (high - low > 2) return multiples(low, high, Math.ceil((high - low) / most)).map((k) => [k, powerOfTen(k)]);
    if (high - low < 1) return named(roundValues(10 ** low, 10 ** high, most));
    return named(multiples(low - 1, high, 1).flatMap((k) => [1, 2, 5].map((factor) => factor * 10 ** k)));
  }
}
