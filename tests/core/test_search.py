"""What a search finds. The skills and queries here were written and labelled by a model."""

import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillcore import Registry, SkillError
from tests.support.skills import write_skill

SKILLS = {
    "pdf-forms": ("Fill in and merge PDF forms.", "Use pypdf. Check every field, then flatten."),
    "slides": ("Create presentations and pitch decks.", "Export the deck as a PDF for review."),
    "sql-tuning": ("Speed up slow database queries.", "Read the plan, then add an index."),
}
OFF_TOPIC = [
    "What is the weather in Paris tomorrow?",
    "Create a workout plan for a marathon",
    "My dentist wants to review my teeth before the wedding",
    "how do I do this?",
]


def library(root, skills):
    for name, parts in skills.items():
        write_skill(root, name, *parts)
    return Registry.load(root)


def fillers(count):
    return {
        f"filler{n}": (f"Create topic{n} things.", f"Use a plan for area{n % 50}, then check it.")
        for n in range(count)
    }


def names(matches):
    return [match.skill.name for match in matches]


@pytest.fixture
def registry(tmp_path):
    return library(tmp_path, SKILLS)


def test_a_task_finds_its_skill_and_says_which_words_counted(registry):
    [match] = registry.search("Please help, my invoice query is slow!")
    assert match.skill is registry["sql-tuning"]
    assert match.words == ("query", "slow")
    assert 0 < match.score < 1


def test_a_word_counts_for_more_in_a_description_than_in_a_body(registry):
    first, second = registry.search("PDFs")
    assert names([first, second]) == ["pdf-forms", "slides"]
    assert first.score > second.score


@pytest.mark.parametrize("word", ["zebra", "merging", "okapi", "tapir", "pypdf"])
def test_name_description_tags_when_to_use_and_body_are_all_searched(tmp_path, word):
    extra = "tags: [okapi]\nwhen_to_use: For a tapir.\n"
    registry = library(tmp_path, {"zebra-kit": ("Merge them.", "With pypdf.", extra), "other": ()})
    assert names(registry.search(word)) == ["zebra-kit"]


def test_words_side_by_side_beat_the_same_words_apart(tmp_path):
    skills = {"a": ("Review, pull, and request.",), "b": ("Review and pull request.",)}
    assert names(library(tmp_path, skills).search("pull request")) == ["b", "a"]


def test_the_skill_whose_whole_name_is_said_comes_first(tmp_path):
    skills = {"docker-box": ("Runs compose.", "Go."), "docker-compose": ("Runs box.", "Go.")}
    assert names(library(tmp_path, skills).search("compose docker"))[0] == "docker-compose"


def test_what_a_skill_is_not_for_counts_for_less_than_what_another_is_for(tmp_path):
    skills = {
        "sheets": ("Edits sheets. Do NOT use for letters. Draws charts.",),
        "texts": ("Edits reports, memos, contracts, essays, minutes, manuals and letters.",),
    }
    registry = library(tmp_path, skills)
    assert names(registry.search("letter")) == ["texts", "sheets"]
    assert registry.search("chart")[0].score > 0.6


def test_an_exact_name_finds_its_skill_even_if_it_is_all_grammar(tmp_path):
    [match] = library(tmp_path, SKILLS | {"how-to": ()}).search(" How-To ")
    assert (match.skill.name, match.score) == ("how-to", 1)


def test_limit_caps_the_matches_and_may_be_large(tmp_path):
    registry = library(tmp_path, fillers(350))
    found = [len(registry.search("things", limit)) for limit in (0, 1, 100, 10**9)]
    assert found == [0, 1, 100, 350]


@pytest.mark.parametrize("size", [1, 2, 3, 20, 400])
def test_at_any_size_a_task_scores_alike_and_an_off_topic_one_finds_nothing(tmp_path, size):
    registry = library(tmp_path, dict(list((SKILLS | fillers(size)).items())[:size]))
    best = registry.search("merge the two tax forms from my landlord")[0]
    assert best.skill.name == "pdf-forms"
    assert best.score == pytest.approx(0.3, abs=0.03)
    assert names(registry.search("pypdf")) == ["pdf-forms"]
    assert [query for query in OFF_TOPIC if registry.search(query)] == []


def test_a_keyword_that_many_bodies_have_and_no_description_still_finds_them(tmp_path):
    assert len(library(tmp_path, fillers(400)).search("check")) == 5


