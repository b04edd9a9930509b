import re
import tomllib
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from skat_env import SkatError
from skat_training.config import Config, load_config, parse_changes, shipped_configs


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_are_valid_by_name_and_by_path(name):
    assert load_config(name.upper()) == load_config(shipped_configs()[name])


def test_the_docs_table_gives_each_setting_as_its_field_does():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \|(?: `(.*?)`)? \| (.*) \|$", page, re.MULTILINE)
    documented = [
        (key, tomllib.loads(f"x = [{first}, {second or first}]")["x"], f"{text}.")
        for key, first, second, text in rows
    ]
    configs = Config(), Config(ruleset="tournament")
    assert documented == [
        (key, [getattr(each, key) for each in configs], field.description)
        for key, field in Config.model_fields.items()
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, encoding):
    path = tmp_path / "mine.toml"
    path.write_bytes('\r\nSeed = 3 # größer\r\rMODE = "Match"\r\nentropy = 1\r\n'.encode(encoding))
    assert load_config(path) == Config(seed=3, mode="match", entropy=1.0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"itertions = 3", "unknown key 'itertions' .did you mean 'iterations'"),
        (b"iterations = 0", "iterations = 0: it should be greater than or equal to 1"),
        (b"iterations = true", "iterations = True: it should be a valid integer"),
        (b"learning_rate = nan", "learning_rate = nan: it should be a finite number"),
        (b'mode = "null"', "'round' or 'match'"),
        (b"clip = 1e300", "clip = 1e.300: it should be less than"),
        (b"version = 3", "version = 3.*formats 1 and 2"),
        (b"tables = 4", "4 tables are too few"),
        (b"tables = 1_000_000_000", "tables = 1000000000"),
        (b'mode = "match"\ntables = 200_000', "too many"),
        (b"win_reward = 0\npoints_reward = 0", "nothing can be learned"),
        (b'schedule = "minutes"\nmax_minutes = 0', "needs max_minutes"),
        (b"seed = 1\nSEED = 2", "twice"),
        (b"seed = ", "not valid TOML"),
        ('init_from = "größer"'.encode("cp1252"), "not UTF-8"),
        (b'ruleset = "turnament"', "did you mean 'tournament'"),
        (b'ruleset = "tournament"\nmode = "match"\ntarget = 100', "list has no target"),
        (b'actor = "my_nets.py"', "should be module:factory"),
        (b"actor_args = { width = 3 }", "needs a factory of your own"),
        (b'actor = "a:b"\nactor_args = { day = 2020-01-01 }', "actor_args"),
        (b'base = "bad.toml"', "cycle"),
        (b'base = "defualt"', "bad.toml: base = 'defualt'.*did you mean 'default'"),
        (b'base = ["smoke"]', "one config"),
        (b"# Nothing yet.", "has no settings"),
        (b'base = "smoke.toml"', "there is no config .*smoke.toml"),
        (b"tournament = true", "tournament should be a table"),
        (b"[tournament]\ntabels = 3", "cannot hold 'tabels' .did you mean 'tables'"),
        (b"target = 100", 'target would have no effect: it needs mode = "match"'),
        (b'league_bots = ["ppo"]', "league_bots would have no effect: it needs a league_share"),
        (b"margin_reward = 1", "margin_reward would have no effect: it is for the ruleset tournament"),
        (b'mode = "match"\ndefender_leads = 0.1', "it is for single rounds"),
        (b"#" * 70_000, "larger than 64 KB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_bytes(text)
    with pytest.raises(SkatError, match=cause):
        load_config(tmp_path / "bad.toml")


def test_bases_form_a_chain_and_are_found_beside_the_file_that_names_them(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/root.toml").write_text('base = "smoke"\nseed = 1\nepochs = 2')
    (tmp_path / "shared/net.toml").write_text(
        'Base = "root.toml"\nseed = 2\nactor = "a:b"\nactor_args = {x = 1}'
    )
    (tmp_path / "mine.toml").write_text('base = "shared/net.toml"\nclip = 0.1')
    expected = {"seed": 2, "epochs": 2, "clip": 0.1, "actor": "a:b", "actor_args": {"x": 1, "Y": 2}}
    assert load_config(tmp_path / "mine.toml", parse_changes(["actor_args.Y=2"])) == load_config(
        "smoke", expected
    )
    (tmp_path / "shared/root.toml").write_text('base = "../mine.toml"')
    with pytest.raises(SkatError, match=r"root\.toml.*cycle"):
        load_config(tmp_path / "mine.toml")


def test_a_list_has_its_own_default_length():
    assert load_config("match", {"ruleset": "Tournament-1"}).episode_length.max_rounds == 36
    assert Config(ruleset="tournament", mode="match", max_rounds=12).changed({"seed": 1}).max_rounds == 12


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(SkatError, match="did you mean 'smoke'"):
        load_config("smok")


def test_set_reads_toml_values_and_plain_text():
    typed = ["Seed = 4", "mode=match", "frame_layers=[8, 4]", "mixed_precision=True", "init_from=runs/a=b"]
    assert parse_changes(typed) == {
        "seed": 4,
        "mode": "match",
        "frame_layers": [8, 4],
        "mixed_precision": True,
        "init_from": "runs/a=b",
    }
    for bots in ('["random", "pimc:4"]', "[random, pimc:4]", "random,pimc:4"):
        assert parse_changes([f"league_bots={bots}"]) == {"league_bots": ["random", "pimc:4"]}
    with pytest.raises(SkatError, match="KEY=VALUE"):
        parse_changes(["seed"])


@given(st.sampled_from(list(Config.model_fields)), st.text() | st.floats().map(str) | st.integers().map(str))
def test_any_change_is_refused_clearly_or_survives_a_round_trip(tmp_path_factory, key, text):
    try:
        config = Config().changed(parse_changes([f"{key}={text}"]))
    except SkatError:
        return
    path = tmp_path_factory.getbasetemp() / "round-trip.toml"
    path.write_bytes(tomli_w.dumps(config.model_dump()).encode())
    assert load_config(path) == config
