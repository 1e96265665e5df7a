import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from tests.analytics import calculate, doubles, numbered, results
from tests.harness import Run


def test_errors_of_numbers_agree_with_scikit_learn():
    predicted, actual = np.random.default_rng(1).uniform(0, 9, (2, 30))
    fields = doubles("nOut nmissOut aseOut raseOut maeOut msleOut mceOut")
    xml = calculate("FitStat", doubles("p y"), fields, "windowLength=11", "inputs=p response=y")
    last = results(xml, [*numbered(predicted, actual), (30, None, 1)])[-1]
    measures = metrics.mean_squared_error, metrics.root_mean_squared_error
    measures += metrics.mean_absolute_error, metrics.mean_squared_log_error
    wanted = [measure(actual[20:], predicted[20:]) for measure in measures]
    assert last == pytest.approx((30, 10, 1, *wanted, None))


def test_errors_of_classes_agree_with_scikit_learn():
    chance = np.random.default_rng(2)
    chances, actual = chance.dirichlet([1, 1, 1], 30), chance.choice(list("abc"), 30).tolist()
    data, fields = doubles("a b c") + ",y:string", doubles("mceOut mcllOut aseOut")
    xml = calculate("FitStat", data, fields, "classLabels=a,b,c", "inputs=a,b,c response=y")
    wrong = metrics.zero_one_loss(actual, ["abc"[at] for at in chances.argmax(axis=1)])
    wanted = wrong, metrics.log_loss(actual, chances), metrics.brier_score_loss(actual, chances) / 3
    assert results(xml, numbered(*chances.T, actual))[-1][1:] == pytest.approx(wanted)


def test_roc_agrees_with_scikit_learn():
    chance = np.random.default_rng(3)
    p = chance.integers(0, 10, 60) / 10
    y = (chance.random(60) < p).astype(float)
    names = "cutOffOut tnOut fpOut fnOut tpOut f1Out fHalfOut accOut cOut giniOut"
    fields = doubles(names, "id*:int64,binIdOut*:int64")
    parameters = "event=1 cutStep=0.1 windowLength=50"
    xml = calculate("ROC", doubles("p y"), fields, parameters, "input=p response=y")
    rows = results(xml, [*numbered(p, y), (60, 1.5, 1)], rejects=1)
    assert len(rows) == 600
    p, y = p[10:], y[10:]
    for n, row in enumerate(rows[-10:]):
        said = p >= n / 10
        wanted = [59, n, n / 10, *metrics.confusion_matrix(y, said).ravel()]
        wanted += [metrics.fbeta_score(y, said, beta=beta) for beta in (1, 0.5)]
        wanted += [(y == said).mean(), metrics.roc_auc_score(y, p), stats.somersd(y, p).statistic]
        assert row == pytest.approx(wanted)


def test_a_fine_roc_curve_takes_a_few_events_at_a_time():
    fields = doubles("tpOut", "id*:int64,binIdOut*:int64")
    xml = calculate("ROC", doubles("p y"), fields, "event=1 cutStep=0.0002", "input=p response=y")
    run, batches = Run(xml), []
    *_, node = run.engine.nodes.values()
    node.taps[:] = [lambda batch: batches.append(batch.column(2)[::5_000])]
    run.send(*((at, 0.5, 1.0) for at in range(11)), block_size=2)
    assert batches == [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11]]
