import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples/evaluate.ipynb"


@pytest.mark.slow
def test_the_notebook_shows_progress_a_table_and_a_plot(workdir):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, timeout=600, extra_arguments=["--transport=ipc"]).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    result, plot, scores = (output.data for output in outputs if "data" in output)
    for text in (result["text/html"], result["text/plain"]):
        assert re.search(r"Detector .* EER +Real flagged +Fakes passed\nmodel +clean +\d", text)
    assert "beat chance" not in result["text/plain"]
    assert "say nothing about real speech" in result["text/html"]
    assert "image/png" in plot and "below_40" in scores["text/plain"]
    assert any("clips scored" in output.get("text", "") for output in outputs)
