// The same steps as inference/prediction/probabilities.py. A browser test holds the two together.
(() => {
  const model = JSON.parse(document.getElementById("calculator-model").textContent);
  const form = document.querySelector(".calculator form");
  const CERTAIN = 800, TOLERANCE = 1e-9, DAY = 86400000;

  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const dot = (left, right) => sum(left.map((value, k) => value * right[k]));
  const sigmoid = (eta) => 1 / (1 + Math.exp(-eta));
  const quadratic = (matrix, vector) => sum(vector.map((v, k) => v && v * dot(vector, matrix[k])));
  const moved = (values, place, step) => values.map((value, k) => (k === place ? value + step : value));

  // Expressions, with numpy's meaning. A condition on an undefined value stays undefined.
  const test = (holds) => (...sides) => (sides.some(Number.isNaN) ? NaN : Number(holds(...sides)));
  const same = (a, b) => (typeof a === "string" || typeof b === "string" ? a === b : +a === +b);
  const toEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
  const remainder = (a, b) => (a % b && a < 0 !== b < 0 ? (a % b) + b : a % b);
  const operations = {
    "+": (a, b) => a + b,
    "-": (a, b) => a - b,
    "*": (a, b) => a * b,
    "/": (a, b) => a / b,
    "^": Math.pow,
    "//": (a, b) => Math.round((a - remainder(a, b)) / b),
    "%": remainder,
    "==": test(same),
    "!=": test((a, b) => !same(a, b)),
    "<": test((a, b) => a < b),
    "<=": test((a, b) => a <= b),
    ">": test((a, b) => a > b),
    ">=": test((a, b) => a >= b),
    and: test((...all) => all.every(Boolean)),
    or: test((...all) => all.some(Boolean)),
    not: test((a) => !a),
    negative: (a) => -a,
    absolute: Math.abs,
    fabs: Math.abs,
    clip: (x, low, high) => Math.min(Math.max(x, low ?? -Infinity), high ?? Infinity),
    deg2rad: (x) => x * (Math.PI / 180),
    radians: (x) => x * (Math.PI / 180),
    exp2: (x) => 2 ** x,
    exp10: (x) => 10 ** x,
    maximum: Math.max,
    mean: (...items) => sum(items) / items.length,
    minimum: Math.min,
    power: Math.pow,
    reciprocal: (x) => 1 / x,
    rint: toEven,
    round: (x, d = 0) => (d < 0 ? toEven(x / 10 ** -d) * 10 ** -d : toEven(x * 10 ** d) / 10 ** d),
    square: (x) => x * x,
    sum: (...items) => sum(items),
    where: (condition, a, b) => (Number.isNaN(condition) ? NaN : condition ? a : b),
    pieces(x, breaks, origins, coefficients) {
      const piece = breaks.filter((knot) => x >= knot).length;
      return coefficients[piece].reduceRight((total, c) => total * (x - origins[piece]) + c, 0);
    },
  };

  function evaluate([name, ...parts], values) {
    if (name === "value") return parts[0];
    if (name === "column") return values.get(parts[0]);
    const operation = operations[name] ?? Math[name.replace("arc", "a")];
    return operation(...parts.map((part) => evaluate(part, values)));
  }

  function designRow(factors) {
    const row = model.columns.map((pieces, column) => {
      const raw = pieces.reduce((product, [factor, k]) => product * factors[factor][k], 1);
      return (raw - model.centre[column]) / model.scale[column];
    });
    const repaired = [...row];
    for (const [column, mix] of model.repairs) repaired[column] = dot(row, mix);
    return repaired;
  }

  function perEquation(row, coefficients) {
    const length = coefficients.length / row.length;
    return Array.from({ length }, (_, k) => dot(row, coefficients.slice(k * row.length)));
  }

  // Under separation, predictors that act like eta + t · drift as t grows without bound.
  function limit(eta, drift) {
    if (model.family !== "multinomial") {
      return eta.map((value, k) => (Math.abs(drift[k]) > TOLERANCE ? Math.sign(drift[k]) * CERTAIN : value));
    }
    const possible = [0, ...drift].map((value) => value >= Math.max(0, ...drift) - TOLERANCE);
    const floor = Math.max(...[0, ...eta].filter((_, k) => possible[k])) - CERTAIN;
    const all = [0, ...eta].map((value, k) => (possible[k] ? value : floor));
    return all.slice(1).map((value) => value - all[0]);
  }

  function withinGroup(eta) {
    if (model.family === "multinomial") {
      const weights = [0, ...eta].map((value) => Math.exp(value - Math.max(0, ...eta)));
      return weights.map((weight) => weight / sum(weights));
    }
    const edges = [Infinity, ...eta, -Infinity];
    return edges.slice(1).map((above, k) => sigmoid(edges[k]) * sigmoid(-above) * -Math.expm1(above - edges[k]));
  }

  // Averaged over a random intercept, by the trapezoid rule.
  function probabilities(eta, sd) {
    if (!sd) return withinGroup(eta);
    const totals = [0, ...eta].fill(0), step = 0.04;
    for (let z = -10; z <= 10; z += step) {
      const weight = (step * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
      withinGroup(eta.map((value) => value + sd * z)).forEach((p, k) => (totals[k] += weight * p));
    }
    return totals;
  }

  // Whether a vector is a non-negative sum of the margins, by Lawson and Hanson's least squares.
  function inCone(vector, margins) {
    const length = Math.hypot(...vector);
    if (!length) return true;
    const target = vector.map((value) => value / length);
    let used = [], weights = [];
    for (let round = 0; round < 10 * margins.length; round++) {
      const gap = target.map((value, k) => value - sum(used.map((margin, j) => weights[j] * margin[k])));
      if (Math.hypot(...gap) < 1e-8) return true;
      const gains = margins.map((margin) => dot(margin, gap)), best = Math.max(...gains);
      if (best < 1e-13) return false;
      [used, weights] = [[...used, margins[gains.indexOf(best)]], [...weights, 0]];
      for (let share = 0; share < 1; ) {
        const free = leastSquares(used, target);
        share = Math.min(1, ...free.map((w, j) => (w < 0 ? weights[j] / (weights[j] - w) : 1)));
        weights = weights.map((w, j) => w + share * (free[j] - w));
        [used, weights] = [used.filter((_, j) => weights[j] > 1e-14), weights.filter((w) => w > 1e-14)];
      }
    }
    return false;
  }

  function leastSquares(vectors, target) {
    let system = vectors.map((vector) => [...vectors, target].map((other) => dot(vector, other)));
    for (const k of vectors.keys()) {
      const pivot = system[k].map((value) => value / system[k][k]);
      system = system.map((row, j) => (j === k ? pivot : row.map((value, i) => value - row[k] * pivot[i])));
    }
    return system.map((row) => row.at(-1));
  }

  // False where the fitted rows allow a separating boundary on either side of this row.
  function isSettled(row, p) {
    const { loose, margins, contrasts } = model.separation;
    const moves = loose.map((direction) => perEquation(row, direction));
    return contrasts[p.indexOf(Math.max(...p))].every((contrast) => {
      const parts = moves.map((move) => dot(contrast, move));
      return inCone(parts.map((part) => (Math.abs(part) < TOLERANCE ? 0 : part)), margins);
    });
  }

  // The delta method on the logit scale, with slopes from central differences.
  function interval(outcome, row, eta) {
    const logit = (eta, sd) => {
      const p = probabilities(eta, sd);
      return Math.log(p[outcome] / sum(p.filter((_, k) => k !== outcome)));
    };
    const sd = model.group_sd, h = 1e-5;
    const slopes = eta.map((_, k) => (logit(moved(eta, k, h), sd) - logit(moved(eta, k, -h), sd)) / (2 * h));
    const gradient = slopes.flatMap((slope) => row.map((value) => slope * value));
    if (model.covariance.length > gradient.length) gradient.push((logit(eta, sd + h) - logit(eta, sd - h)) / (2 * h));
    const variance = quadratic(model.covariance, gradient);
    // A sandwich gives no interval where it has collapsed, or where the answer rests on one cluster.
    const [usual, lone] = [model.model_based, model.lone].map((matrix) => (matrix ? quadratic(matrix, gradient) : 0));
    if (!(variance > model.shares.collapsed * usual) || lone > model.shares.lone * usual) return [NaN, NaN];
    const table = model.inverse_critical;
    const place = model.added ? (quadratic(model.added, gradient) / variance) * (table.length - 1) : 0;
    const below = Math.max(0, Math.min(Math.floor(place), table.length - 2));
    const margin = Math.sqrt(variance) / (table[below] + (place - below) * (table[below + 1] - table[below]));
    return [-margin, margin].map((side) => sigmoid(logit(eta, sd) + side));
  }

  // A probability with its limits for each outcome, or the key of the reason why there is none.
  function predict(values) {
    const factors = model.factors.map(({ columns }) => columns.map((tree) => evaluate(tree, values)));
    if (!factors.flat().every((value) => Math.abs(value) < 1e100)) return "undefined";
    if (model.factors.some((factor, k) => factor.has_levels && !sum(factors[k]))) return "unseen";
    const row = designRow(factors), offset = model.offset === null ? 0 : values.get(model.offset);
    if (model.relations.some((mix) => Math.abs(dot(row, mix)) > 1e-6)) return "undetermined";
    let eta = perEquation(row, model.beta).map((value) => value + offset);
    if (model.separation) eta = limit(eta, perEquation(row, model.separation.drift));
    const p = probabilities(eta, model.group_sd);
    if (model.separation && !isSettled(row, p)) return "undetermined";
    return model.outcomes.map((outcome) => [p[outcome], ...interval(outcome, row, eta)]);
  }

  // Numbers are typed as text, since an input of type "number" drops a comma and changes under the wheel.
  // These are the numbers that a text can mean. In "1,250" the comma could mark decimals or thousands.
  function readings(text) {
    const typed = text.normalize("NFKC").trim().replace("−", "-").replace(/(\d)[ '](?=\d{3}\b)/g, "$1");
    const found = [];
    if (/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(typed)) found.push(typed.replace(",", "."));
    if (/^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(typed)) found.push(typed.replaceAll(",", ""));
    if (/^[-+]?[1-9]\d{0,2}(\.\d{3})+,\d*$/.test(typed)) found.push(typed.replaceAll(".", "").replace(",", "."));
    return found.map(Number);
  }

  // The number in a field, or NaN, with the key of the message that belongs beside it.
  function numberIn(field, control) {
    if (!control.value.trim()) return [NaN, "range"];
    const isWithin = (value, [low, high]) => value >= low && value <= high;
    const found = control.type === "date" ? [control.valueAsNumber / DAY] : readings(control.value);
    const allowed = found.filter((value) => isWithin(value, field.allowed));
    if (allowed.length !== 1) return [NaN, allowed.length ? "ambiguous" : "refused"];
    return [allowed[0], isWithin(allowed[0], field.range) ? "range" : "outside"];
  }

  // The columns that a field sets, with their values. There are none while it is empty or wrong.
  function read(field, control) {
    if (field.settings.length) return Object.entries(field.settings[control.selectedIndex - 1] ?? {});
    const [value, key] = numberIn(field, control), box = control.parentNode;
    const isInvalid = key === "ambiguous" || key === "refused";
    const echo = !isInvalid && control.value.includes(",") ? `${model.words.read_as.replace("#", value)} ` : "";
    control.setAttribute("aria-invalid", isInvalid);
    box.classList.toggle("invalid", isInvalid);
    box.classList.toggle("outside", key === "outside");
    const hint = box.querySelector("p"), message = echo + field.messages[key];
    if (hint.textContent !== message) hint.textContent = message; // or a screen reader would repeat it
    return Number.isNaN(value) ? [] : [[field.name, value]];
  }

  // Only a separated model is ever certain, so nothing else is rounded to 0 or 100.
  function percent(p) {
    if (model.separation && (p === 0 || p === 1)) return `${100 * p}%`;
    return p < 0.0005 ? "<0.1%" : p >= 0.9995 ? ">99.9%" : `${(100 * p).toFixed(1)}%`;
  }

  function show(box, [p, low, high]) {
    Object.assign(box.dataset, { probability: p, low, high });
    box.querySelector("strong").textContent = Number.isNaN(p) ? "—" : percent(p);
    const limits = `${model.words.interval} ${percent(low)}–${percent(high)}`;
    box.querySelector(".interval").textContent = Number.isNaN(low) ? "" : limits;
    box.querySelector(".bar").classList.toggle("empty", Number.isNaN(p));
    box.querySelector(".mark").style.left = `${100 * p}%`;
    Object.assign(box.querySelector(".span").style, { left: `${100 * low || 0}%`, width: `${100 * (high - low) || 0}%` });
  }

  function update() {
    const entries = model.fields.map((field, k) => read(field, form.elements[k]));
    const isComplete = entries.every((columns) => columns.length);
    const answer = isComplete ? predict(new Map(entries.flat())) : form.querySelector(".invalid") ? "invalid" : "incomplete";
    const hasAnswer = typeof answer !== "string", messages = hasAnswer ? [] : [answer];
    document.querySelectorAll(".calculator .outcome").forEach((box, k) => show(box, hasAnswer ? answer[k] : [NaN, NaN, NaN]));
    if (hasAnswer && answer.some(([, low]) => Number.isNaN(low))) {
      messages.push(model.separation ? "certain" : "no_interval");
    }
    if (hasAnswer && form.querySelector(".outside")) messages.push("extrapolated");
    const message = document.querySelector(".calculator .message");
    message.classList.toggle("caveat", isComplete);
    message.textContent = messages.map((key) => model.words[key]).join(" ");
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  update();
})();
