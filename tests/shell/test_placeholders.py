import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.shell import placeholders


def shell(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize(
    "written",
    [
        "{model}/w",
        '"{model}/w"',
        "'{model}/w'",
        '"$(printf %s {model}/w)"',
        '"$(printf %s "{model}")"/w',
        '$(: "it\'s"){model}/w',
    ],
)
@given(value=st.text("a /'\"$`\\;*{}()#é\n", min_size=1).map(lambda text: f"{text}{{scores}}."))
def test_a_value_reaches_the_program_as_it_is(written, value):
    values = {"model": value, "scores": "wrong"}
    command = placeholders.fill(f"# it's {{modle}}\nprintf %s {written}", values)
    assert shell(command) == f"{value}/w"


def test_other_braces_are_left_alone():
    command = """awk '{print} {print $1}' ${model} {a,b} \\{model} | xargs -I{} echo "{x}" """
    placeholders.check("command", command, placeholders.SCORING)
    assert placeholders.fill(command, {"model": "m"}) == command
    assert "model" not in placeholders.named_in(command)
