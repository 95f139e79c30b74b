"""Delimited text gives the table that its writer meant, or a stop that names a setting."""

import re
import shlex

import pytest
from support.samples import assert_says

NUMBERED = "column_1 column_2 column_3"

# The names of the columns, and the first cell of each row.
READINGS = {
    "lists in the last cell": ("sku,tags\n1,a;b;c;d\n2,e;f;g;h\n", "sku tags", "1 2"),
    "lists in every row, no header": ("1,x,a|b|c|d\n2,y,e|f|g|h\n", NUMBERED, "1 2"),
    "commas in the header's names": ("Name, first;Weight, kg\nann;1,5\nbob;2,5\n", "Name_first Weight_kg", "ann bob"),
    "carets": ("n^s\n1^a\n2^b\n", "n s", "1 2"),
    "broken bars": ("n¦s\n1¦a\n2¦b\n", "n s", "1 2"),
    "colons": ("user:uid:shell\nann:1:sh\nbob:2:zsh\n", "user uid shell", "ann bob"),
    "one column of decimal commas": ("Betrag\n12,5\n13,75\n9\n", "Betrag", "12.5 13.75 9"),
    "a last comment": ("# one\nn,s\n1,a\n2,b\n# end\n", "n s", "1 2"),
    "margins": ("k,a,All\nx,1,3\ny,3,7\nAll,4,10\n", "k a All", "x y"),
    "unit separators": ("n\x1fs\n1\x1fa, b\n", "n s", "1"),
    "a compound delimiter": ("n~|~s\n1~|~a|b\n2~|~c\n", "n s", "1 2"),
    "aligned columns": ("  n   level  site\n  1    2.50  ash \n 20  112.25  elm \n", "n level site", "1 20"),
    "a log without a header": ('10.0.0.1 "GET /a b" 200\n10.0.0.2 "GET /c" 404\n', NUMBERED, "10.0.0.1 10.0.0.2"),
    "comments among the rows": ("# one, two\n# three\nn,s\n1,a\n# four, five\n# six\n2,b\n", "n s", "1 2"),
    "comments above no header": ('# say,"hi\n# ho\n1,a,2\n2,b,1\n', NUMBERED, "1 2"),
    "colours are no comments": ("#ff0000,1,red\n#00ff00,2,green\n", NUMBERED, "#ff0000 #00ff00"),
    "a header that begins with #": ("#,name\n1,ann\n2,bob\n", "_ name", "1 2"),
    "a bank's preamble": (
        "Konto:;DE02\nVon:;31.01.2024\nSaldo;12,50\n\nTag;Text;Betrag\n31.01.2024;Miete;-5,5\n",
        "Tag Text Betrag",
        "2024-01-31",
    ),
    "groups above the header": (",Sales,,Costs,\nshop,q1,q2,h1,h2\nash,1,5,3,4\n", "shop q1 q2 h1 h2", "ash"),
    "hours as names": ("site,6,12,18\nash,4,1,7\nelm,9,2,2\n", "site 6 12 18", "ash elm"),
    "an index as names": ("0,1,2\n0.5,1.5,0.25\n2.5,0.5,1.75\n", "0 1 2", "0.5 2.5"),
    "an index above words": (",0,1,2\n0,a,b,c\n1,d,e,f\n", "column_1 0 1 2", "0 1"),
    "a year in the first row": ("ann,2006,x\nbob,3471,y\n", NUMBERED, "ann bob"),
    "addresses in the first row": ("ann,12 Mill Lane,Rome\nbob,4 The Green,Oslo\n", NUMBERED, "ann bob"),
    "links in the first row": ("ann,https://a.example/1,x\nbob,https://b.example/2,y\n", NUMBERED, "ann bob"),
    "a run of numbered names": ("c100,c101,c102\nx7712,x1234,x98\n", "c100 c101 c102", "x7712"),
    "lettered names": ("a,b\nash,elm\n", "a b", "ash"),
    "names in another case": ("frucht,sorte\nApfel,Boskop\n", "frucht sorte", "Apfel"),
    "names in capitals": ("FRUCHT,SORTE\nApfel,Boskop\n", "FRUCHT SORTE", "Apfel"),
    "kinds of things": ("animal,sound\ndog,woof\ncat,meow\n", "animal sound", "dog cat"),
    "names with underscores": ("hair_tint,eye_tint\nred,blue\n", "hair_tint eye_tint", "red"),
    "numbered names": ("col1,col2\nval1,val2\nval3,val4\n", "col1 col2", "val1 val3"),
    "the header again, with a mark": ('"n","s"\n1,a\n\ufeff"n","s"\n2,b\n', "n s", "1 2"),
    "Ctrl-Z after the last value": ("s,n\na,1\nb,2\x1a", "s n", "a b"),
    "single quotes": ("'n','s'\n1,'a, b'\n2,'it''s'\n", "n s", "1 2"),
    "apostrophes": ("s,n\n'tis,1\n'em',2\nplain,3\n", "s n", "'tis 'em' plain"),
    "German totals": ("Ort;Betrag\nash;1.200,50\nelm;0,75\nSumme:;1.201,25\n;\n", "Ort Betrag", "ash elm"),
    "totals of money": ('k,cost,n\na,"$1,000.50",1\nb,$2.00,2\nGrand Total,"$1,002.50",3\n', "k cost n", "a b"),
    "totals after a year": ("year,shop,n\n2024,ash,1\n2024,elm,2\n2024,Total,3\n", "year shop n", "2024 2024"),
    "a film": ("title,year\nAlien,1979\nHeat,1995\nTotal_Recall,1990\n", "title year", "Alien Heat Total_Recall"),
    "one odd word above numbers": ("k,n\na,pending\nb,2\nc,3\n", "k n", "a b c"),
    "words, then numbers": ("k,size\na,S\nb,M\nc,10\nd,12\n", "k size", "a b c d"),
    "a sparse last row": ("k,n,s\na,1,x\nb,2,y\nc,,\n", "k n s", "a b c"),
}


