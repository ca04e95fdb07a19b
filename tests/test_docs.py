from docs.generate import DOCS, GENERATED, tables, with_current_tables


def test_the_manuals_tables_are_current():
    pages = [path.read_text() for path in DOCS.glob("*.md")]
    assert {found[2] for page in pages for found in GENERATED.finditer(page)} == set(tables())
    assert all(with_current_tables(page) == page for page in pages), "run `make docs`"
