"""Layouts of real programs, and columns that contradict a reading. All the logs are made up."""

import re
from pathlib import Path

import pandas as pd
import pytest

from meu.behavior import Beads, Gambles, read_log
from meu.behavior.grouping import by_columns
from meu.behavior.reading.files import read_table

LOGS = Path(__file__).parent / "logs"
BEADS = Beads(0.8, horizon=10)
BIDS = "sub-01_task-sampling_events.tsv"


@pytest.fixture
def read(tmp_path):
    """Rows are separated by " / "."""

    def write_and_read(text, *args, **more):
        (tmp_path / "log.csv").write_text(text.replace(" / ", "\n"))
        return read_log(tmp_path / "log.csv", *args, **more)

    return write_and_read


def story(log):
    """Each trial as "subject: draws > choice", a draw being its option's letter and its outcome."""
    told = []
    for i, row in log.trials.iterrows():
        draws = str(row["sample_size"])
        if log.draws is not None:
            own = log.draws[log.draws["trial"] == i]
            draws = " ".join(f"{'ab'[x.option]}{x.outcome:g}" for x in own.itertuples())
        told.append(f"{row['subject']}: {draws} > {'?' if pd.isna(row.choice) else row.choice}")
    return "; ".join(told)


FILES = {
    "unknown-outcome-column.csv": ({}, "1: a4 b3 a0 > 1; 1: a4 b0 > 0"),
    "unknown-option-column.csv": ({}, "1: a4 b3 a0 > 1; 2: b3 a4 > 0"),
    "majority-by-row.csv": ({"problems": BEADS}, "1: a0 a0 a1 > 0; 1: a1 a0 a1 a1 a0 a1 a0 > 1"),
    "swapped-sides.csv": ({}, "1: a4 b3 a0 b3 > 1; 2: a3 b4 b0 a3 > 0"),
    BIDS: ({}, "01: a7 b2 > 0; 01: b5 > 1"),
    "one-person.csv": ({}, "1: a4 b3 > 1; 1: a0 b3 a32 > 0"),
    "jspsych.csv": ({}, "p1: a4 b3 > 1"),
    "jars-and-colours.csv": (
        {"problems": BEADS, "jars": {"A": "R", "B": "B"}},
        "1: a1 a1 a0 > 1; 1: a0 a0 > 0",
    ),
    "colours-change.csv": ({"problems": BEADS}, "1: a1 a1 > 1; 1: a0 a1 a0 a0 > 0"),
    "option-in-outcome.csv": ({}, "1: a4 b3 a0 > ?"),
    "qualtrics-wide.csv": (
        {"problems": BEADS},
        "R_1: 2 > ?; R_1: 5 > ?; R_1: 3 > ?; R_2: 1 > ?; R_2: 1 > ?",
    ),
    "leading-zeros.csv": ({"problems": BEADS}, "1: a0 a0 a1 > 0; 1: a1 a1 a0 a1 > 1"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", ["as it is", "semicolons", "workbook"])
def test_files(name, saved, tmp_path):
    arguments, expected = FILES[name]
    path = LOGS / name
    cells = pd.read_csv(path, sep="\t" if name == BIDS else ",", dtype=str, na_filter=False)
    if saved == "semicolons":
        cells = cells.replace(r"^(\d+)\.(\d+)$", r"\1,\2", regex=True)
        cells.to_csv(path := tmp_path / name, sep=";", index=False, encoding="utf-8-sig")
    elif saved == "workbook":
        cells.to_excel(path := tmp_path / f"{path.stem}.xlsx", index=False, startrow=1)
    assert story(read_log(path, **arguments)) == expected


@pytest.mark.parametrize("name", FILES)
def test_a_log_survives_being_written(name, tmp_path):
    log = read_log(LOGS / name, **FILES[name][0])
    log.to_csv(tmp_path / "again.csv")
    again = read_log(tmp_path / "again.csv")
    assert story(again) == story(log)
    assert again.tasks == log.tasks


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("repeated-trial.csv", r"line 4, column 'trial'.*already at .*line 3"),
        ("no-header.csv", "there is no header"),
        ("jars-and-colours.csv", r"column 'response'.*--jars"),
    ],
)
def test_refused_files(name, message):
    with pytest.raises(ValueError, match=message):
        read_log(LOGS / name, BEADS)