@pytest.mark.parametrize("case", READINGS)
def test_what_the_evidence_settles_is_read_so(dray, load_files, case):
    content, names, firsts = READINGS[case]
    load_files(content)
    assert [name for name, _ in dray.schema()] == names.split()
    assert [row[0] for row in dray.rows()] == firsts.split()


@pytest.mark.parametrize(
    "lines",
    [
        ["full name", "Ann Lee", "Bob Ray"],
        ["address", "12 Mill Lane", "4 The Green"],
        ["seen at", "2024-01-31 10:00:00", "2024-02-01 11:00:00"],
        ["tags", "red;blue", "green", "red;teal;grey"],
        ["path", "~/a", "~/b"],
    ],
)
def test_a_list_is_one_column(dray, load_files, lines):
    load_files("\n".join(lines))
    assert dray.rows() == [(line,) for line in lines[1:]]


# What the stop says, and how many rows each of the settings that it offers gives.
STOPS = {
    "two delimiters": ("ab,cd;ef\ngh,ij;kl\nab,cd;mn\n", "more than one way", [3, 3]),
    "a title or one column": ("tags\nred;blue\ngreen;teal\npink;gold\n", "line 1 or on line 2", [2, 3]),
    "half a header": ("ash,1\n2,3\n4,5\n", "a header or data", [2, 3]),
    "an even series": ("ash,6,12,18\nelm,4,1,7\n", "a header or data", [1, 2]),
    "names without a header": ("Ann Lee\nBob Ray\nCyd Fox\n", "a header or data", [2, 3]),
    "words that are data": ("Apfel,Boskop\nBirne,Williams\n", "a header or data", [1, 2]),
    "words that are names": ("Frucht,Sorte\nApfel,Boskop\nBirne,Williams\n", "a header or data", [2, 3]),
    "one row of words": ("ash,elm\n", "a header or data", [0, 1]),
    "a short list": ("ash\nelm\noak\n", "a header or data", [2, 3]),
    "a place that ends like a name": ("Ann,Mexico City\nBob,Paris\n", "a header or data", [1, 2]),
    "a person who does": ("Max Price,Leeds\nAnn Lee,York\n", "a header or data", [1, 2]),
    "one cell in its own style": ("john_doe,Paris\nann,Rome\nbob,Oslo\n", "a header or data", [2, 3]),
    "a role in the first row": ("Ann,Manager\nBob,Engineer\nCyd,Analyst\n", "a header or data", [2, 3]),
    "letters that go on": ("a,b\nc,d\n", "a header or data", [1, 2]),
    "two tables": ("k,n,m\na,1,2\nb,3,4\nc,5,6\n\nday,x,y,z\n2024-01-31,1,2,3\n", "line 1 or on line 6", [1]),
    "a stray quote": ('n,s,m\n1,"Night,5\n2,Low,6\n3,Mix 12",7\n', "a quote here encloses", [3, 1]),
    "a wrong total": ("k,n\na,1\nb,2\nTOTAL,4\n", "labelled as a total", [2, 3]),
    "sums without a label": ("k,n,m\na,1,5\nb,2,6\n,3,11\n", "has no label", [2, 3]),
    "notes": ("k,n\na,1\nb,2\nTotal,3\n,\nSource: the county,\n", "line 4", [2, 4]),
    "scattered notes": ("k,n,m\na,1,2\nb,3,4\nThat is,,\n,all,\n", "line 4", [2, 4]),
    "a trailer record": ("n,s\n1,a\n2,b\nTRL,2\n", "like a trailer", [2, 3]),
    "a header record": ("HDR|ACME|20250301\nid|part|qty\n1|hinge|4\n2|latch|9\n", "line 1 or on line 2", [2]),
    "a second table": ("a,b\n1,2\n\nc,d\n3,4\n", "line 1 or on line 4", [1]),
    "a closing balance": ("day,s,n\n2024-01-01,a,5\n2024-01-02,b,6\nClosing balance,,11\n", "like a trailer", [2, 3]),
    "an underline": ("id,name\n--,----\n1,ann\n2,bob\n", "second header", [2, 3]),
    "three rows of names": (",price,qty\n,mean,sum\ncity,,\nBonn,1.5,10\nRome,2.5,20\n", "second header", [2, 4]),
    "years below groups": (
        "shop,Sales,,Cost,\n,2023,2024,2023,2024\nash,1,5,3,4\nelm,7,2,2,9\n",
        "second header",
        [2, 3],
    ),
    "facts": ("Title,CPI\nSeries,D7BT\nUnit,Index\nRelease,2025-01-15\n1989,5.2\n1990,7\n1991,7.5\n", "=3", [3, 6]),
    "a title as wide as the table": ("Sales,,Q1 2024\nname,city,team\nAl,Paris,red\n", "line 1 or on line 2", [1]),
    "a sparse first row": ("Widget,,\nBolt,12,3.5\nNut,13,4.5\n", "a header or data", [2, 3]),
    "a distant second table": ("k,n\n" + "a,1\n" * 2000 + "\ncity,pop\nRome,3\n", "another table", [2002]),
    "an average below totals": ("k,n\na,10\nb,20\nTotal,30\nAverage,15\n", "more rows follow", [2, 4]),
    "subtotals": ("k,s,n\nN,a,1\nN Total,,1\nS,a,4\nS,b,5\nS Total,,9\nGrand Total,,10\n", "subtotals", [6]),
    "a count of rows": ("email\na@x.example\nb@x.example\n(2 rows)\n", "like a note", [2, 3]),
    "one unit": ("site,depth\n,[m]\nash,1\nelm,2\n", "like units", [2, 3]),
    "a rate": ("t,rain\nsec,mm/h\n1,2\n3,4\n", "like units", [2, 3]),
}


