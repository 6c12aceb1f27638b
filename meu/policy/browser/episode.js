// A stopping rule, exported by meu. It needs no other file.
//
//   import { start } from "./rule.js";
//   const episode = start();
//   while (!episode.shouldStop()) episode.observe(draw(episode.nextOption), episode.nextOption);
//   choose(episode.decision);

const NO_ARM = -1; // an arm is an option that can be drawn from
const RULED_OUT = -2;

let layout;

/** A new run of the rule, with no draws. */
export function start() {
  layout = layout || new LAYOUTS[TABLE.layout]();
  return new Episode();
}

/** Draws may go on after the rule would stop. An error leaves the episode as it was. */
class Episode {
  constructor() {
    this.reset();
  }

  /** Start again. */
  reset() {
    // Where the rule chooses its batches, it draws until each arm's count reaches `share`.
    const counts = TABLE.options.map(() => 0);
    this._at = { n: 0, last: NO_ARM, state: layout.root, counts, share: 0 };
  }

  /** Take one draw. `option` is a name or a place, and is needed if there are several. */
  observe(outcome, option) {
    const arm = armOf(option);
    const n = this.n + 1;
    if (this.n === TABLE.horizon) {
      throw new RangeError(`draw ${n} is past the horizon of ${this.n}`);
    }
    if (this.n === TABLE.validTo) {
      throw new RangeError(`draw ${n} is past the exported table; export with a higher up_to`);
    }
    const { counts } = this._at;
    const state = layout.after(this._at.state, outcome, arm, n);
    const share = TABLE.choosesBatches ? Math.min(...counts) + this.nextBatch : 0;
    this._at = { n, last: arm, state, counts: replaced(counts, arm, counts[arm] + 1), share };
  }

  /** Whether the rule stops here. */
  shouldStop() {
    return this._move()[0] === NO_ARM;
  }

  /** The option to draw from, or null to stop. Outside a choice, the only option is 0. */
  get nextOption() {
    return optionOf(this._move()[0]);
  }

  /** The draws from each option until the next look, or 0 to stop. */
  get nextBatch() {
    const [arm, size] = this._move();
    return arm === NO_ARM ? 0 : size;
  }

  /** The act to take, or the option to choose, on stopping now. */
  get decision() {
    return layout.decision(this._at);
  }

  /** The value of each action that is allowed, by name, without the costs already paid. */
  get actionValues() {
    if (!TABLE.values || !TABLE.values.length) {
      throw new Error("this rule was exported without action_values=True");
    }
    if (this._lacking()) throw new Error("the table has no action values within a chosen batch");
    const values = Object.create(null); // so that any name is only a name
    layout.values(this._at).forEach((value, i) => {
      const name = TABLE.actions[i];
      if (value > -Infinity) values[typeof name === "string" ? name : shown(name)] = value;
    });
    return values;
  }

  /** The number of draws. */
  get n() {
    return this._at.n;
  }

  /** The option last drawn from, or null. */
  get last() {
    return optionOf(this._at.last);
  }

  _lacking() {
    const { n, counts, share } = this._at;
    return n === TABLE.horizon ? 0 : Math.max(share - Math.min(...counts), 0);
  }

  /** The next arm, and the size of its batch. */
  _move() {
    const { n, counts } = this._at;
    if (this._lacking()) return [counts.indexOf(Math.min(...counts)), this._lacking()];
    return n === TABLE.horizon ? [NO_ARM, 0] : layout.move(this._at);
  }
}

// Names.