def test_what_the_files_say_of_their_tasks():
    log = read_log(LOGS / "swapped-sides.csv")
    assert [log.tasks[i] for i in log.trials["task"]] == [
        Gambles([[4, 0], [3]]),
        Gambles([[3], [4, 0]]),
    ]
    assert read_log(LOGS / "unknown-option-column.csv").tasks == (Gambles([[4, 0], [3]]),)
    for task in (BEADS, None):
        log = read_log(LOGS / "majority-by-row.csv", task)
        assert [log.tasks[i].majority for i in log.trials["task"]] == [0.8, 0.6]
    log = read_log(LOGS / "colours-change.csv", BEADS)
    assert [log.tasks[i].colours for i in log.trials["task"]] == [("B", "R"), ("G", "Y")]
    assert read_log(LOGS / "jspsych.csv").left_out == {"no draw and no choice": 2}


def test_the_reading_is_kept():
    log = read_log(LOGS / "unknown-option-column.csv").where(subject=1)
    assert (log.reading.columns["option"], log.reading.options) == ("side", ("left", "right"))
    assert log.describe_reading().startswith("Read 1 person and 1 trial\n")
    assert "option = side" in log.describe_reading() and "option = side" in str(log)


PSYCHOPY = (
    "problem,games.thisRepN,games.thisN,draws.thisRepN,draws.thisN,pick.keys,pick.rt,outcome,"
    "final.keys,go.keys,participant,session,expName, / ,,,,,,,,,space,s1,001,x, / "
    "7,0,0,0,0,left,0.5,4,,,s1,001,x, / 7,0,0,1,1,right,0.7,3,,,s1,001,x, / "
    "7,0,0,2,2,space,0.2,,,,s1,001,x, / 7,0,0,,,,,,right,,s1,001,x, / "
    "7,1,1,0,0,left,0.4,0,,,s1,001,x, / 7,1,1,,,,,,left,,s1,001,x,"
)
JSPSYCH = "trial_type,trial_index,time_elapsed,response,"
KINDS = {
    "psychopy loops": (PSYCHOPY, {}, "s1: a4 b3 > 1; s1: a0 > 0"),
    "psychopy, no problem": (PSYCHOPY.replace("problem", "x"), {}, "s1: a4 b3 > 1; s1: a0 > 0"),
    "psychopy, no participant": (PSYCHOPY.replace("s1", ""), {}, "1: a4 b3 > 1; 1: a0 > 0"),
    "psychopy trials": (
        "trials.thisN,n_draws,key_resp.keys,participant / ,,,s / 0,4,left,s / 1,2,right,s",
        {},
        "s: 4 > 0; s: 2 > 1",
    ),
    "psychopy, one loop": (
        "trials.thisN,problem,option,outcome,choice,participant / ,,,,,s / 0,1,A,4,,s / "
        "1,1,B,3,,s / 2,1,,,B,s / 3,2,A,0,A,s",
        {},
        "s: a4 b3 > 1; s: a0 > 0",
    ),
    "psychopy, no rows for choices": (
        "samples.thisN,trials.thisN,option,outcome,choice / 0,0,A,4, / 1,0,B,3,B / 0,1,A,0,A / "
        "0,2,A,4, / 1,2,A,0,A",
        {},
        "1: a4 b3 > 1; 1: a0 > 0; 1: a4 a0 > 0",
    ),
    "psychopy, single draws": (
        "trials.thisN,samples.thisN,option,outcome,choice / 0,0,A,4,A / 1,0,B,3,A",
        {},
        "1: a4 > 0; 1: b3 > 0",
    ),
    "psychopy beads": (
        "trials.thisN,beads.thisN,bead,resp.keys / 0,0,R,space / 0,1,B,r / 1,0,B,space / "
        "1,1,B,space / 1,2,B,b",
        {},
        "1: a1 a0 > 1; 1: a0 a0 a0 > 0",
    ),
    "jspsych responses": (
        f"{JSPSYCH}problem,outcome / go,0,1,0,, / b,1,2,0,1,4 / b,2,3,1,1,3 / b,3,4,1,1, / "
        "b,4,5,1,1,3 / b,5,6,0,1, / survey,6,7,fine,,",
        {},
        "1: a4 b3 > 1; 1: b3 > 0",
    ),
    "jspsych events": (
        f"{JSPSYCH}task,subject,outcome / go,0,1,0,,, / b,1,2,0,sample,s,4 / b,2,3,1,sample,s,3 / "
        "b,3,4,1,choice,s,3 / b,4,5,1,sample,s,3 / b,5,6,0,choice,s,0",
        {},
        "s: a4 b3 > 1; s: b3 > 0",
    ),
    "options in events": (
        "onset,duration,trial_type,value / 1,0,sample_left,4 / 2,0,sample_right,3 / "
        "3,0,choice_left, / 4,0,feedback,4 / 5,0,sample_right,3 / 6,0,choice_right,",
        {},
        "1: a4 b3 > 0; 1: b3 > 1",
    ),
    "reset": (
        "trial,event,action,outcome,reset / 0,sample,0,9,0 / 0,,,,1 / 0,sample,1,2,0 / "
        "0,sample,0,4,0 / 0,choice,0,,0",
        {},
        "1: b2 a4 > 0",
    ),
    "wide": (
        "id,payoff,trial1_dtd,trial1_choice,trial2_dtd,trial2_choice,bdi_1 / 5,9,1,A,2,B,3",
        {},
        "5: 1 > 0; 5: 2 > 1",
    ),
    "wide by pattern": (
        "subject,Q5_easy,Q5_hard,Q6 / 1,2,7,0",
        {"columns": {"sample_size": "Q5_*"}},
        "1: 2 > ?; 1: 7 > ?",
    ),
    "wide by stem": (
        "subject,1_Q5,2_Q5,10_Q5 / 1,2,7,4",
        {"columns": {"sample_size": "Q5"}},
        "1: 2 > ?; 1: 7 > ?; 1: 4 > ?",
    ),
    "wide, in any case": ("subject,dtd_1,DTD 2 / 1,2,7", {}, "1: 2 > ?; 1: 7 > ?"),
    "wide, named for trials": (
        "subject,trial1,trial2 / 1,4,7",
        {"columns": {"sample_size": "trial"}},
        "1: 4 > ?; 1: 7 > ?",
    ),
    "the commoner colour": ("subject,majority,dtd / 1,B,4", {"problems": BEADS}, "1: 4 > ?"),
    "beads in groups": ("subject,sequence,dtd / 1,RRB RBR,4", {}, "1: a1 a1 a0 a1 > ?"),
    "wide draws": (
        "subject,problem,option_1,outcome_1,option_2,outcome_2,choice / 1,1,A,4,B,3,B / "
        "1,2,B,3,,,A / 1,3,,,,,A",
        {},
        "1: a4 b3 > 1; 1: b3 > 0; 1:  > 0",
    ),
    "wide beads": (
        "subject,trial,bead1,bead2,bead3,dtd,choice / 1,1,R,B,R,2,R / 1,2,B,B,R,1,B",
        {},
        "1: a1 a0 > 1; 1: a0 > 0",
    ),
    "any word for another draw": (
        "subject,trial,draw,bead,response / 1,1,1,R,weiter / 1,1,2,R,weiter / 1,1,3,B,R / "
        "1,2,1,B,weiter / 1,2,2,B,B",
        {},
        "1: a1 a1 a0 > 1; 1: a0 a0 > 0",
    ),
    "options as jars": (
        "subject,sequence,choice / 1,RRB,A / 2,BB,B",
        {"problems": Beads(0.8, colours=("R", "B")), "options": ["A", "B"]},
        "1: a0 a0 a1 > 0; 2: a1 a1 > 1",
    ),
    "one person with times": ("trial,n,rt / 1,4,800 / 2,2,750", {}, "1: 4 > ?; 1: 2 > ?"),
    "a repeated problem": ("subject,problem,n / 1,1,4 / 1,1,5", {}, "1: 4 > ?; 1: 5 > ?"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds(read, kind):
    text, arguments, expected = KINDS[kind]
    assert story(read(text, **arguments)) == expected


@pytest.mark.parametrize(
    ("role", "column", "text", "expected"),
    [
        ("outcome", "x", "subject,trial,x,n / 1,1,4,3 / 1,1,0,3 / 1,1,4,3", "1: a4 a0 a4 > ?"),
        ("outcome", "x", "subject,problem,deck,x,n / 1,1,A,4,2 / 1,1,B,0,2", "1: a4 b0 > ?"),
        ("option", "x", "subject,problem,x,outcome / 1,1,L,4 / 1,1,R,3", "1: a4 b3 > ?"),
        ("option", "x", "subject,draw,x,outcome / 1,1,2,3 / 1,2,1,4 / 1,3,2,3", "1: b3 a4 b3 > ?"),
        ("subject", "x", "x,trial,n / 1,1,4 / 2,1,5", "1: 4 > ?; 2: 5 > ?"),
        ("subject", "x", "x,n / ann,4 / bo,5", "ann: 4 > ?; bo: 5 > ?"),
        ("subject", "vp", "vp,problem,n / 1,1,4 / 2,2,5", "1: 4 > ?; 2: 5 > ?"),
        ("subject", "x", "x,problem,draw,outcome / 1,1,1,4 / 2,1,1,0", "1: a4 > ?; 2: a0 > ?"),
        ("sample_size", "x", "subject,problem,x,payoff / 1,1,7,4 / 1,2,3,0", "1: 7 > ?; 1: 3 > ?"),
        ("sample_size", "x", "subject,sequence,x / 1,BGB,2 / 2,GGB,1", "1: a0 a1 > ?; 2: a1 > ?"),
        ("choice", "x", "subject,deck,outcome,x / 1,A,4, / 1,B,3,B", "1: a4 b3 > 1"),
        ("block", "x", "subject,x,trial,n / 1,a,1,4 / 1,b,1,5", "1: 4 > ?; 1: 5 > ?"),
    ],
)
def test_an_unknown_column_is_not_taken_to_be_absent(read, role, column, text, expected):
    with pytest.raises(ValueError, match=f"'{column}'") as error:
        read(text)
    assert role == "block" or f"--column {role}=COLUMN" in str(error.value)
    assert story(read(text, columns={role: column})) == expected


def test_a_role_can_be_denied(read):
    text = "subject,problem,hand,outcome / 1,1,L,4 / 1,1,R,0"
    assert story(read(text, columns={"option": None})) == "1: a4 a0 > ?"
    log = read("subject,ratio,dtd / 1,0.2,3", BEADS, columns={"majority": None})
    assert log.tasks == (BEADS,)


@pytest.mark.parametrize(
    ("text", "task", "message"),
    [
        ("subject,problem,n / 1,1,4 / 1,2,5 / 1,2,5", None, "line 4.*already at .*line 3"),
        ("subject,k,n / 1,1,4 / 1,2,5 / 1,2,5 / 1,3,1", None, "line 4.*already at .*line 3"),
        ("subject,dtd,dtd_1,dtd_2 / 1,5,2,3", None, r"either 'dtd' or dtd_1, dtd_2"),
        ("subject,majority,dtd / 1,0.6,3", BEADS, "0.6 contradicts the task's majority, 0.8"),
        ("subject,max_beads,dtd / 1,20,3", BEADS, "20 contradicts the task's horizon, 10"),
        ("subject,level,dtd / 1,0.8,3 / 2,0.6,3", BEADS, "'level'.*--column majority=COLUMN"),
        ("subject,condition,dtd / 1,85:15,3", BEADS, "'condition'.*--column majority=COLUMN"),
        ("subject,n,outA1,probA1 / 1,2,4,0.8", Gambles([[4, 0]], [[0.2, 0.8]]), "the log states"),
        ("subject,sequence,dtd / 1,10000100,3 / 2,1101110111,4", BEADS, "line 2.*as a number"),
        ("subject,sequence,dtd / 1,1.10111E+19,3", BEADS, "as a number"),
        ("subject,sequence,dtd / 1,BBG,3 / 2,BGG,3 / 3,BBX,3", BEADS, "not 'X'"),
        ("subject,option,outcome / 1,A,B:4 / 1,B,B:3", None, "the outcome's option"),
        ("onset,duration,x,outcome / 1,0,zug, / 2,0,,4", None, "the rows are events"),
        ("subject,dtd_1,dtd_1 / 1,2,3", None, "have one number"),
        ("subject,n / #REF!,2", None, "expected a subject"),
        ("trial,event,outcome,choice / 0,x,4, / 0,draw,3, / 0,choice,,A", None, "marked as sample"),
        ("subject,prob,dtd / 1,0.6,3", BEADS, "'prob'.*--column majority=COLUMN"),
        ("subject,x,outcome / 1,safe,3 / 1,risky,4", None, "'x'.*--column option=COLUMN"),
        ("p1,1,A,4,draw / p1,2,B,3,draw", None, "there is no header"),
        ('[{"subject": 1, "n": 2}]', None, "a JSON file"),
    ],
)
def test_contradictions(read, text, task, message):
    with pytest.raises(ValueError, match=message):
        read(text, task)


@pytest.mark.parametrize("task", [BEADS, None])
def test_a_sequence_that_pandas_took_for_a_number(task):
    with pytest.raises(ValueError, match=r"row 0, column 'sequence'.*leading zeros"):
        read_log(pd.read_csv(LOGS / "leading-zeros.csv"), task)


@pytest.mark.parametrize("shares", ["0.8 0.6", "80 60", "80% 60%", "80:20 40:60", "80:20:00 60/40"])
def test_spellings_of_a_majority(read, shares):
    log = read("subject,ratio,dtd / 1,{},3 / 2,{},4".format(*shares.split()), BEADS)
    assert [task.majority for task in log.tasks] == [0.8, 0.6]


def test_a_bead_cost_is_kept(read, tmp_path):
    log = read("subject,sequence / 1,BGB", Beads(0.7, 10, 0, 10, cost=0.25))
    log.to_csv(tmp_path / "again.csv")
    assert read_log(tmp_path / "again.csv").tasks == (Beads(0.7, 10, 0, 10, ("B", "G"), 0.25),)


def draws_of(*trials):
    rows = [(i, 1, x[0], x[1:]) for i, trial in enumerate(trials) for x in trial.split()]
    return pd.DataFrame(rows, columns=["subject", "problem", "option", "outcome"])


def test_swapped_sides_with_a_shared_payoff():
    log = read_log(draws_of("A4 A0 B3 B0", "A3 A0 B4", "B0 B4", "A0 B0"))
    assert log.tasks == (Gambles([[4, 0], [3, 0]]), Gambles([[3, 0], [4, 0]]))
    assert log.trials["task"].tolist() == [0, 1, 1, -1]


def test_options_with_the_same_payoffs_are_not_swapped():
    log = read_log(draws_of("A1 A1 B0", "A0 B1", "A0 A1 B1 B0"))
    assert log.tasks == (Gambles([[1, 0], [1, 0]]),)


def test_three_options_that_change_places():
    with pytest.raises(ValueError, match=r"change places.*--column option="):
        read_log(draws_of("A1 A1 B2 C3", "A2 B3 C1"))


def test_bids_recordings_of_one_person(tmp_path):
    names = ["sub-01_run-1", "sub-01_run-2", "sub-02_ses-a_run-1"]
    paths = [tmp_path / f"{name}_events.tsv" for name in names]
    for path in paths:
        path.write_text((LOGS / BIDS).read_text())
    log = read_log(paths)
    assert log.person == ("subject",)
    assert log.trials["subject"].tolist() == ["01"] * 4 + ["02"] * 2
    mapped = read_log(LOGS / BIDS, columns={"option": "action"})
    assert story(mapped) == FILES[BIDS][1]


@pytest.mark.parametrize(("suffix", "kind"), [("sav", "SPSS"), ("DTA", "Stata"), ("json", "JSON")])
def test_other_formats_are_named(tmp_path, suffix, kind):
    (tmp_path / f"log.{suffix}").write_text("x")
    with pytest.raises(ValueError, match=f"{kind} file cannot be read. Export it as CSV"):
        read_log(tmp_path / f"log.{suffix}")


def test_a_sheet_can_be_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "log.xlsx") as book:
        for name, size in (("Pilot", 1), ("Main", 2)):
            pd.DataFrame({"subject": [1], "n": [size]}).to_excel(book, sheet_name=name)
    assert story(read_log(path, sheet="main")) == "1: 2 > ?"
    for source, sheet, message in [
        (path, None, "sheet=NAME (--sheet NAME)"),
        (path, "x", "only ['Pilot', 'Main']"),
        (LOGS / BIDS, "x", "sheet is for workbooks"),
    ]:
        with pytest.raises(ValueError, match=re.escape(message)):
            read_log(source, sheet=sheet)


def test_groups_are_named_in_any_case(read):
    log = read("Participant,Condition,n / 1,a,4")
    assert by_columns(log, ["condition", "SUBJECT", "participant"]) == ["Condition", "subject"]


def test_a_plain_table_needs_no_known_names(tmp_path):
    (tmp_path / "table.csv").write_text("Costs of the two drugs\n\nold;new\n1,5;2\n3;4\n")
    frame = read_table(tmp_path / "table.csv").to_frame()
    assert frame.to_dict("list") == {"old": [1.5, 3], "new": [2, 4]}