@pytest.mark.parametrize("case", STOPS)
def test_what_it_leaves_open_stops_with_settings_to_paste(dray, load_files, tmp_path, case):
    content, reason, counts = STOPS[case]
    result = load_files(content, code=1)
    assert_says(result, "a.csv", reason)
    offers = re.findall(r"--\w+=(?:'[^']*'|\w+)(?: --\w+=\w+)?", result.stderr)
    for number, (offer, count) in enumerate(zip(offers, counts, strict=False)):
        dray.run("load", str(tmp_path / "*.csv"), f"d.u{number}", *shlex.split(offer))
        assert dray.count(f"d.u{number}") == count
    assert len(offers) >= len(counts)


def long_table(last):
    return "k,n,x\n" + "".join(f"k{i},{i},0.25\n" for i in range(200_000)) + last


def test_totals_are_checked_against_a_whole_large_object(dray, load_files):
    assert_says(load_files(long_table(f"Total,{sum(range(200_000))},50000\n")), "1 row was skipped", "line 200002")
    assert dray.count() == 200_000
    assert_says(load_files({"b.csv": long_table("Total,1,50000\n")}, code=1), "b.csv line 200002", "skip_trailing_rows")
    assert dray.count() == 200_000


def test_trailing_rows_may_be_anything(dray, load_files):
    load_files(long_table('\n"two\nlines"\n"junk\n' + ",,\n" * 100_000), skip_trailing_rows=3)
    assert dray.query("SELECT count(*), max(n) FROM d.t") == [("200000", "199999")]