function shown(value) {
  if (Array.isArray(value)) return `[${value.map(shown)}]`;
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

/** Equal for what Python holds equal. */
function keyOf(value) {
  if (Array.isArray(value)) return `[${value.map(keyOf)}]`;
  return shown(typeof value === "boolean" ? Number(value) : value);
}

function placesOf(names) {
  return new Map(names.map((name, place) => [keyOf(name), place]));
}

function optionOf(arm) {
  return arm === NO_ARM ? null : TABLE.options[arm];
}

function armOf(option) {
  const { options, places } = TABLE;
  if ((option === undefined || option === null) && options.length === 1) return 0;
  const arm = options.includes(option) ? options.indexOf(option) : places.indexOf(option);
  if (arm >= 0) return arm;
  throw new RangeError(
    `option must be the one drawn from, one of ${shown(options)}, got ${shown(option)}`,
  );
}

function wrongOutcome(outcome, names, n) {
  const wanted = names.length ? `one of ${shown(names)}` : "none, since the process has ended";
  return new RangeError(`the outcome of draw ${n} must be ${wanted}, got ${shown(outcome)}`);
}

function numberOf(outcome, n) {
  if (typeof outcome === "boolean" || Number.isFinite(outcome)) return Number(outcome);
  throw new TypeError(`draw ${n} must be a finite number, got ${shown(outcome)}`);
}

function replaced(list, place, entry) {
  return list.map((old, i) => (i === place ? entry : old));
}

// Packed lists.

/** A character is a digit of 4 bits, lowest first, and a fifth bit says that more follow. */
function numbersIn(text) {
  const numbers = [];
  for (let i = 0, number = 0, unit = 1; i < text.length; i++) {
    const digit = (text[i] === "_" ? 92 : text.charCodeAt(i)) - 63;
    number += (digit % 16) * unit;
    unit *= 16;
    if (digit < 16) {
      numbers.push(number);
      [number, unit] = [0, 1];
    }
  }
  return numbers;
}

/** A function from a place to its entry, in a list of runs. */
function unpacked({ values, lengths, steps }) {
  let end = 0;
  let code = 0;
  const ends = numbersIn(lengths).map((length) => (end += length));
  const codes = numbersIn(steps).map((step) => (code += step % 2 ? -(step + 1) / 2 : step / 2));
  return (place) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle] > place) high = middle;
      else low = middle + 1;
    }
    return values[codes[low]];
  };
}

// States that can be listed. Each arm has its number of draws, and its place among their states.

/** The number of ways to split n into so many parts. */
function ways(n, parts) {
  let count = 1;
  for (let i = 1; i < parts; i++) count = Math.round((count * (n + i)) / i);
  return count;
}

/** The ways themselves, in lexicographic order. */
function* splits(n, parts) {
  if (parts === 0 && n === 0) yield [];
  for (let first = parts === 1 ? n : 0; parts > 0 && first <= n; first++) {
    for (const rest of splits(n - first, parts - 1)) yield [first, ...rest];
  }
}

/** An arm whose state is how often each outcome was drawn. */
class Counts {
  constructor({ outcomes }) {
    this.outcomes = outcomes;
    this.columns = placesOf(outcomes);
    if (!outcomes.some((name) => typeof name === "number" || typeof name === "boolean")) {
      outcomes.forEach((_, column) => this.columns.set(keyOf(column), column));
    }
    this.root = { n: 0, place: 0, counts: outcomes.map(() => 0) };
  }

  size(n) {
    return ways(n, this.outcomes.length);
  }

  after(state, outcome, draw) {
    const column = this.columns.get(keyOf(outcome));
    if (column === undefined) throw wrongOutcome(outcome, this.outcomes, draw);
    const counts = replaced(state.counts, column, state.counts[column] + 1);
    let [place, left] = [0, state.n + 1];
    counts.forEach((count, i) => {
      place += ways(left, counts.length - i) - ways(left - count, counts.length - i);
      left -= count;
    });
    return { n: state.n + 1, place, counts };
  }
}

/** An arm whose moves are listed by stage. The last stage may stand for all later ones. */
class Moves {
  constructor({ sizes, stages }) {
    let stage;
    this.sizes = sizes;
    this.stages = stages.map((own) => {
      if (own === null) return stage;
      const [starts, outcomes, targets] = [own.starts, own.outcomes, own.targets].map(unpacked);
      return (stage = { names: own.names, codes: placesOf(own.names), starts, outcomes, targets });
    });
    this.root = { n: 0, place: 0 };
  }

  size(n) {
    return this.sizes[n];
  }

  after({ n, place }, outcome, draw) {
    const { names, codes, starts, outcomes, targets } = this.stages[n];
    const code = codes.get(keyOf(outcome));
    const allowed = [];
    for (let move = starts(place), end = starts(place + 1); move < end; move++) {
      if (outcomes(move) === code) return { n: Math.min(n + 1, TABLE.depth), place: targets(move) };
      allowed.push(names[outcomes(move)]);
    }
    throw wrongOutcome(outcome, allowed, draw);
  }
}

class Listed {
  constructor() {
    this.arms = TABLE.arms.map((arm) => (arm.outcomes ? new Counts(arm) : new Moves(arm)));
    this.root = this.arms.map((arm) => arm.root);
    this.nexts = TABLE.next.map(unpacked); // by the arm last drawn
    this.decisions = TABLE.decision.map(unpacked);
    this.batches = unpacked(TABLE.batch);
    this.columns = TABLE.values.map(unpacked);
    this.firsts = new Map();
    for (let n = 0, first = 0; n <= TABLE.depth; n++) {
      for (const shares of splits(n, this.arms.length)) {
        this.firsts.set(shares.join(), first);
        first += shares.reduce((size, share, i) => size * this.arms[i].size(share), 1);
      }
    }
  }

