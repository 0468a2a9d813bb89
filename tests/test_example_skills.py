"""The CSV analyser gives exact figures, or says why it cannot."""

import pytest

from skillcore import Toolkit


def total(tmp_path, content, *more):
    (tmp_path / "in.csv").write_bytes(content.encode())
    session = Toolkit("examples/skills", workdir=tmp_path, require_load=False).session()
    args = ["in.csv", "--by", "town", "--sum", "sales", *more]
    call = {"skill_name": "csv-analyser", "script_name": "analyse.py", "args": args}
    return session.call("run_skill_script", call)


@pytest.mark.parametrize(
    "content",
    [
        "town,sales\nKöln,1200.5\nKöln,0.25\n",
        "\ufeffTown;Sales\r\nKöln;1.200,5\r\n;\r\nKöln;0,25\r\n",
        'town, sales,\nKöln, "1,200.5",\nKöln, 2.5E-01,\nTotal,1200.75,\n',
    ],
)
def test_a_file_as_spreadsheets_save_it_gives_the_same_total(tmp_path, content):
    assert "\nKöln: 1200.75" in total(tmp_path, content).text


def test_a_number_with_two_readings_is_not_guessed_at(tmp_path):
    content = "town;sales\nKöln;1,200\n"
    assert "two readings" in total(tmp_path, content).text
    assert total(tmp_path, content, "--decimal", ".").text.endswith("Köln: 1200")