def test_a_stray_quote_deep_in_a_tsv_swallows_nothing(dray, load_files):
    rows = [f"{i}\tplain\n" for i in range(200_000)]
    rows[150_000], rows[150_002], rows[170_000] = '1\t"Night\n', '2\t12"\n', '3\t"Blue" cheese\n'
    load_files({"a.tsv": "n\ts\n" + "".join(rows)})
    assert dray.count() == 200_000
    assert dray.query("SELECT s FROM d.t WHERE s <> 'plain' ORDER BY n") == [('"Night',), ('12"',), ('"Blue" cheese',)]


def test_a_tsv_that_quotes_keeps_its_line_breaks(dray, load_files):
    load_files({"a.tsv": 'n\ts\n1\t"two\nlines"\n2\t"a ""b"""\n'})
    assert dray.rows() == [("1", "two\nlines"), ("2", 'a "b"')]


def test_a_bad_record_of_a_tsv_without_quotes_is_replayed_without_them(dray, load_files):
    load_files({"a.tsv": 'n\ts\n1\t"a" b\n1.5\t"c\n'}, schema="n:INT64,s", max_bad_records=1)
    dray.run("rejects", "d.t", "--replay", "--column_types=n:FLOAT64")
    assert dray.rows() == [("1", '"a" b'), ("1.5", '"c')]


def test_a_header_in_another_order_is_not_data(load_files):
    assert_says(load_files("id,name\n1,a\nname,id\nb,2\n", code=1), "line 3", "another order")


@pytest.mark.parametrize(
    ("files", "names", "count"),
    [
        (["ash,red\nelm,tan\n", "oak,grey\nfir,grey\n"], "column_1 column_2", 4),
        (["ash,red\n", "elm,tan\n", "oak,grey\n"], "column_1 column_2", 3),
        (["Lead Singer\nAnn Lee\nBob Ray\n", "Lead Singer\nCyd Fox\n"], "Lead_Singer", 3),
    ],
)
def test_the_other_objects_show_whether_there_is_a_header(dray, load_files, files, names, count):
    load_files({f"{number}.csv": content for number, content in enumerate(files)})
    assert ([name for name, _ in dray.schema()], dray.count()) == (names.split(), count)


