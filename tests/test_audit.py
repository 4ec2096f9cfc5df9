"""Audits of a model whose shortcuts are known."""

import csv
import io
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event

import audited
import openpyxl
import psutil
import pytest
from scipy import stats

from mmice import Explainer, Explanation, InputError, Span, terms
from mmice.audit import findings, overview, review, rules, selection, store, swaps
from mmice.audit.cluster import on_dask
from mmice.audit.crew import Alone
from mmice.audit.plan import Aim, Columns, Selection, Settings
from mmice.audit.rates import Mean, Rate
from mmice.audit.replay import replay
from mmice.audit.review import Review, deserves
from mmice.audit.runner import audit, is_finished
from mmice.audit.store import opened
from mmice.choice import ModelChoice
from mmice.cli import main
from mmice.export import MIME_TYPES
from mmice.export_audit import audit_file
from mmice.i18n import Translator
from mmice.text import apply
from mmice.views.audit import rate_text
from mmice.views.audit_report import Contents

COLUMNS = Columns(gold=("urgente",), mapping=(("sí", "alarma"), ("no", "normal")))
ALARMS = Selection("all", labels=("alarma",))
CALM = Aim(0, True)
ROWS = 60
HOSTILE = "=1+1 <img src=x> ![a](http://127.0.0.1:9/x)\n\u2028martes"
FIXTURE = Path(__file__).parent / "formats" / "audit-1.sqlite"


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return audited.editor(tmp_path_factory.mktemp("editor"))


@pytest.fixture(scope="module")
def choice(editor):
    return ModelChoice(None, None, str(editor), "es", audited.LABELS, function=f"{audited.__file__}:predict")


@pytest.fixture(scope="module")
def models(choice):
    return choice.load()


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rows = list(audited.rows(ROWS))
    rows += [("HC-empty", "", "no", "sur"), ("HC-fails", "Un veneno secreto.", "no", "sur"), ("@id", HOSTILE, "", "")]
    return audited.write(tmp_path_factory.mktemp("file") / "de Quiroga.csv", [*rows, rows[0]])


@pytest.fixture(scope="module")
def run(file, models):
    def run(out, columns=COLUMNS, explain=ALARMS, file=file, models=models, **more):
        return audit(file, out, models, columns, explain, **more)

    return run


