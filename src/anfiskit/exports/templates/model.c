// {{ code.comment(program.title) }}, exported by anfiskit {{ version }}.
{% for note in program.notes %}
// {{ code.comment(note) }}
{% endfor %}
//
// C99. To run its test cases: cc -DMODEL_SELF_TEST FILE.c -lm && ./a.out && echo passed
// Do not compile it with -ffast-math, which assumes away NAN.

#include <math.h>

// A missing number is NAN, and a missing text is a null pointer. Text is UTF-8.
typedef struct {
{% for field in program.fields %}
    {{ "const char *" if field.levels else "double " }}{{ code.member(field.identifier) }};  // {{ code.comment(field.name) }}
{% endfor %}
} model_row;

// Where the model has no answer, these are NAN or null.
typedef struct {
{% for answer in program.answers if answer not in listed %}
    {{ "const char *" if answer.is_text else "double " }}{{ code.member(answer.identifier) }};  // {{ code.comment(answer.name) }}
{% endfor %}
{% for answer in listed %}
    char {{ answer.identifier }}[{{ room }}];  // {{ answer.name }}
{% endfor %}
} model_result;

model_result predict(const model_row *row);

static inline double ln(double x) { return x > 0 ? log(x) : -1e300; }

// Whether a text, less any spaces around it, is in a list that ends with a null pointer.
static inline int one_of(const char *text, int any_case, const char **words)
{
    for (text = text ? text : ""; *text == ' '; text++) {}
    for (; *words; words++) {
        const char *a = text, *b = *words;
        while (*b && (*a == *b || (any_case && *a >= 'A' && *a <= 'Z' && *a + 32 == *b))) a++, b++;
        while (*a == ' ') a++;
        if (!*a && !*b) return 1;
    }
    return 0;
}

model_result predict(const model_row *row)
{
{% for step in program.steps %}
    {% if step.comment %}
    // {{ code.comment(step.comment) }}
    {% endif %}
    const {{ "char *" if step.is_text else "double " }}{{ step.identifier }} = {{ code(step.expression) }};
{% endfor %}

    model_result result = {
{% for answer in program.answers %}
        .{{ code.member(answer.identifier) }} = {{ code(answer.expression) }},
{% endfor %}
    };
{% for answer in listed %}
    const char *marks[] = { {% for mark in answer.expression.operands[0].operands %}{{ code(mark) }}, {% endfor %} };
    char *end = result.{{ answer.identifier }};
    for (unsigned k = 0; k < sizeof marks / sizeof *marks; k++)
        for (const char *c = marks[k] + 2 * (*marks[k] && !*result.{{ answer.identifier }}); *c; c++) *end++ = *c;
{% endfor %}
    return result;
}

#ifdef MODEL_SELF_TEST
{% macro values(items, are_text) %}{ {% for item in items %}{{ "0" if item is none and are_text[loop.index0] else code.literal(item) }}{{ ", " if not loop.last }}{% endfor %} }{% endmacro %}
// Made-up rows, and what anfiskit gives for them.
static const struct { model_row row; model_result expected; } test_cases[] = {
{% for case in program.cases %}
    { {{ values(case.inputs, program.fields | map(attribute="levels") | list) }}, {{ values(case.answers, program.answers | map(attribute="is_text") | list) }} },
{% endfor %}
};

static inline int same_number(double got, double wanted)
{
    return isnan(wanted) ? isnan(got) : fabs(got - wanted) <= {{ tolerance }} * fmax(1, fabs(wanted));
}

static inline int same_text(const char *got, const char *wanted)
{
    while (got && wanted && *got && *got == *wanted) got++, wanted++;
    return got && wanted ? *got == *wanted : got == wanted;
}

// The exit status is the number of cases that fail.
int main(void)
{
    int failures = 0;
    for (unsigned k = 0; k < sizeof test_cases / sizeof *test_cases; k++) {
        const model_result got = predict(&test_cases[k].row), wanted = test_cases[k].expected;
        failures += !(
{% for answer in program.answers %}
            {% set member = code.member(answer.identifier) %}
            same_{{ "text" if answer.is_text else "number" }}(got.{{ member }}, wanted.{{ member }}){{ ");" if loop.last else " &&" }}
{% endfor %}
    }
    return failures;
}
#endif