@pytest.mark.parametrize(
    "settings",
    [
        {"column_types": "sorte:STRING"},
        {"exclude_columns": "Sorte"},
        {"write_disposition": "MERGE", "merge_keys": "Frucht"},
    ],
)
def test_a_setting_that_names_a_cell_shows_that_its_row_is_a_header(dray, load_files, settings):
    load_files("Frucht,Sorte\nApfel,Boskop\n", **settings)
    assert [row[0] for row in dray.rows()] == ["Apfel"]


def test_a_preview_weighs_the_other_objects_too(dray, tmp_path):
    for name in "Apfel", "Birne":
        (tmp_path / f"{name}.csv").write_text(f"Frucht,Sorte\n{name},Boskop\n")
    result = dray.run("preview", f"{tmp_path}/*")
    assert "Frucht:STRING,Sorte:STRING" in result.stdout
    assert "warning" not in result.stderr


def test_snapshots_that_share_their_first_rows_show_no_header(load_files):
    first = "Ann,Leeds\nBob,York\n"
    assert_says(load_files({"a.csv": first, "b.csv": first + "Cyd,Hull\n"}, code=1), "a.csv line 1", "b.csv line 1")


def test_the_table_of_the_day_before_shows_a_header(dray, s3):
    for day in 1, 2:
        s3.put("acme", f"2024010{day}/a.csv", f"Frucht,Sorte\nApfel,Nummer {day}\n")
    dray.load("s3://acme/{run_date}/*", "d.t_{run_date}", run_time="2024-01-01", skip_leading_rows=1)
    dray.load("s3://acme/{run_date}/*", "d.t_{run_date}", run_time="2024-01-02")
    assert dray.rows("d.t_20240102") == [("Apfel", "Nummer 2")]


def test_two_objects_that_begin_differently_settle_nothing(load_files):
    assert_says(load_files({"a.csv": "ash,red\n", "b.csv": "elm,tan\n"}, code=1), "a.csv line 1", "b.csv line 1")


@pytest.mark.parametrize("settings", [{}, {"skip_leading_rows": 1}])
def test_a_header_that_names_a_declared_column_is_not_read_by_position(dray, load_files, settings):
    load_files("id,ssn,other\n1,secret,x\n", schema="id:INT64,note,extra", ignore_unknown_values=True, **settings)
    assert dray.rows() == [("1", None, None)]


def test_a_renamed_header_is_not_loaded_as_data(dray, load_files):
    content = "client,amount\nann,5\n"
    assert_says(load_files(content, code=1, schema="who,much"), "looks like a header", "source_column_match=POSITION")
    load_files({}, schema="who,much", skip_leading_rows=1, source_column_match="POSITION")
    assert dray.rows() == [("ann", "5")]


@pytest.mark.parametrize(
    ("row", "is_offered"),
    [("3,c,7,note", True), ("3,c, d,7", False), ("3,c", True), ("3,7", False), ("3,two\nlines,7", False)],
)
def test_advice_never_shifts_columns(load_files, row, is_offered):
    said = load_files(f"id,name,n\n1,a,5\n2,b,6\n{row}\n4,d,8\n", code=1).stderr
    assert "a.csv line 4" in said
    assert ("ignore_unknown_values" in said or "allow_jagged_rows" in said) == is_offered


@pytest.mark.parametrize("delimiter", ", ")
def test_row_names_without_a_heading_are_not_offered_for_dropping(dray, load_files, delimiter):
    said = load_files('"x","y"\n"a b",5,7\n"c",6,8\n'.replace(",", delimiter), code=1).stderr
    assert "leaves out a first column" in said
    assert "ignore_unknown_values" not in said
    load_files({}, schema="k,x:INT64,y:INT64", skip_leading_rows=1, source_column_match="POSITION")
    assert dray.rows() == [("a b", "5", "7"), ("c", "6", "8")]
