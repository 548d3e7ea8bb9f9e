# Included by the Makefile. The torch detectors have an environment of their own.
TORCH_INSTALLED := .venv-torch/installed

.PHONY: install-torch test-torch

install-torch: $(TORCH_INSTALLED)

# spoofbench goes in for its training mixer alone, so without the workflow's dependencies.
$(TORCH_INSTALLED): examples/torch/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-torch
	.venv-torch/bin/pip install --quiet --requirement examples/torch/requirements.txt
	.venv-torch/bin/pip install --quiet --no-deps --editable .
	touch $@

test-torch: install install-torch
	"$(BIN)/pytest" -m torch tests/examples
