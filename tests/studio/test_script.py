from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from anfiskit.studio.script import Call, Variable, write_script


def last_value(script):
    *setup, last = script.rpartition("\n\n")
    names = {}
    exec("".join(setup), names)
    return eval(last, names)


@given(st.text(st.sampled_from("'\"\\\n\r\0 a\u2028é") | st.characters()))
def test_any_text_is_written_as_itself(text):
    value = Variable("text", Call(str, text), text)
    assert last_value(write_script([Call(str, value)])) == text


def test_two_variables_of_one_name_stay_apart():
    half, third = (Variable("x", Call(Fraction, 1, n), Fraction(1, n)) for n in (2, 3))
    call = Call(Fraction, half, third)
    assert last_value(write_script([call])) == call.run() == Fraction(3, 2)
