from mdcore.scenes import presets
from tests.browser.actions import (
    choose,
    column,
    expect,
    give_table,
    link_to,
    new_results,
    numbers,
    press,
    scene_of,
    settle,
)

GERMAN = """Messung 2024

;Länge;Höhe;Ort;Art
0;1,5;2;a;Eiche
1;-1;-2,25;b; buche
2;2;;c;Eiche
3;-3;-1;d;Buche
"""


def use(page):
    with new_results(page):
        press(page, "Use this table")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_spreadsheets_export_reaches_the_board(visit):
    page = visit()
    dialog = give_table(page, GERMAN.encode("utf-8-sig"))
    expect(dialog).to_contain_text("Left out 1 row with a missing value in 'Höhe': 6.")
    expect(dialog).to_contain_text("Left out 2 columns not chosen: 'column_1', 'Ort'.")
    use(page)
    data = scene_of(page).data
    assert (data.features, data.points) == (
        ("Länge", "Höhe"),
        ((1.5, 2, -1), (-1, -2.25, 1), (-3, -1, 1)),
    )


def test_a_bad_cell_is_named_as_text_and_the_scene_is_kept(visit):
    page = visit()
    before = scene_of(page)
    dialog = give_table(page, b"a,b,y\n1,2,u\n3,**[x](y)** :smile:,v\n5,6,v\n")
    alert = dialog.get_by_role("alert")
    expect(alert).to_contain_text("Row 3, column 'b': '**[x](y)**")
    expect(alert).to_contain_text("smile")
    assert scene_of(page) == before


def test_a_table_for_regression(visit):
    page = visit("regression")
    give_table(page, b"a,b,c,price\n1,0,2,3.5\n0,1,1,-1\n")
    use(page)
    assert max(numbers(page, "Distance to target")) < 1e-3


def test_a_real_wide_table_outlasts_a_reload(visit, real_tables):
    page = visit(link_to(presets.teacher(3).edit(steps=100, log10_horizon=0), "high_dimensions"))
    give_table(page, (real_tables / "colon.csv").read_bytes())
    use(page)
    margins = column(page, "Max margin")
    page.reload()
    settle(page)
    expect(page.get_by_text("largest of 2,000 weights")).to_be_visible()
    assert column(page, "Max margin") == margins


def test_real_penguins_in_high_dimensions(visit, real_tables):
    page = visit("high_dimensions")
    dialog = give_table(page, (real_tables / "penguins.csv").read_bytes())
    expect(dialog).to_contain_text("151 of class Adelie and 68 of class Chinstrap")
    choose(page, "Class −1", "Gentoo")
    expect(dialog).to_contain_text("123 of class Gentoo")
    for feature in ("bill_depth_mm", "flipper_length_mm"):
        choose(page, "Features", feature)
        dialog.get_by_text("Use your own table").click()
    expect(dialog).to_contain_text("274 rows and 2 features")
    dialog.get_by_text("Add an intercept").click()
    use(page)
    assert column(page, "Max margin")[2:4] == ["0.35622", "0.372407"]
