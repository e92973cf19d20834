"""docs/models.md, held to the code."""

import ast
import inspect
from typing import get_args

import pytest

from stillwatch import Mixture, fit_gaussians
from stillwatch.settings.model import ModelKind
from tests.rigs.manual import code_in, examples, rows

PAGE = "models.md"


def defaults(function):
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.kind == each.KEYWORD_ONLY}


def stated(table, column):
    return {code_in(row[0])[0]: ast.literal_eval(row[column]) for row in table if row[column]}


def test_the_examples_print_what_they_should(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in examples(PAGE, "python"):
        exec(code, {})
    foreground, components, share = (line.split()[0] for line in capsys.readouterr().out.splitlines())
    assert 1 < float(foreground.rstrip("%")) < 10
    assert 1 < float(components) < 2
    assert share == "0.75"


@pytest.mark.parametrize(("column", "name"), list(enumerate(["zivkovic", "stauffer_grimson", "single_gaussian"], 1)))
def test_the_defaults_are_those_of_the_code(column, name):
    assert stated(rows(PAGE, "Defaults"), column) == defaults(getattr(Mixture, name))


def test_the_options_of_the_fit_are_those_of_the_code():
    assert stated(rows(PAGE, "Fitting Gaussians to samples"), 1) == defaults(fit_gaussians)


def test_every_kind_has_its_constructor():
    kinds = [kind for row in rows(PAGE, "The models") if row[0].startswith("`Mixture") for kind in code_in(row[1])]
    assert kinds == list(get_args(ModelKind))
