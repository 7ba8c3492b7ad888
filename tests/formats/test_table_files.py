from annotation.formats.table_files import FigureTable, write_csv, write_latex


def test_csv_disarms_text_and_leaves_negative_numbers_alone():
    table = FigureTable(["system", "value", "low"], [["=1+1", -0.25, None]])
    assert write_csv(table) == "\ufeffsystem,value,low\r\n'=1+1,-0.25,\r\n"


def test_latex_prints_names_as_they_are_written():
    table = FigureTable(["a_b", "p"], [["[x] 5% & \\y^\n\n$", 1e-9], ["α", None]])
    lines = write_latex(table).splitlines()
    assert lines[1] == r"\begin{tabular}{lr}"
    assert lines[3] == r"a\_b & p \\"
    assert lines[5] == r"{[}x{]} 5\% \& \textbackslash{}y\textasciicircum{}  \$ & $<0.001$ \\"
    assert lines[6] == r"$\alpha$ & -- \\"
