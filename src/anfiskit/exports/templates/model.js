// {{ code.comment(program.title) }}, exported by anfiskit {{ version }}.
{% for note in program.notes %}
// {{ code.comment(note) }}
{% endfor %}

/** The keys that a row must have. Give null for a value that is missing. */
export const inputs = [{{ code.literal(program.fields | map(attribute="name") | list) }}];

/** The keys of what `predict` returns. They are all null where the model has no answer. */
export const answers = [{{ code.literal(program.answers | map(attribute="name") | list) }}];

const text = (value) => String(value ?? "").trim();
const isNumber = (value) => text(value) !== "" && Number.isFinite(Number(value));
const ln = (x) => (x > 0 ? Math.log(x) : -1e300);

export function predict(row) {
  const absent = inputs.filter((name) => !Object.hasOwn(row, name));
  if (absent.length) throw new Error(`The row lacks ${absent.join(", ")}. Give null if missing.`);

{% for step in program.steps %}
  {% if step.comment %}
  // {{ code.comment(step.comment) }}
  {% endif %}
  const {{ step.identifier }} = {{ code(step.expression) }};
{% endfor %}

  return {
{% for answer in program.answers %}
    {{ code.text(answer.name) }}: {{ code(answer.expression) }},
{% endfor %}
  };
}

/** Made-up rows, in the order of `inputs`, and what anfiskit gives, in the order of `answers`. */
export const testCases = [
{% for case in program.cases %}
  [[{{ code.literal(case.inputs) }}], [{{ code.literal(case.answers) }}]],
{% endfor %}
];

/** Run the test cases, and return those that fail. */
export function selfTest() {
  const agree = (got, wanted) =>
    got === wanted ||
    (typeof got === "number" && typeof wanted === "number" &&
      Math.abs(got - wanted) <= {{ tolerance }} * Math.max(1, Math.abs(wanted)));
  return testCases.filter(([values, expected]) => {
    const result = predict(Object.fromEntries(inputs.map((name, k) => [name, values[k]])));
    return !answers.every((name, k) => agree(result[name], expected[k]));
  });
}
