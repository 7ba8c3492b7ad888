from annotation.charts.scatter import lay_out_scatter


def test_higher_scores_lie_further_right_and_further_up():
    scatter = lay_out_scatter([[1, 0], [2, 40], [5, 100]])
    assert scatter.dots == [(0, 100), (25, 60), (100, 0)]
    assert (scatter.across[0], scatter.down[-1]) == ((0, "1"), (0, "100"))


def test_a_metric_that_never_varies_lies_across_the_middle():
    assert [y for _, y in lay_out_scatter([[1, 7], [2, 7]]).dots] == [50, 50]
