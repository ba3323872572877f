"""Each setting has the value that it was last given."""

import random
from dataclasses import replace

import pytest
from click.testing import CliRunner
from grade_kit import bundle, hand_in, totals
from msgspec import json

from autograder.cli import main
from autograder.errors import InputError
from autograder.gradebook import GradingConfig
from autograder.grading import config_for
from autograder.model.assignment import Assignment
from autograder.model.settings import Limits, Settings, default_values, settings_from, values_of

LATE = '[late]\ndue = "2027-01-15"\ntimezone = "UTC"\npenalty_per_day = 10\n'
OWN = Assignment("hw", (), settings=Settings(Limits(network=True, memory_mb=100)))


@pytest.fixture
def toml(tmp_path):
    def toml(text, name="given.toml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return toml


def test_a_value_counts_even_if_it_is_the_default(toml):
    for settings in (toml("[limits]\nnetwork = false"), {"limits": {"network": False}}):
        assert config_for(OWN, settings=settings).assignment.settings.limits == Limits(
            memory_mb=100
        )
    assert not config_for(OWN, settings=Settings(Limits())).assignment.settings.limits.network
    assert config_for(OWN, settings=Settings()).assignment.settings == OWN.settings


def test_a_later_file_changes_only_what_it_states(toml):
    first = config_for(OWN, settings=toml(LATE))
    second = config_for(OWN, first, settings=toml("[limits]\ndisk_mb = 5"))
    assert second.assignment.settings.late == first.assignment.settings.late
    third = config_for(
        OWN, second, settings=toml("[late]\npenalty_per_day = 0")
    ).assignment.settings
    assert (third.late.due.day, third.late.penalty_per_day, third.limits.disk_mb) == (15, 0, 5)
    assert config_for(OWN, second, reset_settings=True).assignment.settings == OWN.settings


def test_a_longer_cell_timeout_gives_tests_their_time_back():
    short = config_for(OWN, cell_timeout=3)
    assert short.assignment.settings.limits.test_seconds == 3
    assert config_for(OWN, short, cell_timeout=300).assignment.settings.limits.test_seconds == 60


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[late]\npenalty_per_day = 5", "no value for `due`"),
        ("network = false", "not a table"),
        ("[limits]\nnetwerk = false", "no setting `netwerk`"),
    ],
)
def test_a_file_that_gives_no_whole_settings_is_refused(toml, text, says):
    with pytest.raises(InputError, match=f"given.toml.*{says}"):
        config_for(OWN, settings=toml(text))


@pytest.mark.parametrize("seed", range(20))
def test_the_last_value_given_is_in_force_whatever_gave_it(seed):
    rng = random.Random(seed)
    choices = {
        "limits.network": [True, False],
        "limits.cell_seconds": [180, 90, 600],
        "late.grace_minutes": [0, 15],
        "late.due": ["2027-01-15T23:59:59.999999", "2027-02-01T12:00:00+01:00"],
    }
    own = {"late.due": "2027-01-01T12:00:00", "late.timezone": "UTC"}
    expected, config = default_values() | own, None
    for _ in range(12):
        name = rng.choice(list(choices))
        value, options = rng.choice(choices[name]), {}
        if rng.random() < 0.3 and value != (default_values() | own)[name]:
            own[name] = value
        elif name == "limits.cell_seconds" and rng.random() < 0.5:
            options["cell_timeout"] = value
        else:
            table, key = name.split(".")
            options["settings"] = {table: {key: value}}
        expected[name] = value
        config = config_for(replace(OWN, settings=settings_from(own, "")), config, **options)
        config = json.decode(json.encode(config), type=GradingConfig)
        assert config.assignment.settings == settings_from(expected, "")
        assert values_of(config.assignment.settings)[name] == value


def test_grading_a_latecomer_keeps_the_timeout_and_says_so(tmp_path, toml, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundle(tmp_path)
    toml("[limits]\ncell_seconds = 0.1")
    toml(LATE, "late.toml")
    hand_in(tmp_path / "in/slow.ipynb", "import time; time.sleep(0.4); x = 1; y = 2")
    hand_in(tmp_path / "tardy.ipynb", "x = 1")
    for options in (
        "in --settings given.toml --cell-timeout 30",
        "tardy.ipynb --settings late.toml",
    ):
        said = CliRunner().invoke(main, f"grade autograder.zip {options} --out out".split()).output
    assert totals(tmp_path / "out") == {"slow": "2", "tardy": "1"}
    assert "1 run now, 1 unchanged" in said
    assert "From --cell-timeout: cell_seconds = 30, test_seconds = 30\n" in said
    assert 'From late.toml: due = "2027-01-15T23:59:59' in said and "network = false" in said
