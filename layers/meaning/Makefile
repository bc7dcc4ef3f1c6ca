# `sam build` runs this from the top of the project, as it does layers/core/Makefile.
build-ModelRuntime:
	python3 run.py --help >/dev/null
	.venv/bin/python -m sontra_infra.layer meaning "$(ARTIFACTS_DIR)"
