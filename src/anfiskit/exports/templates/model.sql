-- {{ code.comment(program.title) }}, exported by anfiskit {{ version }}.
-- It runs on SQLite 3.35, DuckDB and PostgreSQL 12, or later. It gives each row of the table with
-- its answers last. The columns in between, whose names start with _, show the working.
{% for note in program.notes %}
-- {{ code.comment(note) }}
{% endfor %}

{% for stage in stages %}
{{ "WITH " if loop.first }}stage_{{ loop.index }} AS MATERIALIZED (
  SELECT *
  {% for step in stage %}
    {% if step.comment %}
    -- {{ code.comment(step.comment) }}
    {% endif %}
    , {{ code.column(step) }}
  {% endfor %}
  FROM {{ "stage_" ~ loop.index0 if loop.index0 else table }}{{ " AS data" if loop.index0 or table != "data" }}
){{ "," if not loop.last }}
{% endfor %}
SELECT *
{% for answer in program.answers %}
  , {{ code.column(answer) }}
{% endfor %}
FROM stage_{{ stages | length }}

-- Test cases, all made up. In an empty database, run the statements below without their dashes,
-- and then the query. Each answer must equal its "expected" column, to within {{ tolerance }}.
--
{% filter indent("-- ", first=true, blank=true) %}
CREATE TABLE {{ table }} (
{%- for field in program.fields %}{{ code.name(field.name) }} {{ "TEXT" if field.levels else "DOUBLE PRECISION" }}, {% endfor %}
{%- for answer in program.answers %}{{ code.name("expected " ~ answer.name) }} {{ "TEXT" if answer.is_text else "DOUBLE PRECISION" }}{{ ", " if not loop.last }}{% endfor %});
INSERT INTO {{ table }} VALUES
{% for case in program.cases %}
  ({{ code.literal(case.inputs + case.answers) }}){{ ";" if loop.last else ",\n" }}
{%- endfor %}
{% endfilter %}