  row(state) {
    const place = state.reduce((sum, own, i) => sum * this.arms[i].size(own.n) + own.place, 0);
    return this.firsts.get(state.map((own) => own.n).join()) + place;
  }

  after(state, outcome, arm, draw) {
    const later = replaced(state, arm, this.arms[arm].after(state[arm], outcome, draw));
    if (this.nexts[arm](this.row(later)) !== RULED_OUT) return later;
    throw new RangeError(`the prior rules out ${shown(outcome)} as draw ${draw}`);
  }

  move({ state, last }) {
    const row = this.row(state);
    return [this.nexts[Math.max(last, 0)](row), this.batches(row)];
  }

  decision({ state, last }) {
    return this.decisions[Math.max(last, 0)](this.row(state));
  }

  values({ state, last }) {
    const [row, acts] = [this.row(state), this.columns.length - this.arms.length];
    const switches = (i) => i >= acts && last !== NO_ARM && i !== acts + last;
    return this.columns.map((column, i) => column(row) - (switches(i) ? TABLE.switchCost : 0));
  }
}

// Continuous states.

function moveWithin(ranges, x) {
  const range = ranges.find(([low, high]) => low <= x && x <= high);
  return range ? [0, range[2]] : [NO_ARM, 0];
}

/** Each arm's state is its number of draws and their mean. */
class Payoffs {
  constructor() {
    this.root = TABLE.options.map(() => ({ n: 0, total: 0, mean: 0 }));
  }

  after(state, outcome, arm, draw) {
    const [n, total] = [state[arm].n + 1, state[arm].total + numberOf(outcome, draw)];
    return replaced(state, arm, { n, total, mean: total / n });
  }
}

class Normal extends Payoffs {
  move({ n, state }) {
    return moveWithin(TABLE.stages[n].ranges, state[0].mean);
  }

  decision({ n, state }) {
    const { line, cut, acts } = TABLE.stages[n];
    const centre = line[0] + line[1] * state[0].mean;
    if (TABLE.isEstimate) return centre;
    return acts[Number(TABLE.tiesGoUp ? centre >= cut - TABLE.tie : centre > cut + TABLE.tie)];
  }
}

class NormalPair extends Payoffs {
  lead(state) {
    const [first, second] = state.map(({ n, mean }, arm) => {
      const [intercept, slope] = TABLE.lines[arm][n];
      return intercept + slope * mean;
    });
    return first - second;
  }

  move({ state, last }) {
    const gap = Math.abs(this.lead(state));
    const pieces = TABLE.pieces[[state[0].n, state[1].n, last].join()] || [];
    const piece = pieces.find(([below]) => gap < below);
    return [piece ? piece[1] : NO_ARM, 1];
  }

  decision({ state, last }) {
    const lead = this.lead(state);
    return TABLE.options[Math.abs(lead) <= TABLE.tie ? Math.max(last, 0) : Number(lead < 0)];
  }
}

/** The state is the log odds of H0. */
class Test {
  constructor() {
    this.root = TABLE.start;
    this.listed = new Map(TABLE.listed);
  }

  logRatio(x) {
    if (this.listed.has(x)) return this.listed.get(x);
    const [first, second] = TABLE.supports.map(
      ([low, high]) => low < x && x < high && (!TABLE.isDiscrete || Number.isInteger(x)),
    );
    if (first !== second) return first ? Infinity : -Infinity;
    if (!first || !TABLE.terms.length) return NaN;
    return TABLE.terms.reduce((sum, [loc, scale, square, linear, rising, falling]) => {
      const z = (x - loc) / scale;
      const logs = (rising && rising * Math.log(z)) + (falling && falling * Math.log1p(-z));
      return sum + (square * z + linear) * z + logs;
    }, TABLE.constant);
  }

  after(odds, outcome, arm, draw) {
    const later = odds + this.logRatio(numberOf(outcome, draw));
    if (!Number.isNaN(later)) return later;
    throw new RangeError(`neither hypothesis accounts for ${shown(outcome)} as draw ${draw}`);
  }

  move({ n, state }) {
    return moveWithin(TABLE.stages[Math.min(n, TABLE.stages.length - 1)], state);
  }

  decision({ n, state }) {
    return TABLE.acts[Number(state > TABLE.cuts[Math.min(n, TABLE.cuts.length - 1)])];
  }
}

const LAYOUTS = { listed: Listed, normal: Normal, "normal-pair": NormalPair, test: Test };
