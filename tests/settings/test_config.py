from pathlib import Path

import pytest

from kerasrl import Demonstrations
from kerasrl.collection.preparation import prepare
from kerasrl.errors import KerasRLError, SettingsError
from kerasrl.settings import shipped
from kerasrl.settings.config import Config, read_config, with_assignments

CLEAN = "agent: dqn\nenv: CartPole-v1\nsteps: 20000\nlearning_rate: 0.001\n"


def parsed(content):
    Path("config.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return Config.parse(read_config("config.yaml"))


@pytest.mark.parametrize("name", shipped.configs())
def test_a_shipped_config_holds_only_what_differs_and_prints_in_full(name):
    values = read_config(name)
    config = Config.parse(values)
    given = {"env_kwargs": config.settings.env_kwargs}
    given |= {"network": values["network"]} if "network" in values else {}
    defaults = prepare(type(config.settings), config.env, given, None)[0].model_dump(
        exclude={*given}
    )
    assert [
        key for key in values.keys() & defaults if getattr(config.settings, key) == defaults[key]
    ] == []
    assert parsed(config.to_yaml()) == config


def test_awkward_text_survives_printing():
    kwargs = {"path": "a: b, {c}\n# é", "yes": "no", "rate": 1e-7}
    config = Config.parse({"agent": "dqn", "env": "mine:Env-v0", "env_kwargs": kwargs})
    assert parsed(config.to_yaml()) == config


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "# A title\n\n---\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("0.001", "1e-3").replace("20000", "2e4").replace("dqn", "DQN"),
        CLEAN.replace("20000", "20_000"),
        CLEAN.replace("20000", "020000"),
    ],
)
def test_a_config_as_people_save_it_equals_the_clean_one(content):
    assert parsed(content) == parsed(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "must hold lines of"),
        ("env: CartPole-v1", "No agent is named"),
        ("agent: dqm", "Did you mean 'dqn'"),
        (CLEAN + "steps: 5", "line 5: steps is set twice"),
        (CLEAN + "hidden: [64", "isn't valid YAML"),
        (CLEAN.replace("20000", "-1"), "steps must be a whole number"),
        (CLEAN + "gamma: !!python/name:os.getcwd", "isn't valid YAML on line 5"),
    ],
)
def test_a_wrong_config_names_the_cause(content, message):
    with pytest.raises(KerasRLError, match=message):
        parsed(content)


def test_assignments_reach_inside_and_leave_the_original():
    values = {"env_kwargs": {"a": 1}}
    changed = with_assignments(values, ["env_kwargs.b=my.csv", "double=false"])
    assert changed == {"env_kwargs": {"a": 1, "b": "my.csv"}, "double": False}
    assert values == {"env_kwargs": {"a": 1}}


def test_dates_and_times_stay_text():
    assert with_assignments({}, ["a=2024-01-31", "b=12:30"]) == {"a": "2024-01-31", "b": "12:30"}


def test_demonstrations_are_found_beside_the_config():
    Path("task").mkdir()
    Path("task/mine.h5").touch()
    Path("task/config.yaml").write_text("agent: dqfd\ndemos: mine.h5")
    assert Path(read_config("task/config.yaml")["demos"]) == Path("task/mine.h5")


@pytest.mark.parametrize(
    "text",
    [
        "a: &a [*a]",
        "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
    ],
)
def test_yaml_that_expands_without_end_is_refused(text):
    Path("config.yaml").write_text(text)
    with pytest.raises(SettingsError, match="expands to over 100,000 values"):
        read_config("config.yaml")


def test_an_exponent_makes_a_number_inside_env_kwargs_too():
    config = parsed(CLEAN + "env_kwargs: {fee: 1e-3, size: 2.5e3, name: '1e3'}")
    assert config.settings.env_kwargs == {"fee": 0.001, "size": 2500, "name": "1e3"}
    assert parsed(config.to_yaml()) == config


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("demos: \u201cmine.h5\u201d", "line 5: it has curly quotation marks"),
        ("gamma:\xa00.9\ntau: 1", "isn't valid YAML on line [56]"),
        ("env_kwargs:\n\xa0\xa0fee: 1", "line 6: it has a no-break space"),
        ("env_kwargs:\n\tfee: 1", "line 6: .*Use spaces, not tabs"),
        (r'demos: "C:\new\table.csv"', "line 5: .*Write a Windows path with /"),
        (r'demos: "C:\Users\table.csv"', "line 5: .*Write a Windows path with /"),
        ("```", "line 5: .*Take out the lines of ```"),
        ("double: !!bool maybe", "can't convert: 'maybe'"),
        ("# café".encode("cp1252"), "isn't YAML text in UTF-8"),
    ],
)
def test_what_an_editor_or_a_web_page_slipped_in_is_named(line, cause):
    with pytest.raises(SettingsError, match=cause):
        parsed(CLEAN.encode() + (line.encode() if isinstance(line, str) else line))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_and_its_table_in_a_folder_with_spaces_and_accents(encoding):
    folder = Path("Mes données [2024]")
    folder.mkdir()
    (folder / "été 1.csv").write_text(
        "débit\taction\treward\n0,5\t1\t2,5\n", encoding, newline="\r\n"
    )
    (folder / "a b.yaml").write_text(CLEAN + "demos: été 1.csv\n", encoding, newline="\r\n")
    config = Config.parse(read_config(folder / "a b.yaml"))
    assert Demonstrations.load(config.settings.demos).returns.tolist() == [2.5]