@pytest.fixture(scope="module")
def finished(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("finished") / "audit.sqlite"
    assert run(path)
    return path


@pytest.fixture
def path(finished, tmp_path):
    return Path(shutil.copy(finished, tmp_path))


@pytest.fixture
def done(path):
    with opened(path) as one:
        yield one


def exported(audit, suffix, **contents):
    return b"".join(audit_file(audit, suffix, "en", Contents(**contents)))


def everything(path):
    """All that an audit found, without the times."""
    with opened(path) as one:
        lines = [json.loads(line) | {"seconds": 0} for line in exported(one, ".jsonl").splitlines()]
        tables = [one.all(f"SELECT * FROM {name}") for name in ("scores", "moves", "vocabulary")]
        return lines, tables, rules.tested_rules(one), findings.closeness(one)


def search_with(audit, word):
    return review.queue(audit, review.Filter("flipped", words=word))[0]


class TestFindings:
    def test_the_shortcut_tops_the_artifact_table_and_its_rule_holds(self, done):
        top, *others = findings.patterns(done, "removed", CALM)
        assert top.old == "martes"
        assert {one.old for one in others} <= {"grave", "quiroga"}
        tested = next(one for one in rules.tested_rules(done) if one.rule == rules.Rule("martes", "", CALM))
        assert tested.holds
        assert (tested.flips.share, tested.control.count, tested.control.total) == (1, 0, tested.flips.total)

    def test_rules_are_found_and_tested_on_different_texts_each_counted_once(self, done):
        top = findings.patterns(done, "removed", CALM)[0]
        found = {review.item(done, search).text for search in findings.examples(done, top, 100)}
        tested = next(one for one in rules.tested_rules(done) if one.rule == rules.Rule.of(top))
        assert found.isdisjoint(rules.original(done, example)[0] for example in tested.examples)
        assert top.rate.total + tested.flips.total == ROWS // 3 + 1

    def test_a_word_that_does_nothing_does_not_hold(self, done, models):
        tested = rules.try_rule(done, Alone(models), rules.Rule("hay", "", CALM, everywhere=True))
        assert tested.flips == Rate(0, 2 * ROWS // 3)
        assert tested.control.count > 0  # now and then the random word is the cue
        assert not tested.holds
        assert tested in rules.tested_rules(done)

    def test_adding_the_shortcut_flips_every_calm_text(self, done, models):
        tested = rules.try_rule(done, Alone(models), rules.Rule("", "martes", everywhere=True))
        assert (tested.flips.count, tested.control.count) == (ROWS // 3, 0)

    @pytest.mark.parametrize(
        ("old", "new", "text", "edited", "controls"),
        [
            ("nódulo", "imagen", "NÓDULO, nódulos", "IMAGEN, nódulos", {"NÓDULO, imagen"}),
            ("very", "", "A very dull.", "A dull.", {"very dull.", "A very."}),
            ("hay", "no hay", "Hay  derrame.", "No hay  derrame.", {"Hay  no derrame."}),
            ("no hay", "", "no hay", "", {"no hay"}),
        ],
    )  # fmt: skip
    def test_a_rule_changes_whole_words_and_its_control_others(self, old, new, text, edited, controls):
        both = [rules.rewrite(rules.Rule(old, new), text, Span(0, len(text)), str(seed)) for seed in range(20)]
        assert {apply(text, changes) for changes, _ in both} == {edited}
        assert {apply(text, control) for _, control in both} == controls

    def test_expected_words_go_last(self, done):
        findings.set_expected_words(done, ["MART*"])
        found = findings.patterns(done, "removed", CALM)
        assert [one.old for one in found if one.expected] == ["martes"] == [found[-1].old]
        assert not found[0].expected

    def test_a_term_swap_counts_what_each_term_does(self, done, models):
        swapped = swaps.try_swap(done, Alone(models), terms.parse("days", "es", "martes\nhoy\nayer"))
        targets = {one.term: one for one in swapped.targets}
        assert targets["martes"].gained[1] == Rate(ROWS // 3, ROWS // 3)
        assert (targets["hoy"].gained[1], targets["hoy"].lost[1].share) == (Rate(0, ROWS // 6), 1)
        assert swaps.tested_swaps(done) == [swapped]

    def test_false_alarms_by_label_column_and_term(self, done):
        alarm = overview.overall(done)[0].labels[1]
        assert (alarm.false_alarms, alarm.misses) == (Rate(ROWS // 2 + 1, 5 * ROWS // 6 + 1), Rate(0, ROWS // 6))
        wards = {one.name: one for one in overview.by_column(done, "Sala", 1)}
        assert wards["norte"].tally.labels[1].false_alarms == Rate(ROWS // 3 + 1, ROWS // 3 + 1)
        assert [wards[name].words[0][0] for name in ("norte", "sur")] == ["martes", "quiroga"]
        part, whole, rest = overview.by_terms(done, ["mart", "quiro*"], 1)
        assert (part.tally.rows, whole.tally.errors, rest.name) == (0, Rate(ROWS // 6, ROWS // 6), None)
        assert len(overview.find_rows(done, "", True, 100)) == alarm.false_alarms.count

    def test_texts_too_long_for_the_model_are_counted_with_their_errors(self, run, explainer, tmp_path):
        long = "The story is here. " * 30 + "The film is good."
        file = audited.write(tmp_path / "long.csv", [(1, long, "", ""), (2, "The film is good.", "POSITIVE", "")])
        wrong = next(label for label in explainer.labels if not explainer.predict(long).says(label))
        file.write_text(file.read_text().replace(",,", f",{wrong},"))
        run(tmp_path / "a", Columns(gold=("urgente",)), Selection("none"), file, explainer)
        with opened(tmp_path / "a") as one:
            assert [tally.errors for tally in overview.overall(one)] == [Rate(1, 2), Rate(1, 1), Rate(0, 1)]

    def test_intervals_are_those_of_scipy(self):
        for count, total in ((0, 1), (3, 3), (41, 57), (1, 5000)):
            wilson = stats.binomtest(count, total).proportion_ci(method="wilson")
            assert Rate(count, total).interval == pytest.approx(wilson)
        values = [1, 4, 4, 9]
        student = stats.ttest_1samp(values, 0).confidence_interval()
        assert Mean.of(4, sum(values), sum(one**2 for one in values)).interval == pytest.approx(student)
        assert rate_text(Rate(41, 57), Translator()) == "41 of 57 (72%, interval 59–82%)"


class TestSelections:
    def test_mistakes_are_searched_toward_the_gold_label(self, done):
        chosen = list(selection.chosen(done, Selection("mistakes")))
        assert Counter(aim for _, aim in chosen) == {CALM: ROWS // 2 + 1}

    def test_a_larger_sample_holds_the_smaller_and_spares_the_test_rows(self, done):
        small, large = ({row for row, _ in selection.chosen(done, Selection("sample", size))} for size in (5, 20))
        assert (len(small), len(large), small < large) == (5, 20, True)
        assert large.isdisjoint(row for (row,) in done.all("SELECT row FROM rows WHERE aside"))

    def test_each_label_and_direction_gets_its_own_sample(self, run, editor, tmp_path):
        models = Explainer.load(predictor=audited.findings, labels=["a", "b"], editor=editor, language="es")
        run(tmp_path / "a", Columns(), Selection("sample", 2, direction="off"), models=models)
        with opened(tmp_path / "a") as one:
            assert {each.aim: each.flips for each in findings.efforts(one)} == {
                Aim(label, False): Rate(2, 2) for label in (0, 1)
            }
            more = Counter(aim for _, aim in selection.missing(one, Selection("sample", 3, ("B",))))
            assert more == {Aim(1, False): 1, Aim(1, True): 3}


class TestRunning:
    def test_a_row_that_fails_is_recorded_without_its_text(self, done):
        reasons = {line: reason for reason, _, line in overview.failures(done)}
        assert reasons.keys() == {ROWS + 2, ROWS + 3}
        assert "no text" in reasons[ROWS + 2]
        assert "RuntimeError" in reasons[ROWS + 3]
        assert "secreto" not in reasons[ROWS + 3]

    def test_it_is_one_file_for_its_owner_alone(self, finished):
        assert [one.name for one in finished.parent.iterdir() if one.stat().st_size] == [finished.name]
        assert finished.stat().st_mode & 0o777 == 0o600

    def test_after_kill_9_the_same_command_ends_with_nothing_lost_or_repeated(self, file, editor, finished, tmp_path):
        out = tmp_path / "audit.sqlite"
        command = ["audit", str(file), "--out", str(out), "--label", "alarma", *audited.arguments(editor)]
        command += ["--gold-column", "urgente", "--map", "sí=alarma", "--map", "no=normal"]

        def saved():
            with opened(out) as one:
                return one.all("SELECT * FROM explanations")

        with subprocess.Popen([sys.executable, "-m", "mmice", *command], stderr=subprocess.PIPE, text=True) as runner:
            assert any("Scoring" in line for line in runner.stderr)
            while len(saved()) < 3:
                time.sleep(0.01)
            runner.send_signal(signal.SIGSTOP)
            second_runner = main(command)
            runner.kill()
        before = saved()
        assert second_runner == 2
        assert len(before) < 2 * ROWS // 3
        assert main(command) == 0
        assert saved()[: len(before)] == before  # a repeated search would have another time
        assert everything(out) == everything(finished)

    def test_stop_keeps_no_search_that_it_cut_short(self, run, editor, tmp_path):
        stop, calls = Event(), iter(range(10**6))

        def predict(texts):
            if next(calls) == 60:
                stop.set()
            return audited.predict(texts)

        models = Explainer.load(predictor=predict, labels=audited.LABELS, editor=editor, language="es")
        assert not run(tmp_path / "a", models=models, stop=stop)
        with opened(tmp_path / "a") as one:
            counts = overview.counts(one)
            assert counts.flipped == counts.searched < counts.searches
            assert not is_finished(one)
            assert "not finished" in exported(one, ".html").decode()

    def test_dask_gives_the_same_though_a_worker_is_killed(self, run, choice, finished, tmp_path, monkeypatch):
        monkeypatch.setenv("AUDITED_LOADS", str(tmp_path / "loads"))
        killed = []

        def kill_one(progress):
            if progress.stage == "explaining" and progress.done and not killed:
                killed.append(int((tmp_path / "loads").read_text().split()[0]))
                os.kill(killed[0], signal.SIGKILL)

        @contextmanager
        def hire():
            with on_dask(choice, workers=2) as cluster:
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                sockets = [one for process in family for one in process.net_connections() if one.status == "LISTEN"]
                assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
                yield cluster

        assert run(tmp_path / "a", hire=hire, on_progress=kill_one)
        assert killed
        assert everything(tmp_path / "a") == everything(finished)
        assert set(Counter((tmp_path / "loads").read_text().split()).values()) == {1}

    def test_a_higher_limit_goes_on_and_a_lower_is_refused(self, run, tmp_path):
        for limit in (2, 4):
            run(tmp_path / "a", limit=limit)
            with opened(tmp_path / "a") as one:
                assert overview.counts(one).searched == limit
        with pytest.raises(InputError, match="already holds 4 rows"):
            run(tmp_path / "a", limit=3)

    def test_another_file_model_or_setting_is_refused(self, run, path, file, models, editor):
        changed = path.with_name("changed.csv")
        changed.write_text(file.read_text().replace("secreto", "abierto"))
        other = Explainer.load(predictor=audited.mended, labels=audited.LABELS, editor=editor, language="es")
        before = path.read_bytes()
        for message, arguments in (
            ("has changed", {"file": changed}),
            ("other columns", {"columns": Columns()}),
            ("seed differs", {"settings": Settings(seed=1)}),
            ("other models", {"models": other}),
            ("other models", {"models": models.with_thresholds({"alarma": 0.9})}),
        ):
            with pytest.raises(InputError, match=message):
                run(path, **arguments)
        assert path.read_bytes() == before

    @pytest.mark.parametrize(
        ("message", "arguments"),
        [
            ('the model does not: "no", "sí"', {"columns": Columns(gold=("urgente",))}),
            ("only from gold labels", {"columns": Columns(), "explain": Selection("mistakes")}),
            ("no label 'x'", {"explain": Selection(labels=("x",))}),
        ],
    )
    def test_a_refused_audit_leaves_no_file(self, run, tmp_path, message, arguments):
        with pytest.raises(InputError, match=message):
            run(tmp_path / "a", **arguments)
        assert not (tmp_path / "a").exists()

    def test_a_bad_pattern_is_refused_before_it_fails_every_row(self):
        with pytest.raises(InputError, match="pattern"):
            Settings(lock_patterns=("(",))

    def test_another_kind_of_file_is_never_overwritten(self, run, file):
        before = file.read_bytes()
        with pytest.raises(InputError, match="not an audit"):
            run(file)
        assert file.read_bytes() == before


class TestStore:
    @pytest.mark.parametrize(
        ("message", "pragma"), [("disk is full", "max_page_count = 1"), ("read-only", "query_only = ON")]
    )
    def test_a_disk_that_refuses_loses_nothing(self, path, message, pragma):
        before = everything(path)
        with pytest.raises(InputError, match=message), opened(path) as one:
            one.all(f"PRAGMA {pragma}")
            with one.saving():
                one.all("DELETE FROM moves WHERE search = 1")
                one.set_note("large", str, "x" * 10**6)
        assert everything(path) == before

    @pytest.mark.parametrize(
        ("message", "harm"),
        [
            ("newer version", "PRAGMA user_version = 2"),
            ("damaged", "CREATE TRIGGER t AFTER INSERT ON notes BEGIN DELETE FROM rows; END"),
            ("damaged", "UPDATE searches SET label = 9 WHERE search = 1"),
            ("damaged", "UPDATE scores SET said = '1' WHERE row = 0"),
            ("damaged", "INSERT INTO reviews VALUES (1, '+2', NULL, '', 'open')"),
            ("damaged", "UPDATE trials SET json = json_set(json, '$.rule.aim.label', 2)"),
            ("damaged", "UPDATE trials SET json = json_set(json, '$.flips.count', 99)"),
            ("damaged", "UPDATE explanations SET json = '{}'"),
            ("damaged", """UPDATE notes SET json = replace(json, 'ice":null', 'ice":{"function":"os:abort"}')"""),
        ],
    )  # fmt: skip
    def test_a_harmed_audit_gets_a_clear_message(self, path, message, harm, capsys):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(harm)
        assert main(["export", str(path), "--out", str(path.with_suffix(".csv"))]) == 2
        assert message in capsys.readouterr().err
        assert not path.with_suffix(".csv").exists()

    def test_random_damage_is_read_or_refused(self, tmp_path):
        whole, draw, refused = FIXTURE.read_bytes(), random.Random(0), 0
        used = [at for at, byte in enumerate(whole) if byte]
        for _ in range(30):
            harmed = bytearray(whole)
            for at in draw.sample(used, draw.choice((1, 3))):
                harmed[at] = draw.choice((draw.randrange(256), harmed[at] ^ 1, draw.choice(b"0189")))
            (tmp_path / "a").write_bytes(harmed)
            try:
                with opened(tmp_path / "a") as one:
                    for suffix in (".html", ".csv", ".jsonl"):
                        exported(one, suffix, columns=("sala",), examples=(1,))
            except InputError:
                refused += 1
        assert refused

    def test_format_1_still_opens(self, tmp_path):
        with opened(shutil.copy(FIXTURE, tmp_path)) as one:
            one.verify()
            assert findings.patterns(one, "removed", CALM)[0].old == "martes"
            assert review.outcomes(one) == {"wrong_original": 1}
            assert rules.tested_rules(one)
            assert swaps.tested_swaps(one)
            assert all(exported(one, suffix) for suffix in MIME_TYPES)

    def test_deleting_leaves_nothing(self, path):
        store.delete(path)
        assert not list(path.parent.iterdir())


class TestReview:
    @pytest.mark.parametrize(
        ("original", "edit", "outcome"),
        [
            (deserves(1), deserves(0), "right"),
            (deserves(1), deserves(1), "wrong_edit"),
            (deserves(0), deserves(0), "wrong_original"),
            (deserves(0), deserves(1), "wrong_both"),
            (deserves(0), "garbled", "wrong_original"),
            (deserves(1), "garbled", "garbled"),
            ("unsure", deserves(0), "unsure"),
            (deserves(0), None, "open"),
        ],
    )
    def test_whether_the_model_was_right_follows(self, done, original, edit, outcome):
        assert review.record(done, 1, Review(original, edit)).outcome == outcome
        assert 1 in review.queue(done, review.Filter(outcome=outcome))

    def test_two_verdicts_at_once_are_both_kept(self, path, done, monkeypatch):
        record = review.record
        monkeypatch.setattr(review, "record", lambda *arguments: time.sleep(0.2) or record(*arguments))

        def press(side):
            with opened(path) as own:
                review.amend(own, 1, **{side: deserves(0)})

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(press, ("original", "edit")))
        assert review.item(done, 1).review == Review(deserves(0), deserves(0))

    def test_the_queue_is_filtered_sorted_and_searched(self, done):
        review.record(done, 3, Review(note="Ask 100%"))
        assert review.queue(done, review.Filter(words="ask 100%")) == [3]
        assert [review.item(done, one).name for one in review.queue(done, review.Filter(words="hc-7701"))] == [
            "HC-7701"
        ]
        assert len(review.queue(done, review.Filter(mistakes=True))) == ROWS // 2 + 1
        lines = [review.item(done, one).line for one in review.queue(done, review.Filter())]
        assert lines == sorted(lines)
        assert {len(review.queue(done, review.Filter(order=order))) for order in review.ORDERS} == {len(lines)}

    def test_replay_tells_fixed_from_newly_wrong(self, done, editor, capsys):
        def status(function, *more):
            return main(["replay", str(done.path), *audited.arguments(editor, function), *more])

        assert status("predict") == 2
        for search in review.queue(done, review.Filter("flipped", words="martes")):
            review.record(done, search, Review(deserves(0), deserves(0)))
        assert (status("predict"), status("predict", "--strict")) == (0, 1)
        capsys.readouterr()
        assert status("mended", "--json") == 1
        cases = json.loads(capsys.readouterr().out)["cases"]
        for case in cases:
            item = review.item(done, case["search"])
            text = item.text if case["side"] == "original" else item.explanation.edits[0].text
            results = ("fixed", "still_wrong") if case["side"] == "original" else ("right", "newly_wrong")
            assert case["result"] == results[audited.mended([text])[0][1] > 0.5]
        assert len({case["result"] for case in cases}) == 4

    def test_replay_needs_other_label_names_mapped(self, done, models):
        review.record(done, search_with(done, "grave"), Review(deserves(1), "garbled"))
        renamed = replace(models, predictor=type(models.predictor)(audited.mended, ["calm", "alarm"], None))
        with pytest.raises(InputError, match="no label for alarma"):
            replay(done, renamed)
        assert [case.result for case in replay(done, renamed, {"alarma": "alarm"})] == ["right"]


class TestSharing:
    def test_the_default_report_holds_no_texts_ids_notes_or_names(self, done, models):
        search = search_with(done, "quiroga")
        review.record(done, search, Review(deserves(0), deserves(0), "Call Dr Etxeberria"))
        review.mark(done, search, True)
        rules.try_rule(done, Alone(models), rules.Rule("Quiroga", "Zubizarreta"))
        swaps.try_swap(done, Alone(models), terms.parse("Olabarria", "es", "Quiroga\nUrrutia"))
        assert "quiroga" in [one.old for one in findings.patterns(done, "removed", CALM)]
        report = exported(done, ".html", columns=("sala",)).decode().lower()
        private = ("quiroga", "etxeberria", "zubizarreta", "olabarria", "urrutia", "hc-7", "en la ", "secreto")
        assert [word for word in private if word in report] == []
        assert "martes" in report
        assert "norte" in report
        chosen = exported(done, ".html", examples=(search,), notes=True).decode()
        assert "Quiroga" in chosen
        assert "Etxeberria" in chosen
        assert "quiroga" in exported(done, ".html", words=("Quiroga",)).decode()

    def test_a_report_shows_markup_as_typed_and_fetches_nothing(self, done):
        report = exported(done, ".html", examples=(search_with(done, "img"),)).decode()
        assert "&lt;img src=x&gt;" in report
        assert [part for part in ("<img", "<script", "<link", "url(", "@import") if part in report] == []

    def test_json_lines_has_an_explanation_a_line_in_the_files_order(self, done, models):
        lines = exported(done, ".jsonl").decode().splitlines()
        numbers = [json.loads(line)["audit"]["line"] for line in lines]
        assert numbers == sorted(numbers)
        assert len(lines) == overview.counts(done).searched + 2
        first = Explanation.from_json(lines[0])
        assert first.edits == models.explain(first.text).edits
        assert first.trace == ()

    def test_a_text_stays_a_text_in_a_spreadsheet(self, done):
        table = list(csv.DictReader(io.StringIO(exported(done, ".csv").decode("utf-8-sig"), newline="")))
        assert len(table) == ROWS + 4
        assert (table[-2]["id"], table[-2]["text"]) == ("'@id", f"'{HOSTILE}")
        sheet = openpyxl.load_workbook(io.BytesIO(exported(done, ".xlsx"))).active
        assert (sheet.cell(ROWS + 4, 3).value, sheet.cell(ROWS + 4, 3).data_type) == (HOSTILE, "s")

    @pytest.mark.parametrize("suffix", MIME_TYPES)
    def test_one_explanation_exports_the_same_way(self, models, tmp_path, suffix):
        (tmp_path / "one.json").write_text(models.explain("Hay martes.").to_json(), encoding="utf-8")
        out = tmp_path / f"one{suffix}"
        assert main(["export", str(tmp_path / "one.json"), "--out", str(out)]) == 0
        shown = openpyxl.load_workbook(out).active["A2"].value if suffix == ".xlsx" else out.read_text(encoding="utf-8")
        assert "Hay martes." in shown

    def test_the_rules_command_never_takes_a_function_from_the_file(self, path, editor, capsys):
        command = ["rules", str(path), "--replace", "grave", "leve", "--label", "normal", "--all-rows"]
        assert main(command) == 2
        assert main([*command, *audited.arguments(editor)]) == 0
        assert f"{ROWS // 6} of {ROWS // 6} (100%" in capsys.readouterr().out
