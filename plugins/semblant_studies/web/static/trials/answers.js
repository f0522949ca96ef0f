// One participant's answers to their trials.

import { Work } from "../participant/work.js";

export class Answers extends Work {
  #trials;

  constructor(own) {
    super(own, own.answers, "/answers");
    this.#trials = own.trials;
  }

  /** The indices of the trials that are still to come. One that lacks a picture is passed over. */
  get left() {
    return this.#shown.filter((index) => index >= this.state.given.length);
  }

  get progress() {
    return `${this.#shown.length - this.left.length} of ${this.#shown.length} answered`;
  }

  get isComplete() {
    return !this.left.length;
  }

  get canUndo() {
    return this.left.length < this.#shown.length;
  }

  /** Only where one trial has two answers. */
  get isDisputed() {
    const isOther = (answer, index) => (this.rival.given[index] ?? answer) !== answer;
    return super.isDisputed && this.state.given.some(isOther);
  }

  /** Answers that only the other has are kept too. */
  combined({ given }, other) {
    return [{ given: [...given, ...other.given.slice(given.length)] }];
  }

  placesOf(index) {
    return this.#trials[index];
  }

  give(answer) {
    const passed = Array(this.left[0] - this.state.given.length).fill(null);
    this.commit({ given: [...this.state.given, ...passed, answer] });
  }

  undo() {
    const { given } = this.state;
    const last = this.#shown.findLast((index) => index < given.length);
    if (last !== undefined) this.commit({ given: given.slice(0, last) });
  }

  get #shown() {
    const isWhole = (index) => !this.#trials[index].some((place) => this.missing.has(place));
    return [...this.#trials.keys()].filter(isWhole);
  }
}