@pytest.mark.parametrize(
    ("description", "query"),
    [
        ("根据提交记录生成每周工作周报。", "帮我写一份周报"),
        ("把PDF文件转换成Word文档", "word"),
        ("用来画图", "图"),
        ("会議の議事録を要約します。", "議事録をまとめてください"),
        ("データベースの移行", "ﾃﾞｰﾀﾍﾞｰｽ"),
        ("うどんのつくりかた", "うどん"),
        ("회의록을 요약합니다", unicodedata.normalize("NFD", "회의록")),
        ("แปลเอกสารภาษาไทย", "เอกสาร"),
        ("हिन्दी अनुवाद करें", "अनुवाद"),
        ("Rédige un résumé.", "RESUME"),
        ("Write a resume.", unicodedata.normalize("NFD", "résumé")),
        ("Größe der Straße", "strasse"),
        ("Łódź trams", "lodz"),
        ("Перевод отчётов", "ОТЧЕТОВ"),
        ("Μετάφραση", "ΜΕΤΑΦΡΑΣΗ"),
        ("🧪Testing—of Acme™ units", "ａｃｍｅ"),
        ("🧪Testing—of Acme™ units", "tests"),
        ("Hyphen\xadation", "hyphenation"),
        ("Modern C++ idioms", "c++"),
        ("Modern C# idioms", "C#"),
    ],
)
def test_text_is_found_in_any_script_and_however_it_is_typed(tmp_path, description, query):
    others = {"plain-c": ("Modern C idioms",), "zh": ("我的数据分析",), "ja": ("画像を変換します",)}
    registry = library(tmp_path, SKILLS | others | {"wanted": (description,)})
    assert names(registry.search(query)) == ["wanted"]


def test_particles_alone_do_not_make_a_chinese_or_japanese_match(tmp_path):
    skills = {"zh": ("帮我分析我的数据",), "ja": ("画像を変換してください",)}
    registry = library(tmp_path, skills)
    assert registry.search("帮我看看明天的天气") == []
    assert registry.search("明日の天気を教えてください") == []


@pytest.mark.parametrize(
    "query",
    [
        '"merge',
        "merge AND NOT",
        "NEAR(merge, 2)",
        "-merge* ^ {text}:",
        "'; -- merge",
        "merge\0\ud800",
        "🎉merge🎉",
        pytest.param("x" * 100_000 + " merge", id="a huge word"),
        pytest.param("and so it was that " * 60_000 + "merge", id="a megabyte"),
        pytest.param("merge forms " * 50 + " ".join(f"w{n}" for n in range(150_000)), id="varied"),
    ],
)
def test_a_query_is_only_ever_text(registry, query):
    assert names(registry.search(query)) == ["pdf-forms"]


@pytest.mark.parametrize("query", ["", " \n", '""', "*", "🎉", "the of", "\u0820ed"])
def test_a_query_with_nothing_to_look_for_finds_nothing(registry, query):
    assert registry.search(query) == []


@settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.text(st.characters()), st.text(st.characters()))
def test_any_text_around_a_query_gives_ordered_scores_from_0_to_1(registry, before, after):
    scores = [match.score for match in registry.search(f"{before} pdf forms {after}")]
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score <= 1 for score in scores)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((None,), "is text"), ((b"pdf",), "is text"), (("pdf", -1), "limit"), (("pdf", "5"), "limit")],
)
def test_arguments_of_the_wrong_kind_are_explained(registry, arguments, message):
    with pytest.raises(SkillError, match=message):
        registry.search(*arguments)


def test_an_empty_registry_finds_nothing():
    assert Registry().search("pdf") == []


def test_hidden_and_filtered_skills_never_appear(tmp_path):
    hidden = {"pdf": ("PDF, PDF.", "PDF.", "disable-model-invocation: true\n")}
    registry = library(tmp_path, SKILLS | hidden)
    assert names(registry.search("pdf")) == ["pdf-forms", "slides"]
    fewer = registry.select(exclude=["pdf-forms"])
    assert names(fewer.search("pdf")) == ["slides"]

    def ranker(query, skills):
        assert (query, [skill.name for skill in skills]) == ("pdf", ["slides", "sql-tuning"])
        return [("pdf", 1), ("pdf-forms", 1), ("made-up", 1), ("slides", 0.5)]

    assert names(fewer.search("pdf", 1, ranker=ranker)) == ["slides"]


def test_a_rankers_answer_is_sorted_and_kept_between_0_and_1(registry, cache_dir):
    answer = [("slides", 0.2), ("pdf-forms", 7), ("slides", 0.1), ("sql-tuning", float("nan"))]
    matches = registry.search("x", ranker=lambda *_: [*answer, ("sql-tuning", -0.3)])
    assert [(m.skill.name, m.score) for m in matches] == [("pdf-forms", 1), ("slides", 0.2)]
    assert list(cache_dir.iterdir()) == []


@pytest.mark.parametrize("answer", [["slides"], {"slides": 1}, [(1, "slides")], [("slides", "1")]])
def test_a_ranker_that_gives_the_wrong_shape_is_told_the_right_one(registry, answer):
    with pytest.raises(SkillError, match="pairs of a skill's name and a score"):
        registry.search("x", ranker=lambda *_: answer)
